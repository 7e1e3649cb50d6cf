/* libstint's objects, freed when the test ends. */
#include "support.h"

static void close_supervisor(void *supervisor)
{
	stint_close(supervisor);
}

stint_supervisor *supervisor_open(void)
{
	stint_supervisor *supervisor;

	expect_success(stint_open(NULL, &supervisor));
	defer(close_supervisor, supervisor);
	return supervisor;
}

static void release_report(void *report)
{
	stint_report_release(report);
}

struct stint_report *report_new(void)
{
	struct stint_report *report = keep(malloc(sizeof *report));

	*report = (struct stint_report)STINT_INIT(stint_report);
	defer(release_report, report);
	return report;
}

struct stint_report *library_run(stint_supervisor *supervisor, const char *const *command,
				 const struct stint_spec *spec)
{
	struct stint_report *report = report_new();

	expect_success(stint_run(supervisor, command, spec, report));
	return report;
}

static void free_job(void *job)
{
	stint_job_free(job);
}

stint_job *library_start(stint_supervisor *supervisor, const char *const *command,
			 const struct stint_spec *spec)
{
	stint_job *job;

	expect_success(stint_start(supervisor, command, spec, &job));
	defer(free_job, job);
	return job;
}

struct stint_report *library_wait(stint_job *job)
{
	struct stint_report *report = report_new();

	expect_success(stint_wait(job, slow_ms(60000), report));
	return report;
}

void expect_success_at(const char *file, int line, int result)
{
	if (result < 0)
		fail_with("%s:%d: %s (%d)", file, line, stint_last_error(), result);
}

void expect_ending_at(const char *file, int line, const struct stint_report *report,
		      enum stint_verdict verdict)
{
	if (report->verdict != verdict)
		fail_with("%s:%d: the verdict is %s (%s), and should be %s", file, line,
			  stint_verdict_name(report->verdict), report->message ?: "no message",
			  stint_verdict_name(verdict));
}
