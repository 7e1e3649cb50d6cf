/* stint run */
#include <signal.h>

#include "base/error.h"
#include "base/strv.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/foreground.h"
#include "cli/new_file.h"
#include "cli/output.h"
#include "cli/report_file.h"
#include "cli/summary.h"
#include "model/report.h"
#include "model/service.h"
#include "model/spec.h"

struct run_options {
	const char *report;
	const char *supervisor, *service;
	bool quiet;
	bool verbose;
};

#define FIELD(name) offsetof(struct run_options, name)

static const struct option_row run_options[] = {
	{"report", 0, OPTION_TEXT, FIELD(report), "FILE",
	 "write the report as JSON; - is standard output", .heading = "Reporting"},
	{"quiet", 'q', OPTION_FLAG, FIELD(quiet), .help = "print no summary, only errors"},
	{"verbose", 'v', OPTION_FLAG, FIELD(verbose), .help = "print the full summary"},
	{"supervisor", 0, OPTION_TEXT, FIELD(supervisor), "NAME",
	 "who runs the box: private, system or a socket (default: system if you are not root and it is there)",
	 .heading = "Other"},
	{0},
};

static const char notes[] =
	"DUR is 500us, 250ms, 1.5s, 2m, 1h, or a number of seconds.\n"
	"SIZE is 512K, 256M or 1.5G; 256MB is decimal.\n"
	"\n"
	"The exit status is the program's, or 128 + the signal that ended it, or:\n"
	"  124 time or CPU time   137 memory           153 output   159 system call\n"
	"  125 stint failed       126 not executable   127 not found\n"
	"\n"
	"Examples:\n"
	"  stint run -t 2s -m 256M --stdin input.txt -- ./a.out\n"
	"  stint run --rw . -- gcc -O2 a.c\n"
	"\n"
	"See stint-run(1).";

static int check_request(const char *const *command, const struct stint_spec *spec,
			 struct run_options *options)
{
	int r = service_choose(options->supervisor, &options->service);

	if (r < 0)
		return r;
	if (!command[0])
		return error_set(EINVAL,
				 "no command to run. Try \"stint run -t 1s -- PROGRAM [ARG]...\"");
	if (options->quiet && options->verbose)
		return error_set(EINVAL,
				 "--quiet and --verbose contradict each other: leave one out");
	return spec_check(spec);
}

static void run_to_report(const char *const *command, const struct stint_spec *spec,
			  const struct run_options *options, struct stint_report *report)
{
	report_init(report);
	if (foreground_run(command, spec, options->service, options->quiet, report) >= 0)
		return;
	report_release(report);
	report->command = strv_copy(command);
	report->message = strdup(error_message());
}

static int run(const char *const *command, const struct stint_spec *spec,
	       struct run_options *options)
{
	const char *const recordings[] = {new_file_name(spec->trace), new_file_name(spec->profile)};
	struct stint_report report;
	struct report_file file;
	int status;

	if (check_request(command, spec, options) < 0 ||
	    (options->report && report_file_open(spec, options->report, &file) < 0))
		return output_failure();

	run_to_report(command, spec, options, &report);
	for (size_t i = 0; report.started_ns <= 0 && i < LENGTH(recordings); i++)
		new_file_withdraw(spec, recordings[i]);
	status = report.exit_status;
	/* A reader that has gone must not change the exit status. */
	signal(SIGPIPE, SIG_IGN);
	if (options->report && report_file_finish(&file, spec, &report) < 0)
		status = output_failure();
	summary_print(&report, options->quiet     ? SUMMARY_QUIET
			       : options->verbose ? SUMMARY_FULL
						  : SUMMARY_LINE);
	report_release(&report);
	foreground_finish();
	return status;
}

int command_run(int argc, char **argv)
{
	struct stint_spec spec = STINT_INIT(stint_spec, .show_cwd = true);
	struct run_options options = {0};
	const struct usage usage = {
		.name = "stint run",
		.operands = "[--] COMMAND [ARG]...",
		.purpose = "Run one command in a box, and report what it cost.",
		.notes = notes,
		.sets = (const struct option_set[]){{spec_options, &spec},
						    {run_options, &options},
						    {0}},
	};
	int first = arguments_parse(&usage, argc, argv), status = EXIT_SUCCESS;

	spec.counters |= options.verbose;
	if (first < 0)
		status = output_failure();
	else if (first > 0)
		status = run(strv_const(argv + first), &spec, &options);
	options_free(spec_options, &spec);
	return status;
}
