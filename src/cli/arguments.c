#include "cli/arguments.h"

#include <assert.h>
#include <getopt.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/output.h"

#define OPTIONS_MAX 96
#define HELP_COLUMN 27
/* getopt_long gives this for an operand among options, and this plus its index for a long option.
 */
#define OPERAND 1
#define FIRST_LONG 256

struct target {
	const struct option_row *row;
	void *fields;
	char letter;
};

/* The options of every table, in getopt_long's form and in ours. */
struct grammar {
	size_t count;
	struct option longs[OPTIONS_MAX + 1];
	char shorts[2 * OPTIONS_MAX + 3];
	struct target targets[OPTIONS_MAX];
};

static const struct option_row help_row = {"help", 'h', .help = "show this help"};

static struct option_wording wording_of(const struct usage *usage, const struct option_row *row)
{
	for (const struct option_wording *own = usage->wordings; own && own->name; own++)
		if (streq(own->name, row->name))
			return (struct option_wording){row->name, own->help ?: row->help,
						       own->heading ?: row->heading, own->left_out};
	return (struct option_wording){row->name, row->help, row->heading, !row->help};
}

static void add_option(struct grammar *grammar, const struct option_row *row, void *fields)
{
	const size_t index = grammar->count++;
	const char letter = strchr(grammar->shorts, row->letter) ? '\0' : row->letter;
	char *end = strchr(grammar->shorts, '\0');

	assert(index < OPTIONS_MAX);
	grammar->targets[index] = (struct target){row, fields, letter};
	grammar->longs[index] =
		(struct option){row->name, row->argument ? required_argument : no_argument, NULL,
				FIRST_LONG + (int)index};
	end[0] = letter;
	end[1] = letter && row->argument ? ':' : '\0';
}

static void make_grammar(const struct usage *usage, struct grammar *grammar)
{
	*grammar = (struct grammar){.shorts = {usage->mixed ? '-' : '+', ':'}};
	for (const struct option_set *set = usage->sets; set && set->table; set++)
		FOR_EACH_OPTION (row, set->table)
			if (!wording_of(usage, row).left_out)
				add_option(grammar, row, set->fields);
	add_option(grammar, &help_row, NULL);
}

static const struct target *find_target(const struct grammar *grammar, int code)
{
	for (int i = 0; code != 0 && i < (int)grammar->count; i++)
		if (code == FIRST_LONG + i || code == grammar->targets[i].letter)
			return &grammar->targets[i];
	return NULL;
}

static void print_option(const struct usage *usage, const struct target *target)
{
	const struct option_wording wording = wording_of(usage, target->row);
	int width;

	if (wording.heading)
		printf("\n%s:\n", wording.heading);
	width = target->letter ? printf("  -%c, ", target->letter) : printf("      ");
	width += printf("--%s %s", wording.name, target->row->argument ?: "");
	printf("%*s", MAX(HELP_COLUMN - width, 1), "");
	output_wrapped(wording.help, HELP_COLUMN);
}

static void print_help(const struct usage *usage, const struct grammar *grammar)
{
	printf("Usage: %s [OPTION]...%s%s\n%s\n", usage->name, usage->operands ? " " : "",
	       usage->operands ? usage->operands : "", usage->purpose);
	if (!grammar->targets[0].row->heading)
		printf("\nOptions:\n");
	for (size_t i = 0; i < grammar->count; i++)
		print_option(usage, &grammar->targets[i]);
	if (usage->notes)
		printf("\n%s\n", usage->notes);
}

static int refuse_unknown(const struct usage *usage, const struct grammar *grammar,
			  const char *word)
{
	const char *start = word + strspn(word, "-");
	char name[64];
	struct text_guess guess = {.typed = name};

	snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
	for (size_t i = 0; name[0] && name[1] && i < grammar->count; i++)
		text_guess_offer(&guess, grammar->longs[i].name);
	if (guess.best)
		return error_set(EINVAL, "unknown option \"%.64s\". Did you mean --%s?", word,
				 guess.best);
	return error_set(EINVAL, "unknown option \"%.64s\". See \"%s --help\"", word, usage->name);
}

static int refuse_misuse(const struct option_row *row)
{
	if (row->argument)
		return error_set(EINVAL, "--%s needs %s: --%s %s", row->name,
				 row->value_count == 3   ? "three values"
				 : row->value_count == 2 ? "two values"
							 : "a value",
				 row->name, row->argument);
	return error_set(EINVAL, "--%s takes no value", row->name);
}

/* "-env" would otherwise be -e with the value "nv". */
static bool lacks_a_dash(const struct grammar *grammar, const char *word)
{
	for (size_t i = 0; i < grammar->count; i++) {
		const char *rest = after_prefix(word + 1, grammar->longs[i].name);

		if (rest && (*rest == '\0' || *rest == '='))
			return true;
	}
	return false;
}

/* Takes the value from getopt_long, which knows of only one. */
static int take_option(const struct usage *usage, const struct target *target, bool is_short,
		       int argc, char **argv)
{
	const struct option_row *row = target->row;
	char **values = argv + optind - 1;
	const bool apart = optarg == *values;

	/* In "--report -- ./a.out" the value was forgotten. */
	if (apart && after_prefix(optarg, "--"))
		return refuse_misuse(row);
	if (row->take_values) {
		optind += (int)row->value_count - 1;
		return apart && optind <= argc ? row->take_values(target->fields, values)
					       : refuse_misuse(row);
	}
	if (usage->short_equals && is_short && optarg && !apart && *optarg == '=')
		optarg++;
	return option_parse(row, target->fields, optarg);
}

/* Gathers the operands that it passes from argv[1] on. Gives 0 after printing --help. */
static int take_options(const struct usage *usage, int argc, char **argv, int *passed)
{
	struct grammar grammar;
	int r = 0;

	make_grammar(usage, &grammar);
	for (optind = 0; r >= 0;) {
		const char *word = argv[MAX(optind, 1)];
		const int code = getopt_long(argc, argv, grammar.shorts, grammar.longs, NULL);
		const bool refused = code == '?' || code == ':';
		const struct target *target = find_target(&grammar, refused ? optopt : code);

		if (code == -1)
			return 1;
		if (code == OPERAND)
			argv[++*passed] = optarg;
		else if (!target || lacks_a_dash(&grammar, word))
			r = refuse_unknown(usage, &grammar, word);
		else if (refused)
			r = refuse_misuse(target->row);
		else if (target->row != &help_row)
			r = take_option(usage, target, code < FIRST_LONG, argc, argv);
		else
			break;
	}
	if (r >= 0)
		print_help(usage, &grammar);
	return MIN(r, 0);
}

int arguments_parse(const struct usage *usage, int argc, char **argv)
{
	int passed = 0, first;
	const int r = take_options(usage, argc, argv, &passed);

	if (r <= 0)
		return r;
	first = optind - passed;
	memmove(argv + first, argv + 1, (size_t)passed * sizeof *argv);
	if (first < argc && !usage->operands)
		return error_set(EINVAL, "unexpected argument \"%.64s\". See \"%s --help\"",
				 argv[first], usage->name);
	return first;
}
