#include <jansson.h>

#include "cli/summary.h"
#include "model/report.h"
#include "refusal.h"

static struct stint_report timed_out(void)
{
	static char program[] = "./a.out", message[] = "wall time limit of 250 ms reached";
	static char *command[] = {program, NULL};
	static int cpus[] = {1}, nodes[] = {0};
	static struct stint_denial denied[] = {{"ptrace", 1}, {"mount", 3}};
	static struct stint_life lives[] = {{2,
					     2,
					     1,
					     "a.out",
					     0,
					     250004100,
					     {249100000, 904100, 0, 0, 4, 3, 0, 70, 0, {0, 3, 1}}}};

	return (struct stint_report)STINT_INIT(
		stint_report, .command = command, .verdict = STINT_TIME, .exit_code = STINT_UNKNOWN,
		.signal = 9, .exit_status = 124, .message = message, .started_ns = 81234567890123,
		.wall_ns = 250004100, .setup_ns = 2100000, .cpu_ns = 249100000,
		.user_ns = 248000000, .system_ns = 1100000, .memory = {1884160, 1310720, 0},
		.placement = {cpus, 1, nodes, 1, true, false},
		.sched = {true, false, 249100000, 904100, 0, 904000, 4, 3, 0, 900000, 7000, 4000,
			  0},
		.denied = denied, .denied_count = 2,
		.enforced_by = {STINT_BY_BPF, STINT_BY_INIT, STINT_BY_CGROUP1, STINT_BY_CGROUP2,
				STINT_BY_AFFINITY},
		.processes = lives, .threads = lives, .process_count = 1, .thread_count = 1,
		.total = lives[0].account, .counters = {800, 900, STINT_UNKNOWN, 5},
		.frequency = {"performance", 0},
		.recording = {9, 1, STINT_UNKNOWN, STINT_UNKNOWN, NULL});
}

#define ACCOUNT_JSON                                                                               \
	"\"running_ns\": 249100000, \"waiting_ns\": 904100, \"sleeping_ns\": 0, \"io_ns\": 0, "    \
	"\"switches\": 4, \"preemptions\": 3, \"migrations\": 0, \"minor_faults\": 70, "           \
	"\"major_faults\": 0, \"latency\": [0, 3, 1]}"
#define LIFE_JSON "\"name\": \"a.out\", \"born_ns\": 0, \"life_ns\": 250004100, " ACCOUNT_JSON

static const char timed_out_json[] =
	"{\"schema\": 1, \"command\": [\"./a.out\"], \"verdict\": \"time\", \"exit_code\": null, "
	"\"signal\": 9, \"message\": \"wall time limit of 250 ms reached\", \"hint\": null, "
	"\"started_ns\": 81234567890123, \"wall_ns\": 250004100, \"setup_ns\": 2100000, "
	"\"queued_ns\": 0, \"cpu_ns\": 249100000, \"user_ns\": 248000000, \"system_ns\": 1100000, "
	"\"memory\": {\"peak_bytes\": 1884160, \"peak_rss_bytes\": 1310720, \"oom_kills\": 0}, "
	"\"placement\": {\"cpus\": [1], \"nodes\": [0], \"exclusive\": true, \"reserved\": false}, "
	"\"sched\": {\"running_ns\": 249100000, \"waiting_ns\": 904100, \"blocked_ns\": 0, "
	"\"foreign_ns\": 904000, \"switches\": 4, \"preemptions\": 3, \"migrations\": 0, "
	"\"disturbed\": false}, \"denied\": {\"ptrace\": 1, \"mount\": 3}, "
	"\"enforced_by\": {\"time\": \"bpf\", \"cpu_time\": \"init\", \"memory\": \"cgroup1\", "
	"\"pids\": \"cgroup2\", \"cpus\": \"affinity\"}, "
	"\"interference\": {\"tasks_ns\": 900000, \"interrupts_ns\": 7000, \"hypervisor_ns\": 4000, "
	"\"siblings_ns\": 0}, \"counters\": {\"cycles\": 800, \"instructions\": 900, "
	"\"cache_misses\": null, \"branch_misses\": 5}, "
	"\"frequency\": {\"governor\": \"performance\", \"turbo\": false}, \"total\": {" ACCOUNT_JSON
	", "
	"\"processes\": [{\"pid\": 2, \"parent\": 1, " LIFE_JSON "], "
	"\"threads\": [{\"pid\": 2, \"tid\": 2, " LIFE_JSON "], \"unlisted_threads\": 0, "
	"\"recording\": {\"events\": 9, \"lost_events\": 1, \"samples\": null, \"lost_samples\": null, "
	"\"note\": null}}";

static char *json_of(const struct stint_report *report)
{
	char *text = NULL;

	assert_int_equal(report_json(report, &text), 0);
	return text;
}

static char *summary_of(const struct stint_report *report, enum summary_detail detail)
{
	struct buffer text = {0};

	summary_format(report, detail, &text);
	buffer_put(&text, "", 1);
	return (char *)text.data;
}

UNIT_TEST(json_has_the_documented_layout)
{
	const struct stint_report report = timed_out();
	AUTO_FREE char *text = json_of(&report);

	assert_string_equal(text, timed_out_json);
}

UNIT_TEST(what_was_not_measured_is_null_and_never_zero)
{
	struct stint_report report;
	AUTO_FREE char *text = NULL;

	report_init(&report);
	text = json_of(&report);
	assert_contains(text, "\"verdict\": \"error\"");
	assert_contains(text, "\"denied\": null");
	assert_null(strpbrk(text, "0-"));
	assert_null(strstr(text, "false"));
}

/* Gives the message as an independent parser reads it back. */
static void expect_message(const char *written, const char *read)
{
	struct stint_report report = timed_out();
	AUTO_FREE char *text = NULL;
	json_t *parsed;

	report.message = (char *)written;
	text = json_of(&report);
	parsed = json_loads(text, 0, NULL);
	assert_non_null(parsed);
	assert_null(strpbrk(text, "\n\r\033\177"));
	assert_string_equal(json_string_value(json_object_get(parsed, "message")), read);
	json_decref(parsed);
}

UNIT_TEST(json_is_valid_for_any_bytes)
{
	for (int byte = 1; byte <= UINT8_MAX; byte++) {
		const char text[] = {(char)byte, '\0'};

		expect_message(text, byte < 0x80 ? text : "\ufffd");
	}
	expect_message("é € \U0001f600 \u2028 \\\"", "é € \U0001f600 \u2028 \\\"");
	expect_message("overlong \xc0\xaf", "overlong \ufffd\ufffd");
	expect_message("surrogate \xed\xa0\x80", "surrogate \ufffd\ufffd\ufffd");
	expect_message("too high \xf4\x90\x80\x80", "too high \ufffd\ufffd\ufffd\ufffd");
	expect_message("cut \xe2\x82", "cut \ufffd\ufffd");
}

static int travel(const struct stint_report *sent, size_t lost, struct stint_report *ret)
{
	AUTO_BUFFER struct buffer packed = {0};

	report_pack(sent, &packed);
	return report_unpack(
		&(struct reader){packed.data, packed.size - MIN(lost, packed.size), false}, ret);
}

UNIT_TEST(a_report_travels_whole)
{
	struct stint_report sent = timed_out(), got;
	AUTO_FREE char *text = NULL;

	assert_int_equal(travel(&sent, 0, &got), 0);
	text = json_of(&got);
	assert_string_equal(text, timed_out_json);
	assert_int_equal(got.exit_status, 124);
	report_release(&got);
	assert_true(got.verdict == STINT_ERROR && !got.command);
}

UNIT_TEST(a_malformed_report_is_refused)
{
	struct stint_report sent = timed_out(), got;
	struct stint_denial endless;

	for (size_t lost = 1; lost < 1500; lost++)
		assert_int_equal(travel(&sent, lost, &got), -EBADMSG);
	sent.verdict = 99;
	assert_int_equal(travel(&sent, 0, &got), -EBADMSG);
	sent = timed_out();
	memset(&endless, 'x', sizeof endless);
	sent.denied = &endless;
	sent.denied_count = 1;
	assert_int_equal(travel(&sent, 0, &got), -EBADMSG);
}

UNIT_TEST(only_members_of_the_enums_have_names)
{
	for (int verdict = STINT_ERROR; verdict <= STINT_CANCELLED; verdict++)
		assert_non_null(report_verdict_name(verdict));
	assert_null(report_verdict_name(-1));
	assert_null(report_enforcer_name(STINT_BY_NOTHING));
	assert_null(report_enforcer_name(99));
}

UNIT_TEST(the_summary_is_one_line)
{
	const struct stint_report report = timed_out();
	AUTO_FREE char *text = summary_of(&report, SUMMARY_LINE);

	assert_string_equal(text,
			    "stint: time: wall time limit of 250 ms reached; wall 250 ms, "
			    "CPU 249.1 ms, peak RSS 1.25 MiB, pinned to CPU 1, lost events 1; "
			    "denied: ptrace, mount x3\n");
}

UNIT_TEST(the_summary_names_what_the_host_could_not_give)
{
	struct stint_report report = timed_out();
	AUTO_FREE char *text = NULL;

	report.placement.exclusive = false;
	report.enforced_by.memory = STINT_BY_NOTHING;
	report.sched.measured = false;
	text = summary_of(&report, SUMMARY_LINE);
	assert_contains(text, "CPU 1, shared, ");
	assert_contains(text,
			"not enforced: memory; not measured: scheduling (see \"stint host\")");
}

UNIT_TEST(text_from_a_box_cannot_steer_a_terminal)
{
	char hostile[] = "\033[2J\r\xc2\x9b\xff é", *command[] = {hostile, NULL};
	struct stint_report report = timed_out();
	AUTO_FREE char *text = NULL;

	report.message = report.hint = hostile;
	report.command = command;
	text = summary_of(&report, SUMMARY_FULL);
	assert_contains(text, "\\x1b[2J\\x0d\\xc2\\x9b\\xff é\n");
	assert_null(strpbrk(text, "\033\r\x9b\xff"));
}

UNIT_TEST(a_quiet_summary_has_only_errors)
{
	struct stint_report report = timed_out();
	AUTO_FREE char *limit = summary_of(&report, SUMMARY_QUIET);
	AUTO_FREE char *error = NULL;

	assert_string_equal(limit, "");
	report.verdict = STINT_ERROR;
	error = summary_of(&report, SUMMARY_QUIET);
	assert_contains(error, report.message);
}

static bool disturbs(struct stint_sched sched, int64_t wall_us)
{
	return sched_disturbed(&sched, wall_us * 1000);
}

UNIT_TEST(disturbed_follows_the_documented_rule)
{
	assert_false(disturbs((struct stint_sched){.tasks_ns = 100000}, 200));
	assert_true(disturbs((struct stint_sched){.tasks_ns = 100001}, 200));
	assert_false(disturbs((struct stint_sched){.tasks_ns = 600000, .hypervisor_ns = 400000},
			      100000));
	assert_true(disturbs((struct stint_sched){.tasks_ns = 600000, .hypervisor_ns = 400001},
			     100000));
	assert_false(disturbs(
		(struct stint_sched){.interrupts_ns = 5000000, .siblings_ns = 5000000}, 100000));
	assert_true(disturbs((struct stint_sched){.interrupts_ns = 5000001}, 100000));
	assert_true(disturbs((struct stint_sched){.siblings_ns = 5000001}, 100000));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(json_has_the_documented_layout),
		cmocka_unit_test(what_was_not_measured_is_null_and_never_zero),
		cmocka_unit_test(json_is_valid_for_any_bytes),
		cmocka_unit_test(a_report_travels_whole),
		cmocka_unit_test(a_malformed_report_is_refused),
		cmocka_unit_test(only_members_of_the_enums_have_names),
		cmocka_unit_test(the_summary_is_one_line),
		cmocka_unit_test(the_summary_names_what_the_host_could_not_give),
		cmocka_unit_test(text_from_a_box_cannot_steer_a_terminal),
		cmocka_unit_test(a_quiet_summary_has_only_errors),
		cmocka_unit_test(disturbed_follows_the_documented_rule),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
