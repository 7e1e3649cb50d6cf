/* stint policy */
#include "model/policy.h"

#include <stdio.h>

#include "base/error.h"
#include "base/io.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/policy_learn.h"
#include "model/builtin.h"

static int list(char **operands)
{
	static const char key[] = "\"comment\": \"";

	(void)operands;
	for (const struct builtin_policy *policy = builtin_policies; policy->name; policy++) {
		const char *found = strstr(policy->text, key);
		const char *comment = found ? found + strlen(key) : "";

		printf("%-8s %.*s\n", policy->name, (int)strcspn(comment, "\""), comment);
	}
	return EXIT_SUCCESS;
}

static int read_checked(const char *name, struct buffer *text, struct buffer *warnings)
{
	int r = policy_read(name, text);

	return r < 0 ? r : policy_check(name, text, warnings);
}

static int show(char **operands)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer warnings = {0};

	if (operands[0] && operands[1]) {
		error_format("\"stint policy show\" takes one policy");
		return output_failure();
	}
	if (read_checked(operands[0] ?: "default", &text, &warnings) < 0)
		return output_failure();
	fwrite(text.data, 1, text.size, stdout);
	return EXIT_SUCCESS;
}

static int check_one(const char *name)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer warnings = {0};
	AUTO_BUFFER struct buffer shown = {0};
	int r = read_checked(name, &text, &warnings);

	text_put_escaped(&shown, name);
	if (r < 0 || (r = buffer_check(&shown)) < 0)
		return r;
	io_write_all(STDERR_FILENO, warnings.data, warnings.size);
	printf("%s: ok\n", (const char *)shown.data);
	return output_flush();
}

static int check(char **operands)
{
	int status = EXIT_SUCCESS;

	if (!operands[0]) {
		error_format("no policy to check. Try \"stint policy check FILE\"");
		return output_failure();
	}
	for (; *operands; operands++)
		if (check_one(*operands) < 0)
			status = output_failure();
	return status;
}

static const struct action {
	const char *name;
	int (*run)(char **operands);
	struct usage usage;
} actions[] = {
	{"list", list, {"stint policy list", .purpose = "List the built-in policies."}},
	{"show",
	 show,
	 {"stint policy show", "[NAME|FILE]",
	  .purpose = "Print a policy, or else the default one."}},
	{"check",
	 check,
	 {"stint policy check", "NAME|FILE...",
	  .purpose = "Compile policies, and point out errors and rules that have no effect."}},
};

static const struct usage usage = {
	.name = "stint policy",
	.operands = "list|show|check|learn [ARG]...",
	.purpose = "Work with seccomp policies, which say what system calls a box may make.",
	.notes = "Actions:\n"
		 "  list                  list the built-in policies\n"
		 "  show [NAME|FILE]      print a policy\n"
		 "  check NAME|FILE...    point out errors, and rules that have no effect\n"
		 "  learn -- COMMAND...   run a command, and print a policy of the calls it made\n"
		 "\n"
		 "Example:\n"
		 "  stint policy learn -- ./a.out >a.json\n"
		 "  stint run --policy a.json -- ./a.out\n"
		 "\n"
		 "See stint-policy(1), and stint-policy(5) for the format.",
};

static int run_action(const struct action *action, int argc, char **argv)
{
	int first = arguments_parse(&action->usage, argc, argv);

	if (first <= 0)
		return first < 0 ? output_failure() : EXIT_SUCCESS;
	return action->run(argv + first);
}

static int dispatch(int argc, char **argv)
{
	struct text_guess guess = {.typed = argv[0]};

	if (streq(argv[0], "learn"))
		return policy_learn(argc, argv);
	text_guess_offer(&guess, "learn");
	for (size_t i = 0; i < LENGTH(actions); i++) {
		if (streq(argv[0], actions[i].name))
			return run_action(&actions[i], argc, argv);
		text_guess_offer(&guess, actions[i].name);
	}
	if (guess.best)
		error_format("unknown action \"%.64s\". Did you mean \"stint policy %s\"?", argv[0],
			     guess.best);
	else
		error_format("unknown action \"%.64s\". Use list, show, check or learn", argv[0]);
	return output_failure();
}

int command_policy(int argc, char **argv)
{
	int first = arguments_parse(&usage, argc, argv);

	if (first == argc)
		first = error_set(EINVAL, "no action given. Use list, show, check or learn");
	if (first <= 0)
		return first < 0 ? output_failure() : EXIT_SUCCESS;
	return dispatch(argc - first, argv + first);
}
