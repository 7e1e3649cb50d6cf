/* stint bench */
#include <stdio.h>

#include "base/error.h"
#include "base/io.h"
#include "cli/bench/results.h"
#include "cli/entry.h"
#include "cli/output.h"
#include "host/colour.h"
#include "model/guarded.h"

const char private_dir_from_program[] = ".";

static const char *const export_options[EXPORTS] = {"export-json",     "export-csv",
						    "export-markdown", "export-asciidoc",
						    "export-orgmode",  "plot"};

static void format_export(const struct results *results, enum export which, struct buffer *to)
{
	if (which == EXPORT_JSON)
		format_json(results, to);
	else if (which == EXPORT_CSV)
		format_csv(results, to);
	else if (which == EXPORT_PLOT)
		format_plot(results, to);
	else
		format_markup(results, which, to);
}

static int open_export(const struct settings *settings, const char *path, int flags)
{
	const int named = path_named_fd(path, STDOUT_FILENO);

	return named >= 0 ? io_dup_named(path, named, O_WRONLY)
			  : guarded_open(&settings->spec, path, O_WRONLY | O_CREAT | flags);
}

static bool names_file(const char *path, const struct stat *file)
{
	struct stat status;

	return path && S_ISREG(file->st_mode) && stat(path, &status) == 0 &&
	       io_same_file(&status, file);
}

/* Before any run, so that a bad path costs none. It keeps what it holds until there is more. */
static int check_export(const struct settings *settings, enum export which)
{
	const struct stint_spec *spec = &settings->spec;
	const char *path = settings->exports[which];
	AUTO_CLOSE int fd = -1;
	struct stat status;
	bool taken;

	/* Closing a FIFO would send its reader away. */
	if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
		return 0;
	if ((fd = open_export(settings, path, 0)) < 0 || fstat(fd, &status) < 0)
		return fd < 0 ? fd : error_errno("%s", path);
	taken = names_file(spec->stdin_path, &status) || names_file(spec->stdout_path, &status) ||
		names_file(spec->stderr_path, &status) || names_file(spec->expect, &status);
	for (enum export other = 0; other < which; other++)
		taken |= names_file(settings->exports[other], &status);
	if (taken && path_named_fd(path, STDOUT_FILENO) < 0)
		return error_set(EINVAL, "%s is also the file of another option: name another",
				 path);
	return 0;
}

static int write_export(const struct results *results, enum export which)
{
	const char *path = results->settings->exports[which];
	AUTO_BUFFER struct buffer text = {0};
	AUTO_CLOSE int fd = -1;
	int r;

	format_export(results, which, &text);
	if ((r = buffer_check(&text)) < 0 ||
	    (r = fd = open_export(results->settings, path, O_TRUNC)) < 0)
		return r;
	if ((r = io_write_all(fd, text.data, text.size)) < 0)
		return error_wrap(r, "%s", path);
	return close(fd_take(&fd)) < 0 ? error_errno("cannot write %s", path) : 0;
}

/* It makes way for an export on standard output, so that a pipe gets only that. */
static int print_summary(const struct results *results)
{
	const struct settings *settings = results->settings;
	AUTO_BUFFER struct buffer text = {0};
	int fd = STDOUT_FILENO;

	for (enum export which = 0; which < EXPORTS; which++)
		if (settings->exports[which] &&
		    path_named_fd(settings->exports[which], STDOUT_FILENO) == STDOUT_FILENO)
			fd = STDERR_FILENO;
	format_summary(results,
		       settings->style == STYLE_FULL || settings->style == STYLE_COLOR ||
			       (settings->style == STYLE_AUTO && colour_wanted(fd)),
		       &text);
	return buffer_check(&text) ?: io_write_all(fd, text.data, text.size);
}

static void print_failures(const struct stint_ranking *ranking)
{
	for (size_t i = 0; i < ranking->count; i++)
		if (ranking->scores[i]->standing == STINT_BROKEN) {
			error_format("'%.200s': %s", ranking->scores[i]->name,
				     ranking->scores[i]->message);
			output_failure();
		}
}

/* A command that reached the time limit was only too slow. */
static int status_of(const struct stint_ranking *ranking)
{
	for (size_t i = 0; i < ranking->count; i++)
		if (ranking->scores[i]->standing == STINT_BROKEN &&
		    ranking->scores[i]->verdict != STINT_TIME &&
		    ranking->scores[i]->verdict != STINT_CPU_TIME)
			return EXIT_FAILURE;
	return ranking->fastest ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* One form that cannot be written costs none of the others. */
static int publish(const struct results *results)
{
	int status = results->runner->untidy ? EXIT_FAILURE : status_of(&results->ranking);

	signal(SIGPIPE, SIG_IGN);
	if (results->settings->style == STYLE_NONE)
		print_failures(&results->ranking);
	else if (print_summary(results) < 0)
		status = output_failure();
	for (enum export which = 0; which < EXPORTS; which++)
		if (results->settings->exports[which] && write_export(results, which) < 0) {
			error_prepend("--%s", export_options[which]);
			status = output_failure();
		}
	return status;
}

static int rank(struct results *results)
{
	const size_t count = results->lineup->count;
	AUTO_FREE const char **labels = calloc(count, sizeof *labels);
	int r;

	results->by_command = calloc(count, sizeof(struct stint_score *));
	if (!labels || !results->by_command)
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		labels[i] = results->lineup->contenders[i].label;
	r = ranking_fill(results->race, labels, &results->ranking);
	if (r < 0)
		return r;
	memcpy(results->by_command, results->ranking.scores, count * sizeof(struct stint_score *));
	ranking_sort(&results->ranking);
	return 0;
}

static int race_commands(struct runner *runner, struct race *race)
{
	struct race_rules rules = runner->settings->rules;
	const struct track track = runner_track(runner, race);
	const struct stint_spec *spec = &runner->settings->spec;
	const size_t count = runner->lineup->count;
	int r;

	rules.limit_ns = runner->limit_ns;
	/* With a cut-off, only the few that are close to the first use it. */
	if (!rules.budget_ns)
		rules.budget_ns = 3 * STINT_SEC *
				  (rules.no_cutoff || rules.in_blocks ? count : MIN(count, 2));
	r = race_init(race, count, &rules, &track);
	race->stopped = runner->signal;
	if (r >= 0)
		r = race_run(race);
	if (r >= 0 && race->leader && !race->stopped && (spec->trace || spec->profile))
		r = runner_record(runner, (size_t)(race->leader - race->entrants));
	return r;
}

static int compare(const struct settings *settings, const struct lineup *lineup,
		   struct runner *runner)
{
	CLEANUP(race_free) struct race race = {0};
	struct results results = {settings, lineup, runner, &race, {0}, NULL};
	int r = runner_open(runner, settings, lineup), status = EXIT_SUCCESS;

	if (r >= 0)
		r = race_commands(runner, &race);
	progress_clear(&runner->progress);
	if (r < 0)
		status = output_failure();
	runner_close(runner);
	/* What was measured before stint failed is still worth having. */
	if (r >= 0 || race.leader) {
		const int published = rank(&results) < 0 ? output_failure() : publish(&results);

		status = status ?: published;
	}
	stint_ranking_release(&results.ranking);
	free(results.by_command);
	return status;
}

static int work(int argc, char **argv)
{
	struct runner runner = {0};
	struct lineup lineup = {0};
	struct settings settings;
	int r = settings_parse(argc, argv, &settings), status = EXIT_SUCCESS;

	if (r > 0)
		r = lineup_make(&settings, &lineup) ?: 1;
	for (enum export which = 0; r > 0 && which < EXPORTS; which++)
		if (settings.exports[which] && check_export(&settings, which) < 0)
			r = error_wrap(-EINVAL, "--%s", export_options[which]);
	if (r != 0)
		status = r < 0 ? output_failure() : compare(&settings, &lineup, &runner);
	lineup_free(&lineup);
	settings_free(&settings);
	runner_finish(&runner);
	return status;
}

int main(int argc, char **argv)
{
	return cli_enter(work, argc, argv);
}
