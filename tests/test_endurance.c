/* Many runs leave descriptors, memory and latency as they were. */
#include "support/support.h"

#include <glob.h>

struct footprint {
	int64_t descriptors, kibibytes;
};

static int64_t count_matches(const char *pattern)
{
	glob_t found;
	int64_t count;

	assert_int_equal(glob(pattern, GLOB_NOSORT, NULL, &found), 0);
	count = found.gl_pathc;
	globfree(&found);
	return count;
}

static struct footprint footprint_of(pid_t pid)
{
	return (struct footprint){
		count_matches(format("/proc/%d/fd/*", pid)),
		keyed_number(file_text(format("/proc/%d/status", pid)), "RssAnon")};
}

static void expect_flat(pid_t pid, struct footprint before, int spare_descriptors)
{
	/* Boxes that have ended are taken down in the background. */
	WAIT_UNTIL(footprint_of(pid).descriptors <= before.descriptors + spare_descriptors);
#ifndef __SANITIZE_ADDRESS__
	expect_between(footprint_of(pid).kibibytes, 0, before.kibibytes + 512);
#endif
}

static enum stint_verdict verdict_of(stint_supervisor *supervisor, const char *const *command,
				     const struct stint_spec *spec, bool cancel)
{
	struct stint_report report = STINT_INIT(stint_report);
	enum stint_verdict verdict;
	stint_job *job;

	if (stint_start(supervisor, command, spec, &job) < 0)
		return STINT_ERROR;
	if (cancel)
		stint_cancel(job);
	stint_wait(job, slow_ms(60000), &report);
	verdict = report.verdict;
	stint_report_release(&report);
	stint_job_free(job);
	return verdict;
}

static void run_mixture(stint_supervisor *supervisor, int count)
{
	const struct {
		const char *const *command;
		const struct stint_spec *spec;
		enum stint_verdict verdict;
	} kinds[] = {
		{WORDS("true"), NULL, STINT_OK},
		{WORDS("true"), SPEC(.no_sandbox = true), STINT_OK},
		{WORDS("false"), SPEC(.rw = WORDS(".")), STINT_EXIT},
		{SCRIPT("kill -9 $$"), SPEC(.net = true), STINT_SIGNAL},
		{WORDS("sleep", "600"), SPEC(.time_ns = STINT_MSEC), STINT_TIME},
		{WORDS("sleep", "600"), NULL, STINT_CANCELLED},
		{WORDS("yes"), SPEC(.max_output_bytes = 10, .stdout_path = "/dev/null"),
		 STINT_OUTPUT},
		{PAYLOAD("bpf_map"), SPEC(.stdout_path = "/dev/null"), STINT_EXIT},
		{WORDS("no-such-program"), NULL, STINT_ERROR},
		{WORDS("true"), SPEC(.chdir = "/no/such/directory"), STINT_ERROR},
	};

	for (int i = 0; i < count; i++) {
		const typeof(kinds[0]) *kind = &kinds[i % LENGTH(kinds)];
		enum stint_verdict verdict = verdict_of(supervisor, kind->command, kind->spec,
							kind->verdict == STINT_CANCELLED);

		if (verdict != kind->verdict)
			fail_with("run %d, of %s, ended with %s; the last error was: %s", i,
				  kind->command[0], stint_verdict_name(verdict),
				  stint_last_error());
	}
}

/* The least of many is what a busy machine changes least. */
static int64_t best_latency(stint_supervisor *supervisor)
{
	uint64_t best = UINT64_MAX;

	for (int i = 0; i < rounds(200); i++) {
		uint64_t before = clock_now();

		assert_int_equal(verdict_of(supervisor, WORDS("true"), NULL, false), STINT_OK);
		best = MIN(best, clock_now() - before);
	}
	return best;
}

TEST(ten_thousand_mixed_runs_leave_everything_flat)
{
	stint_supervisor *supervisor = supervisor_open();
	pid_t pid = child_of(getpid(), 0);

	run_mixture(supervisor, rounds(500));
	int64_t latency = best_latency(supervisor);
	struct footprint callers = footprint_of(getpid()), supervisors = footprint_of(pid);

	run_mixture(supervisor, rounds(10000));
	expect_between(best_latency(supervisor), 0, 10 * latency);
	expect_flat(getpid(), callers, 0);
	/* The number of prepared boxes varies. */
	expect_flat(pid, supervisors, 100);
	WAIT_UNTIL(child_of(pid, 32) == 0);
}

int main(void)
{
	return tests_main();
}
