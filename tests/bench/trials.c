#include "trials.h"

#include <sys/mount.h>

#include "base/error.h"
#include "model/options.h"
#include "tenants.h"

#define ROOMY_QUOTA "[default]\npids = 32768"

static const struct trial *trial;
static const char *folder;
static uint64_t current_size;
static struct command line;
static struct figure *tenants_figure;

static stint_supervisor *supervisor;
static struct stint_spec spec;
static const char **program;

static double less_own_time(double ns, uint64_t size)
{
	return ns - trial->own_ns * (double)size;
}

static double time_ours(uint64_t size)
{
	const double took = command_try(&line, trial->status);

	if (isnan(took))
		command_explain(&line);
	return less_own_time(took, size);
}

static double time_theirs(uint64_t size)
{
	return less_own_time(command_try(&line, 0), size);
}

static double attempt(uint64_t size)
{
	(void)size;
	return command_attempt(&line);
}

static double time_library(uint64_t size)
{
	return less_own_time(time_run(supervisor, program, &spec), size);
}

/* Reads the line as `stint run` does, if it has only long options. */
static void read_spec(void)
{
	spec = (struct stint_spec)STINT_INIT(stint_spec);
	for (program = line.words + 2; !streq(*program, "--"); program++) {
		const struct option_row *row = spec_options;

		while (row->name && !streq(row->name, *program + 2))
			row++;
		if (!row->name || option_parse(row, &spec, row->argument ? *++program : NULL) < 0)
			errx(1, "cannot give %s to the library: %s", *program, error_message());
	}
	program++;
	spec.show_cwd = !spec.no_sandbox;
}

static struct figure through_library(void)
{
	struct figure figure;

	read_spec();
	supervisor = supervisor_open(NULL);
	figure = repeat(time_library, current_size);
	stint_close(supervisor);
	return figure;
}

static void enter(const char *path)
{
	if (chdir(path) < 0)
		err(1, "%s", path);
	setenv("PWD", path, 1);
}

static void measure_as_tenant(void)
{
	enter(folder);
	*tenants_figure = repeat(time_ours, current_size);
}

static struct figure through_daemon(void)
{
	*tenants_figure = (struct figure){0};
	if (geteuid() == 0)
		run_or_die(WORDS("chown", "-R", text_of("%d", FIRST_TENANT), "."));
	enter(scratch_path);
	as_tenant(ROOMY_QUOTA, measure_as_tenant);
	return *tenants_figure;
}

static void beside_cli(const char *label, enum interface via, struct figure ours, struct figure cli)
{
	if (ours.count)
		table_add((struct row){label, via, ours, "CLI", cli, .target.slower = 2});
}

static void set_up(uint64_t size)
{
	current_size = size;
	setenv("N", text_of("%ju", (uintmax_t)size), 1);
	enter(scratch_path);
	run_or_die(WORDS("sh", "-c", "rm -rf $0 && mkdir -m 777 $0", folder));
	enter(folder);
	if (trial->prepare)
		trial->prepare(size);
	if (trial->setup)
		run_or_die(WORDS("sh", "-ec", trial->setup));
}

static void measure(struct series *series, size_t index)
{
	const uint64_t size = trial->sizes[index];
	/* The peer and the other interfaces get the small input and the large one. */
	const bool widely = index == 0 || index == (trial->limited ? 2 : 1);
	struct figure ours, theirs = {0};

	set_up(size);
	if (trial->theirs && widely) {
		line = command_expanded(trial->theirs);
		theirs = repeat(time_theirs, size);
		if (theirs.count == 0)
			table_skip(series_label(series, size), text_of("%s fails", trial->peer));
	}
	line = command_expanded(trial->ours);
	ours = repeat(time_ours, size);
	series_add(series, size, ours, theirs);
	if (!widely || trial->cli_only)
		return;
	if (streq(line.words[1], "run"))
		beside_cli(series_label(series, size), C_API, through_library(), ours);
	beside_cli(series_label(series, size), STINTD, through_daemon(), ours);
}

/* In memory, since a disk's writing back would be most of some figures, and spoil the next. */
static void make_folder(void)
{
	const char *parent = text_of("%s/share", scratch_path);

	folder = text_of("%s/trial", parent);
	if (geteuid() == 0 &&
	    (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
	     mount("bench", parent, "tmpfs", 0, "mode=755") < 0))
		err(1, "cannot mount %s", parent);
}

static void begin(void)
{
	const char *programs = text_of("%s/bin", scratch_path);

	tenants_figure = shared_zeros(sizeof *tenants_figure);
	make_folder();
	run_or_die(WORDS("install", "-D", "-t", programs, load_path));
	run_or_die(WORDS("ln", "-sf", stint_path, programs));
	setenv("PATH", text_of("%s:%s", programs, getenv("PATH")), 1);
	setenv("BWRAP", text_of(BUBBLEWRAP " --bind %s %s", folder, folder), 1);
}

void trials_run(const struct trial *trials, size_t count)
{
	if (!memory_allows(4 * GIB, "large inputs"))
		return;
	if (!folder)
		begin();
	for (trial = trials; trial < trials + count; trial++) {
		struct series series = {trial->what, trial->noun, CLI, trial->flat,
					.peer = trial->peer};

		for (size_t i = 0; i < SIZES && (i == 0 || trial->sizes[i]); i++)
			measure(&series, i);
		if (trial->limited) {
			set_up(10 * trial->sizes[SIZES - 1]);
			line = command_expanded(trial->ours);
			series_refuse(&series, current_size, attempt);
		}
	}
}
