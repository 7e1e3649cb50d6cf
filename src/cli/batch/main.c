/* stint batch */
#include <signal.h>

#include "base/error.h"
#include "base/io.h"
#include "base/limits.h"
#include "base/path.h"
#include "cli/arguments.h"
#include "cli/batch/batch.h"
#include "cli/batch/shard.h"
#include "cli/entry.h"
#include "cli/output.h"

#define PARALLEL_MAX 4096

const char private_dir_from_program[] = ".";

struct batch_options {
	uint32_t parallel;
	bool fail_fast;
	const char *shard;
	const char *results;
	bool resume, overwrite;
	const char *csv;
	bool quiet;
	const char *supervisor;
	const char *jobs;
};

#define FIELD(name) offsetof(struct batch_options, name)

static const struct option_row batch_options[] = {
	{"jobs", 'j', OPTION_COUNT, FIELD(parallel), "N",
	 "run N jobs at a time, sharing cores if need be (default: one on each free core)",
	 .max = PARALLEL_MAX, .heading = "Batch"},
	{"fail-fast", 0, OPTION_FLAG, FIELD(fail_fast),
	 .help = "stop at the first job that is not ok"},
	{"shard", 0, OPTION_TEXT, FIELD(shard), "I/N|slurm",
	 .help = "run only part I of N, counting from 1; {shard} in the two FILEs below becomes I"},
	{"results", 0, OPTION_TEXT, FIELD(results), "FILE",
	 .help = "write a line of JSON for each job (default: standard output)"},
	{"resume", 0, OPTION_FLAG, FIELD(resume),
	 .help = "run only the jobs that have no result there"},
	{"overwrite", 0, OPTION_FLAG, FIELD(overwrite),
	 .help = "discard the results that are there"},
	{"export-csv", 0, OPTION_TEXT, FIELD(csv), "FILE",
	 .help = "write a row for each job, with a column for each tag"},
	{"quiet", 'q', OPTION_FLAG, FIELD(quiet),
	 .help = "show no progress bar and no closing table"},
	{"supervisor", 0, OPTION_TEXT, FIELD(supervisor), "NAME",
	 .help = "who runs the boxes, as in stint run"},
	{0},
};

static const char notes[] =
	"JOBS has a JSON object on each line; with - or none, it is standard input.\n"
	"All of it is read and checked before any job starts.\n"
	"The options from --time on are defaults, and also keys of a job:\n"
	"  {\"id\": \"cc\", \"command\": [\"cc\", \"a.c\"], \"rw\": [\".\"]}\n"
	"  {\"id\": \"t1\", \"command\": [\"./a.out\"], \"after\": [\"cc\"], \"cpu_time\": \"1s\"}\n"
	"\n"
	"The exit status is 0 if every job is ok, 1 if not, and 125 for bad input.\n"
	"\n"
	"Example:\n"
	"  stint batch -t 10s -m 256M --results results.jsonl --resume jobs.jsonl\n"
	"\n"
	"See stint-batch(1) and stint-jobs(5).";

static const struct option_wording batch_defaults[] = {
	{"memory", .help = "memory of the whole tree, swap and scratch files included "
			   "(default: half of yours, divided among the parallel jobs)"},
	{"ro", .heading = "Files (default: the system and the program, read-only)"},
	{"stdin", .heading = "Streams (default: no input, and excerpts in the result)"},
	{0},
};

/* Gives 0 after printing --help. */
static int parse(int argc, char **argv, struct batch_options *options, struct stint_spec *defaults)
{
	const struct usage usage = {
		.name = "stint batch",
		.operands = "[JOBS]",
		.purpose =
			"Run many jobs, each in a box, in the order that their dependencies allow.",
		.notes = notes,
		.sets = (const struct option_set[]){{batch_options, options},
						    {spec_options, defaults},
						    {0}},
		.wordings = batch_defaults,
		.mixed = true,
	};
	const int first = arguments_parse(&usage, argc, argv);

	if (first <= 0)
		return first;
	if (first + 1 < argc)
		return error_set(EINVAL, "unexpected argument \"%.64s\": name one file of jobs",
				 argv[first + 1]);
	if (first == argc && isatty(STDIN_FILENO))
		return error_set(EINVAL,
				 "no jobs to run. Name a file, or see \"stint batch --help\"");
	if (options->resume && options->overwrite)
		return error_set(EINVAL,
				 "--resume and --overwrite contradict each other: leave one out");
	options->jobs = argv[first] ?: "-";
	return first;
}

static int read_jobs(const char *path, struct joblist *list)
{
	const int named = path_named_fd(path, STDIN_FILENO);
	int r;

	list->name = named == STDIN_FILENO ? "standard input" : path;
	if (named < 0)
		r = io_read_file(AT_FDCWD, path, JOBLIST_BYTES_MAX, &list->text);
	else if ((r = io_read_all(named, JOBLIST_BYTES_MAX, &list->text)) < 0)
		r = error_wrap(r, "%s", list->name);
	return r < 0 ? r : joblist_parse(list);
}

/* Everything that can be refused without touching a file is. */
static int plan(struct batch *batch, const struct batch_options *options, struct shard shard)
{
	const char *const own[FENCED_FILES] = {options->jobs, options->results, options->csv};
	int r;

	if ((r = read_jobs(options->jobs, &batch->list)) < 0 ||
	    (r = shard_select(shard, &batch->list)) < 0 ||
	    (r = fence_init(&batch->fence, &batch->list, own)) < 0 ||
	    (options->csv && (r = gradebook_init(&batch->gradebook, &batch->list)) < 0))
		return r;
	for (uint32_t i = 0; i < batch->list.count; i++)
		batch->tally.total += !batch->list.jobs[i].elsewhere;
	/* By the whole file, so that a job has the same memory in a shard and on being resumed. */
	r = capacity_init(&batch->capacity, options->supervisor, batch->parallel,
			  batch->list.count);
	return r < 0 ? r : agenda_init(&batch->agenda, &batch->list);
}

/* The CSV file is emptied now, so that an old table is never taken for this run's. */
static int open_outputs(struct batch *batch, const struct batch_options *options, int *csv)
{
	const enum ledger_mode mode = options->resume      ? LEDGER_RESUME
				      : options->overwrite ? LEDGER_OVERWRITE
							   : LEDGER_FRESH;
	int r = ledger_open(&batch->ledger, &batch->fence, options->results, mode);

	if (r >= 0 && options->csv &&
	    (*csv = fence_open(&batch->fence, options->csv, O_WRONLY)) < 0)
		return error_wrap(*csv, "--export-csv");
	if (r < 0 || (r = options->resume ? batch_recall(batch) : ledger_empty(&batch->ledger)) < 0)
		return r;
	if (options->csv && path_named_fd(options->csv, STDOUT_FILENO) < 0 &&
	    ftruncate(*csv, 0) < 0 && errno != EINVAL)
		return error_errno("cannot empty %s", options->csv);
	return 0;
}

static int export_csv(const struct batch *batch, const char *path, int *csv)
{
	int r = gradebook_write(&batch->gradebook, *csv);

	if (r >= 0)
		r = fence_verify(&batch->fence, FENCED_CSV, *csv);
	if (r >= 0 && close(fd_take(csv)) < 0)
		r = error_errno("cannot write");
	return r < 0 ? error_wrap(r, "%s", path) : 0;
}

/* Gives the signal that interrupted the batch, or 0. */
static int carry_out(struct batch *batch, const struct batch_options *options,
		     stint_supervisor *supervisor)
{
	AUTO_CLOSE int csv = -1;
	int r, interrupted;

	/* Only now, or the programs would inherit both. */
	signal(SIGPIPE, SIG_IGN);
	if ((r = limits_raise_files()) < 0 || (r = open_outputs(batch, options, &csv)) < 0)
		return r;
	tally_start(&batch->tally, !options->quiet);
	interrupted = batch_dispatch(batch, supervisor);
	progress_clear(&batch->tally.progress);
	if (!options->quiet)
		tally_print(&batch->tally);
	if ((r = interrupted) < 0 || (r = ledger_close(&batch->ledger)) < 0 ||
	    (options->csv && (r = export_csv(batch, options->csv, &csv)) < 0))
		return r;
	return interrupted;
}

static void batch_free(struct batch *batch)
{
	fd_close(&batch->ledger.fd);
	tally_free(&batch->tally);
	gradebook_free(&batch->gradebook);
	agenda_free(&batch->agenda);
	fence_free(&batch->fence);
	joblist_free(&batch->list);
}

static int run(struct batch_options options, const struct stint_spec *defaults)
{
	CLEANUP(batch_free)
	struct batch batch = {.list.defaults = defaults,
			      .ledger.fd = -1,
			      .parallel = options.parallel,
			      .fail_fast = options.fail_fast};
	const struct stint_options choice =
		STINT_INIT(stint_options, .supervisor = options.supervisor);
	stint_supervisor *supervisor = NULL;
	AUTO_FREE char *results = NULL;
	AUTO_FREE char *csv = NULL;
	struct shard shard;
	int r;

	if (shard_parse(options.shard, &shard) < 0 ||
	    shard_expand(shard, options.results, &results) < 0 ||
	    shard_expand(shard, options.csv, &csv) < 0)
		return output_failure();
	options.results = results;
	options.csv = csv;
	if (plan(&batch, &options, shard) < 0 || stint_open(&choice, &supervisor) < 0)
		return output_failure();
	r = carry_out(&batch, &options, supervisor);
	if (r < 0)
		output_failure();
	stint_close(supervisor);
	if (r > 0) {
		signal(r, SIG_DFL);
		raise(r);
	}
	return r < 0 ? EXIT_STINT : batch.tally.counts[STINT_OK] < batch.tally.total;
}

static int command_batch(int argc, char **argv)
{
	struct batch_options options = {.results = "-"};
	struct stint_spec defaults = STINT_INIT(stint_spec);
	int r = parse(argc, argv, &options, &defaults);
	int status = r < 0 ? output_failure() : r > 0 ? run(options, &defaults) : EXIT_SUCCESS;

	options_free(spec_options, &defaults);
	return status;
}

int main(int argc, char **argv)
{
	return cli_enter(command_batch, argc, argv);
}
