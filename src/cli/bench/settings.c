#include "cli/bench/settings.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/config.h"
#include "base/error.h"
#include "base/path.h"
#include "base/strv.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/arguments.h"
#include "model/spec.h"

#define PATIENCE (2 * STINT_SEC)
#define DURATION_MAX (86400 * STINT_SEC)
#define SPEC_OPTIONS_MAX 64
/* Any limit has the output counted, and so led through a pipe. */
#define OUTPUT_UNBOUNDED (GIB * MIB)

const char *const hook_names[HOOKS] = {"setup", "prepare", "conclude", "cleanup"};

/* The settings, and the options that have yet to be put into them. */
struct typed {
	struct settings settings;
	uint32_t runs;
	const char *warmup, *shell, *input, *output, *style, *sort, *unit;
	const char *scan, *list; /* set only by a spelling that take_parameters does not know */
	bool no_shell, version;
};

#define TYPED(name) offsetof(struct typed, name)
#define FIELD(name) TYPED(settings.name)
#define EACH_COMMAND .max = STINT_CANDIDATES_MAX

static const struct option_row bench_options[] = {
	{"warmup", 'w', OPTION_TEXT, TYPED(warmup), "N", "untimed runs of each command, first",
	 .heading = "Runs"},
	{"min-runs", 'm', OPTION_COUNT, FIELD(rules.min_runs), "N",
	 "at least N runs (default: 10, and fewer for a command that is far behind)",
	 .max = STINT_RUNS_MAX},
	{"max-runs", 'M', OPTION_COUNT, FIELD(rules.max_runs), "N", "at most N runs",
	 .max = STINT_RUNS_MAX},
	{"runs", 'r', OPTION_COUNT, TYPED(runs), "N", "exactly N runs", .max = STINT_RUNS_MAX},
	{"budget", 0, OPTION_DURATION, FIELD(rules.budget_ns), "DUR",
	 "time for all runs beyond the least number (default: 3s a command; 6s if there is a cut-off)",
	 .max = DURATION_MAX},
	{"cold", 0, OPTION_DURATION, FIELD(rules.cold_ns), "DUR",
	 "how much longer a first run may take before it is cut off (default: 2s, shared by all)",
	 .max = DURATION_MAX},
	{"no-cutoff", 0, OPTION_FLAG, FIELD(rules.no_cutoff),
	 .help = "measure every command in full, however slow"},
	{"keep-disturbed", 0, OPTION_FLAG, FIELD(rules.keep_disturbed),
	 .help = "count a disturbed run as it is, and do not take it again"},
	{"ignore-failure", 'i', OPTION_FLAG, FIELD(ignore_failure),
	 .help = "time a command whatever its exit status"},

	{"setup", 's', OPTION_LIST, FIELD(hooks[HOOK_SETUP]), "CMD",
	 "before a command's runs; commands then do not take turns", EACH_COMMAND,
	 .heading = "Hooks (outside the box; each once for all commands, or once for each)"},
	{"prepare", 'p', OPTION_LIST, FIELD(hooks[HOOK_PREPARE]), "CMD", "before each run",
	 EACH_COMMAND},
	{"conclude", 'C', OPTION_LIST, FIELD(hooks[HOOK_CONCLUDE]), "CMD", "after each run",
	 EACH_COMMAND},
	{"cleanup", 'c', OPTION_LIST, FIELD(hooks[HOOK_CLEANUP]), "CMD", "after a command's runs",
	 EACH_COMMAND},

	{"parameter-list", 'L', OPTION_TEXT, TYPED(list), "VAR A,B,...",
	 "put each value in place of {VAR}", .heading = "Commands"},
	{"parameter-scan", 'P', OPTION_TEXT, TYPED(scan), "VAR MIN MAX",
	 .help = "likewise each number; implies --no-cutoff"},
	{"parameter-step-size", 'D', OPTION_TEXT, FIELD(step), "DELTA",
	 .help = "the step of a scan (default: 1)"},
	{"command-name", 'n', OPTION_LIST, FIELD(names), "NAME", "what to call the next command",
	 EACH_COMMAND},
	{"shell", 'S', OPTION_TEXT, TYPED(shell), "SHELL",
	 .help = "such as \"bash --norc\", default (sh) or none; its start-up is subtracted"},
	{"no-shell", 'N', OPTION_FLAG, TYPED(no_shell), .help = "--shell none"},
	{"input", 0, OPTION_TEXT, TYPED(input), "WHERE", .help = "null (the default), or a file"},
	{"output", 0, OPTION_TEXT, TYPED(output), "WHERE",
	 .help = "null (the default), pipe, inherit, or a file"},
	{"show-output", 0, OPTION_FLAG, FIELD(show_output), .help = "--output inherit"},

	{"export-json", 0, OPTION_TEXT, FIELD(exports[EXPORT_JSON]), "FILE",
	 "the figures and every run, in seconds", .heading = "Results (- is standard output)"},
	{"export-csv", 0, OPTION_TEXT, FIELD(exports[EXPORT_CSV]), "FILE",
	 .help = "the figures, in seconds"},
	{"export-markdown", 0, OPTION_TEXT, FIELD(exports[EXPORT_MARKDOWN]), "FILE",
	 .help = "a table"},
	{"export-asciidoc", 0, OPTION_TEXT, FIELD(exports[EXPORT_ASCIIDOC]), "FILE",
	 .help = "a table"},
	{"export-orgmode", 0, OPTION_TEXT, FIELD(exports[EXPORT_ORGMODE]), "FILE",
	 .help = "a table"},
	{"plot", 0, OPTION_TEXT, FIELD(exports[EXPORT_PLOT]), "FILE.svg",
	 .help = "draw the distributions"},
	{"time-unit", 'u', OPTION_TEXT, TYPED(unit), "UNIT",
	 .help = "microsecond, millisecond or second"},
	{"sort", 0, OPTION_TEXT, TYPED(sort), "ORDER",
	 .help = "of tables: auto, command or mean-time"},
	{"style", 0, OPTION_TEXT, TYPED(style), "STYLE",
	 .help = "auto, basic, full, nocolor, color or none"},
	{0},
};

static const struct option_row other_options[] = {
	{"supervisor", 0, OPTION_TEXT, FIELD(supervisor), "NAME", "who runs the boxes",
	 .heading = "Other"},
	{"version", 'V', OPTION_FLAG, TYPED(version), .help = "show the version"},
	{0},
};

static const char notes[] =
	"The exit status is 0; 1 if a command failed, or none finished; 125 if stint failed.\n"
	"\n"
	"Examples:\n"
	"  stint bench 'grep -r main .' 'rg main'\n"
	"  stint bench -N -L level 1,6,9 'gzip -c -{level} data' --plot gzip.svg\n"
	"  stint bench --rw . -P jobs 1 8 -p 'make clean' 'make -j {jobs}'\n"
	"\n"
	"See stint-bench(1).";

/* The spec's options as `stint run` has them, less the letters that are taken here. */
static void adapt_spec_options(struct option_row rows[SPEC_OPTIONS_MAX + 1])
{
	for (size_t i = 0; i < SPEC_OPTIONS_MAX && spec_options[i].name; i++) {
		rows[i] = spec_options[i];
		FOR_EACH_OPTION (own, bench_options)
			if (own->letter == rows[i].letter)
				rows[i].letter = 0;
		if (streq(rows[i].name, "cores"))
			rows[i].heading = "Placement (default: all your CPUs, held exclusively)";
		if (streq(rows[i].name, "stdin"))
			rows[i].heading = "Streams (default: /dev/null)";
		if (streq(rows[i].name, "trace"))
			rows[i].heading = "Where the time went (in one more run of the fastest)";
		if (streq(rows[i].name, "counters"))
			rows[i].help = NULL;
	}
}

static bool spells(const char *word, size_t offset)
{
	FOR_EACH_OPTION (row, bench_options)
		if (row->offset == offset)
			return word[0] == '-' && ((word[1] == row->letter && !word[2]) ||
						  (word[1] == '-' && streq(word + 2, row->name)));
	return false;
}

/*
 * Takes out the options that have several values, which getopt cannot parse, and gives how many
 * words are left. An empty hook, which holds a command's place, becomes a blank one.
 */
static int take_parameters(int argc, char **argv, struct settings *settings)
{
	static char blank[] = " ";
	bool ended = false;
	int kept = 1;

	for (int at = 1; at < argc; at++) {
		const bool scan = spells(argv[at], TYPED(scan));
		const int values = scan ? 3 : 2;

		ended |= streq(argv[at], "--");
		for (size_t hook = 0; hook < HOOKS; hook++)
			if (!*argv[at] &&
			    spells(argv[kept - 1], FIELD(hooks) + hook * sizeof *settings->hooks))
				argv[at] = blank;
		if (ended || (!scan && !spells(argv[at], TYPED(list)))) {
			argv[kept++] = argv[at];
			continue;
		}
		if (at + values >= argc)
			return error_set(EINVAL, "%s needs %s", argv[at],
					 scan ? "three values: VAR MIN MAX"
					      : "two values: VAR A,B,...");
		if (settings->parameter_count == PARAMETERS_MAX)
			return error_set(E2BIG, "there are more parameters than the limit of %d",
					 PARAMETERS_MAX);
		settings->parameters[settings->parameter_count++] =
			scan ? (struct parameter){argv[at + 1], NULL, argv[at + 2], argv[at + 3]}
			     : (struct parameter){argv[at + 1], argv[at + 2], NULL, NULL};
		at += values;
	}
	argv[kept] = NULL;
	return kept;
}

/* Options may follow commands: each command stands in for the program's name in a further pass. */
static int take_options(int argc, char **argv, struct typed *typed)
{
	struct option_row spec_rows[SPEC_OPTIONS_MAX + 1] = {{0}};
	const struct usage usage = {
		.name = "stint bench",
		.operands = "'COMMAND'...",
		.purpose = "Find the fastest of several commands, cutting off the hopeless ones.",
		.notes = notes,
		.sets = (const struct option_set[]){{bench_options, typed},
						    {spec_rows, &typed->settings.spec},
						    {other_options, typed},
						    {0}},
	};
	bool ended = false;

	adapt_spec_options(spec_rows);
	for (int at = 0; at < argc;) {
		const int next = ended ? 1 : arguments_parse(&usage, argc - at, argv + at);

		if (next <= 0)
			return next;
		at += next;
		ended |= streq(argv[at - 1], "--");
		if (at < argc && strv_append(&typed->settings.commands, argv[at]) < 0)
			return error_no_memory();
	}
	return 1;
}

/* Gives the index of the word among the choices, or 0 if there is no word. */
static int choose(const char *option, const char *word, const char *const *choices)
{
	AUTO_BUFFER struct buffer all = {0};

	for (int i = 0; choices[i]; i++) {
		if (!word || streq(word, choices[i]))
			return i;
		buffer_printf(&all, "%s%s",
			      i == 0           ? ""
			      : choices[i + 1] ? ", "
					       : " or ",
			      choices[i]);
	}
	return error_set(EINVAL, "--%s: \"%.64s\" is none of %s", option, word,
			 all.failed ? "its values" : (char *)all.data);
}

#define CHOOSE(option, word, ...) choose(option, word, (const char *const[]){__VA_ARGS__, NULL})

static int settle_display(struct typed *typed)
{
	int style, order, unit;

	if ((style = CHOOSE("style", typed->style, "auto", "basic", "full", "nocolor", "color",
			    "none")) < 0 ||
	    (order = CHOOSE("sort", typed->sort, "auto", "command", "mean-time")) < 0 ||
	    (unit = CHOOSE("time-unit", typed->unit, "auto", "microsecond", "millisecond",
			   "second")) < 0)
		return -EINVAL;
	typed->settings.style = (enum style)style;
	typed->settings.order = (enum order)order;
	typed->settings.unit = (enum time_unit)unit;
	return 0;
}

static int contradiction(const char *one, const char *other)
{
	return error_set(EINVAL, "--%s and --%s contradict each other: leave one out", one, other);
}

static int settle_rules(struct typed *typed)
{
	struct settings *settings = &typed->settings;
	struct race_rules *rules = &settings->rules;
	uint64_t warmups = 0;
	bool scans = false;

	if (typed->warmup && !streq(typed->warmup, "0") &&
	    units_parse_count(typed->warmup, STINT_RUNS_MAX, &warmups) < 0)
		return error_wrap(-EINVAL, "--warmup");
	if (typed->runs && (rules->min_runs || rules->max_runs))
		return contradiction("runs", rules->min_runs ? "min-runs" : "max-runs");
	if (rules->max_runs && rules->min_runs > rules->max_runs)
		return error_set(EINVAL, "--min-runs is more than --max-runs");
	if (typed->scan || typed->list)
		return error_set(EINVAL, "write each part as a word of its own: %s",
				 typed->scan ? "-P VAR MIN MAX" : "-L VAR A,B,...");
	for (size_t i = 0; i < settings->parameter_count; i++)
		scans |= !settings->parameters[i].list;
	if (settings->step && !scans)
		return error_set(EINVAL, "--parameter-step-size needs a scan: add -P VAR MIN MAX");
	if (typed->runs)
		rules->min_runs = rules->max_runs = typed->runs;
	rules->warmups = (uint32_t)warmups;
	rules->no_cutoff |= scans;
	rules->in_blocks = settings->hooks[HOOK_SETUP];
	rules->patience_ns = PATIENCE;
	rules->seed = clock_now();
	return 0;
}

static int settle_shell(struct typed *typed)
{
	const char *shell = !typed->shell || streq(typed->shell, "default") ? "sh" : typed->shell;
	int r;

	if (typed->no_shell && typed->shell && !streq(shell, "none"))
		return contradiction("no-shell", "shell");
	if (typed->no_shell || streq(shell, "none"))
		return 0;
	r = words_split(shell, &typed->settings.shell);
	return r < 0 ? error_wrap(r, "--shell") : 0;
}

/* Each run reads it from the start. The second would find a pipe, or a descriptor, at its end. */
static int check_rereadable(const char *option, const char *path)
{
	struct stat status;
	const int named = path ? path_named_fd(path, STDIN_FILENO) : -1;

	if (!path || (named >= 0 ? fstat(named, &status) : stat(path, &status)) < 0 ||
	    S_ISCHR(status.st_mode) || (named < 0 && !S_ISFIFO(status.st_mode)))
		return 0;
	return error_set(EINVAL,
			 "--%s: %s can be read only once, and every run needs it: name a file",
			 option, path);
}

static int settle_streams(struct typed *typed)
{
	struct settings *settings = &typed->settings;
	struct stint_spec *spec = &settings->spec;
	const char *output = typed->output ?: settings->show_output ? "inherit" : "null";

	if (typed->input && spec->stdin_path)
		return contradiction("input", "stdin");
	if (typed->output && (settings->show_output || spec->stdout_path))
		return contradiction("output", spec->stdout_path ? "stdout" : "show-output");
	if (typed->input && !streq(typed->input, "null"))
		spec->stdin_path = typed->input;
	spec->stdin_path = spec->stdin_path ?: "/dev/null";
	settings->show_output = streq(output, "inherit");
	if (settings->show_output)
		return 0;
	if (streq(output, "pipe"))
		spec->max_output_bytes = spec->max_output_bytes ?: OUTPUT_UNBOUNDED;
	else if (!streq(output, "null"))
		spec->stdout_path = output;
	if (!spec->stdout_path && !spec->interactor)
		spec->stdout_path = "/dev/null";
	spec->stderr_path = spec->stderr_path ?: "/dev/null";
	return 0;
}

static int settle(struct typed *typed)
{
	struct stint_spec *spec = &typed->settings.spec;
	int r;

	if (!typed->settings.commands)
		return error_set(EINVAL,
				 "no command to measure. Try \"stint bench 'COMMAND' 'COMMAND'\"");
	/* One core would misrank parallel programs. */
	if (!spec->cores && !spec->cpuset) {
		spec->cores = STINT_CORES_ALL;
		spec->smt = true;
	}
	if ((r = settle_display(typed)) < 0 || (r = settle_rules(typed)) < 0 ||
	    (r = settle_shell(typed)) < 0 || (r = settle_streams(typed)) < 0 ||
	    (r = check_rereadable(typed->input ? "input" : "stdin", spec->stdin_path)) < 0 ||
	    (r = check_rereadable("expect", spec->expect)) < 0 || (r = spec_check(spec)) < 0)
		return r;
	return 1;
}

int settings_parse(int argc, char **argv, struct settings *settings)
{
	struct typed typed = {.settings.spec = STINT_INIT(stint_spec, .show_cwd = true)};
	int r = take_parameters(argc, argv, &typed.settings);

	if (r > 0)
		r = take_options(r, argv, &typed);
	if (r > 0 && typed.version) {
		printf("stint %s\n", config_version);
		r = 0;
	}
	if (r > 0)
		r = settle(&typed);
	*settings = typed.settings;
	return r;
}

void settings_free(struct settings *settings)
{
	options_free(spec_options, &settings->spec);
	for (size_t hook = 0; hook < HOOKS; hook++)
		free(settings->hooks[hook]);
	free(settings->names);
	strv_free(&settings->commands);
	strv_free(&settings->shell);
}
