/* What would disturb a real host: changing the kernel's settings, and consuming its log. */
#include "../support/support.h"

#define MAX_SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

static void restore_sample_rate(void *rate)
{
	file_write(MAX_SAMPLE_RATE, rate);
}

TEST(samples_that_the_kernel_throttles_count_as_lost)
{
	need_bpf();
	defer(restore_sample_rate, (void *)file_text(MAX_SAMPLE_RATE));
	file_write(MAX_SAMPLE_RATE, "100");
	struct run *run = box("--profile p.folded $PAYLOAD burn 1 1 500");

	expect_at_least(number(run, "recording.lost_samples"), 50);
	expect_contains(file_text("p.folded"), "[lost samples]");
}

TEST(a_file_that_waits_for_data_is_refused)
{
	FOR_EACH_STRING (options,
			 WORDS("--stdin /proc/kmsg --checker /bin/true", "--expect /proc/kmsg")) {
		struct run *run = shell("timeout -s KILL 30 $STINT run %s true", *options);

		expect_status(run, 125);
		expect_contains(run->err, "waits for more data");
	}
}

int main(void)
{
	return tests_main();
}
