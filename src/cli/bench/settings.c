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
/* Any limit has the output counted, and so led through a pipe. */
#define OUTPUT_UNBOUNDED (GIB * MIB)

const char *const hook_names[HOOKS] = {"setup", "prepare", "conclude", "cleanup"};

/* The settings, and the options that have yet to be put into them. */
struct typed {
	struct settings settings;
	const char *warmup, *min_runs, *max_runs, *runs;
	const char *shell, *input, *output, *style, *sort, *unit;
	bool no_shell, version;
};

#define TYPED(name) offsetof(struct typed, name)
#define FIELD(name) TYPED(settings.name)
/* An empty one holds a command's place. */
#define EACH_COMMAND .max = STINT_CANDIDATES_MAX, .flags = OPTION_MAY_BE_EMPTY

static int add_parameter(struct typed *typed, struct parameter parameter)
{
	struct settings *settings = &typed->settings;

	if (settings->parameter_count == PARAMETERS_MAX)
		return error_set(E2BIG, "there are more parameters than the limit of %d",
				 PARAMETERS_MAX);
	settings->parameters[settings->parameter_count++] = parameter;
	return 0;
}

static const char *without_plus(const char *number)
{
	return number + (*number == '+');
}

static int take_list(void *typed, char *const *values)
{
	return add_parameter(typed, (struct parameter){values[0], .list = values[1]});
}

static int take_scan(void *typed, char *const *values)
{
	return add_parameter(typed, (struct parameter){values[0], .from = without_plus(values[1]),
						       .to = without_plus(values[2])});
}

static const struct option_row bench_options[] = {
	{"warmup", 'w', OPTION_TEXT, TYPED(warmup), "N", "untimed runs of each command, first",
	 .heading = "Runs"},
	{"min-runs", 'm', OPTION_TEXT, TYPED(min_runs), "N",
	 .help = "at least N runs (default: 10, and fewer for a command that is far behind)"},
	{"max-runs", 'M', OPTION_TEXT, TYPED(max_runs), "N", .help = "at most N runs"},
	{"runs", 'r', OPTION_TEXT, TYPED(runs), "N", .help = "exactly N runs"},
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

	{"parameter-list", 'L', .argument = "VAR A,B,...",
	 .help = "put each value in place of {VAR}", .heading = "Commands", .value_count = 2,
	 .take_values = take_list},
	{"parameter-scan", 'P', .argument = "VAR MIN MAX",
	 .help = "likewise each number; implies --no-cutoff", .value_count = 3,
	 .take_values = take_scan},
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

static const struct option_wording bench_defaults[] = {
	{"cores", .heading = "Placement (default: all your CPUs, held exclusively)"},
	{"stdin", .heading = "Streams (default: /dev/null)"},
	{"trace", .heading = "Where the time went (in one more run of the fastest)"},
	{"counters", .left_out = true},
	{0},
};

static int take_arguments(int argc, char **argv, struct typed *typed)
{
	const struct usage usage = {
		.name = "stint bench",
		.operands = "'COMMAND'...",
		.purpose = "Find the fastest of several commands, cutting off the hopeless ones.",
		.notes = notes,
		.sets = (const struct option_set[]){{bench_options, typed},
						    {spec_options, &typed->settings.spec},
						    {other_options, typed},
						    {0}},
		.wordings = bench_defaults,
		.mixed = true,
		.short_equals = true,
	};
	const int first = arguments_parse(&usage, argc, argv);

	if (first > 0)
		typed->settings.commands = strv_const(argv + first);
	return first;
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

/* Leaves the count alone if there is no text. */
static int parse_runs(const char *option, const char *text, bool zero_allowed, uint32_t *ret)
{
	const char *digits = text ? without_plus(text) : NULL;
	uint64_t count = 0;

	if (!digits || (zero_allowed && *digits && !digits[strspn(digits, "0")]))
		return 0;
	if (units_parse_count(digits, STINT_RUNS_MAX, &count) < 0)
		return error_wrap(-EINVAL, "--%s", option);
	*ret = (uint32_t)count;
	return 0;
}

static int settle_runs(const struct typed *typed, struct race_rules *rules)
{
	if (parse_runs("warmup", typed->warmup, true, &rules->warmups) < 0 ||
	    parse_runs("min-runs", typed->min_runs, true, &rules->min_runs) < 0 ||
	    parse_runs("max-runs", typed->max_runs, false, &rules->max_runs) < 0 ||
	    parse_runs("runs", typed->runs, false, &rules->max_runs) < 0)
		return -EINVAL;
	if (typed->runs && (typed->min_runs || typed->max_runs))
		return contradiction("runs", typed->min_runs ? "min-runs" : "max-runs");
	if (typed->runs)
		rules->min_runs = rules->max_runs;
	/* Every command runs once, and to the race 0 would mean its default. */
	if (typed->min_runs)
		rules->min_runs = MAX(rules->min_runs, 1);
	if (rules->max_runs && rules->min_runs > rules->max_runs)
		return error_set(EINVAL, "--min-runs is more than --max-runs");
	return 0;
}

static int settle_rules(struct typed *typed)
{
	struct settings *settings = &typed->settings;
	struct race_rules *rules = &settings->rules;
	bool scans = false;

	for (size_t i = 0; i < settings->parameter_count; i++)
		scans |= !settings->parameters[i].list;
	if (settings->step && !scans)
		return error_set(EINVAL, "--parameter-step-size needs a scan: add -P VAR MIN MAX");
	rules->no_cutoff |= scans;
	rules->in_blocks = settings->hooks[HOOK_SETUP];
	rules->patience_ns = PATIENCE;
	rules->seed = clock_now();
	return settle_runs(typed, rules);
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

	if (!typed->settings.commands[0])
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
	int r = take_arguments(argc, argv, &typed);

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
	strv_free(&settings->shell);
}
