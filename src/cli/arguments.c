#include "cli/arguments.h"

#include <assert.h>
#include <getopt.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/output.h"

#define OPTIONS_MAX 96
#define HELP_COLUMN 27
/* getopt_long gives this plus the index of a long option. */
#define FIRST_LONG 256

/* The options of every table, in getopt_long's form and in ours. */
struct grammar {
	size_t count;
	struct option longs[OPTIONS_MAX + 1];
	char shorts[2 * OPTIONS_MAX + 3];
	struct {
		const struct option_row *row;
		void *fields;
	} targets[OPTIONS_MAX];
};

static const struct option_row help_row = {"help", 'h', .help = "show this help"};

static void add_option(struct grammar *grammar, const struct option_row *row, void *fields)
{
	size_t index = grammar->count++;
	char *end = strchr(grammar->shorts, '\0');

	assert(index < OPTIONS_MAX);
	grammar->targets[index].row = row;
	grammar->targets[index].fields = fields;
	grammar->longs[index] =
		(struct option){row->name, row->argument ? required_argument : no_argument, NULL,
				FIRST_LONG + (int)index};
	end[0] = row->letter;
	end[1] = row->letter && row->argument ? ':' : '\0';
}

static int find_option(const struct grammar *grammar, int code)
{
	for (int i = 0; code != 0 && i < (int)grammar->count; i++)
		if (code == FIRST_LONG + i || code == grammar->targets[i].row->letter)
			return i;
	return -1;
}

static void print_option(const struct option_row *row)
{
	int width;

	if (row->heading)
		printf("\n%s:\n", row->heading);
	width = row->letter ? printf("  -%c, ", row->letter) : printf("      ");
	width += printf("--%s %s", row->name, row->argument ? row->argument : "");
	printf("%*s", MAX(HELP_COLUMN - width, 1), "");
	output_wrapped(row->help, HELP_COLUMN);
}

static void print_help(const struct usage *usage, const struct grammar *grammar)
{
	printf("Usage: %s [OPTION]...%s%s\n%s\n", usage->name, usage->operands ? " " : "",
	       usage->operands ? usage->operands : "", usage->purpose);
	if (!grammar->targets[0].row->heading)
		printf("\nOptions:\n");
	for (size_t i = 0; i < grammar->count; i++)
		print_option(grammar->targets[i].row);
	if (usage->notes)
		printf("\n%s\n", usage->notes);
}

static struct text_guess guess_option(const struct grammar *grammar, const char *word)
{
	char name[64];
	struct text_guess guess = {.typed = name};

	word += strspn(word, "-");
	snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
	for (size_t i = 0; name[0] && name[1] && i < grammar->count; i++)
		text_guess_offer(&guess, grammar->longs[i].name);
	guess.typed = NULL;
	return guess;
}

static int refuse_unknown(const struct usage *usage, const struct grammar *grammar,
			  const char *word)
{
	const char *meant = guess_option(grammar, word).best;

	if (meant)
		return error_set(EINVAL, "unknown option \"%.64s\". Did you mean --%s?", word,
				 meant);
	return error_set(EINVAL, "unknown option \"%.64s\". See \"%s --help\"", word, usage->name);
}

static int refuse_misuse(const struct option_row *row)
{
	if (row->argument)
		return error_set(EINVAL, "--%s needs a value: --%s %s", row->name, row->name,
				 row->argument);
	return error_set(EINVAL, "--%s takes no value", row->name);
}

/* "-env" would otherwise be -e with the value "nv". */
static bool lacks_a_dash(const struct grammar *grammar, const char *word)
{
	struct text_guess guess;

	if (word[1] == '-')
		return false;
	guess = guess_option(grammar, word);
	return guess.best && after_prefix(word + 1, guess.best) && guess.distance == 0;
}

/* Gives the index of the next option with its value in optarg, or the count at their end. */
static int next_option(const struct usage *usage, const struct grammar *grammar, int argc,
		       char **argv)
{
	const char *word = argv[MAX(optind, 1)];
	int code = getopt_long(argc, argv, grammar->shorts, grammar->longs, NULL);
	bool refused = code == '?' || code == ':';
	int index = find_option(grammar, refused ? optopt : code);

	if (code == -1)
		return (int)grammar->count;
	if (index < 0 || lacks_a_dash(grammar, word))
		return refuse_unknown(usage, grammar, word);
	/* In "--report -- ./a.out" the value was forgotten. */
	if (refused || (optarg && optarg == argv[optind - 1] && after_prefix(optarg, "--")))
		return refuse_misuse(grammar->targets[index].row);
	return index;
}

int arguments_parse(const struct usage *usage, int argc, char **argv)
{
	struct grammar grammar = {.shorts = "+:"};

	for (const struct option_set *set = usage->sets; set && set->table; set++)
		FOR_EACH_OPTION (row, set->table)
			if (row->help)
				add_option(&grammar, row, set->fields);
	add_option(&grammar, &help_row, NULL);

	for (optind = 0;;) {
		int r = next_option(usage, &grammar, argc, argv);

		if (r == (int)grammar.count)
			break;
		if (r >= 0 && grammar.targets[r].row == &help_row) {
			print_help(usage, &grammar);
			return 0;
		}
		if (r >= 0)
			r = option_parse(grammar.targets[r].row, grammar.targets[r].fields, optarg);
		if (r < 0)
			return r;
	}
	if (optind < argc && !usage->operands)
		return error_set(EINVAL, "unexpected argument \"%.64s\". See \"%s --help\"",
				 argv[optind], usage->name);
	return optind;
}
