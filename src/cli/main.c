#include <stdio.h>

#include "base/config.h"
#include "base/error.h"
#include "base/private.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/entry.h"
#include "cli/output.h"

const char private_dir_from_program[] = "../libexec/stint";

/* These commands are programs of their own, so that `stint run` loads none of their libraries. */
static int command_apart(int argc, char **argv)
{
	char name[NAME_MAX], path[PATH_MAX];

	(void)argc;
	snprintf(name, sizeof name, "stint-%s", argv[0]);
	private_path(name, path);
	execv(path, argv);
	error_format_errno("cannot start %s", path);
	return output_failure();
}

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *purpose;
} commands[] = {
	{"run", command_run, "run one command in a box, and report on it"},
	{"bench", command_apart, "compare commands, cutting off the hopeless ones"},
	{"batch", command_apart, "run many jobs, with dependencies, across cores or a cluster"},
	{"policy", command_policy, "list, show, check or learn seccomp policies"},
	{"host", command_host, "show what this host can enforce, and the fix for what it cannot"},
	{"status", command_apart, "show your jobs and your quota on a shared supervisor"},
	{"cancel", command_apart, "end a job on a shared supervisor"},
	{"cache", command_apart, "list or clear stored measurements"},
};

static int print_help(void)
{
	printf("Usage: stint COMMAND [OPTION]... [ARG]...\n"
	       "Run code that cannot be trusted to finish or to behave, and learn what it cost.\n"
	       "\nCommands:\n");
	for (size_t i = 0; i < LENGTH(commands); i++)
		printf("  %-8s %s\n", commands[i].name, commands[i].purpose);
	printf("\nOptions:\n"
	       "  -h, --help     show this help\n"
	       "  -V, --version  show the version\n"
	       "\nExample:\n"
	       "  stint run -t 1s -m 64M -- ./a.out\n"
	       "\nSee \"stint COMMAND --help\" and stint(1).\n");
	return EXIT_SUCCESS;
}

static int refuse_command(const char *word)
{
	struct text_guess guess = {.typed = word};

	for (size_t i = 0; i < LENGTH(commands); i++)
		text_guess_offer(&guess, commands[i].name);
	text_guess_offer(&guess, "--help");
	text_guess_offer(&guess, "--version");
	if (guess.best && !strchr(word, '/'))
		error_format("unknown command \"%.64s\". Did you mean \"stint %s\"?", word,
			     guess.best);
	else
		error_format(
			"unknown command \"%.64s\". To run a program, use \"stint run %.64s ...\". "
			"See \"stint --help\"",
			word, word);
	return output_failure();
}

static int dispatch(int argc, char **argv)
{
	static char help_option[] = "--help";
	char *help_on_command[] = {argv[argc > 1], help_option, NULL};

	if (streq(argv[0], "help") && argc > 1) {
		argv = help_on_command;
		argc = 2;
	}
	if (streq(argv[0], "help") || streq(argv[0], "--help") || streq(argv[0], "-h"))
		return print_help();
	if (streq(argv[0], "--version") || streq(argv[0], "-V")) {
		printf("stint %s\n", config_version);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < LENGTH(commands); i++)
		if (streq(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
	return refuse_command(argv[0]);
}

static int work(int argc, char **argv)
{
	if (argc > 1)
		return dispatch(argc - 1, argv + 1);
	error_format("no command given. Try \"stint run -t 1s -- PROGRAM\" or \"stint --help\"");
	return output_failure();
}

int main(int argc, char **argv)
{
	return cli_enter(work, argc, argv);
}
