/* Tasks that await boxes and calls. */
#include "task_support.h"

static stint_supervisor *supervisor;
static stint_invoker *invoker;

static int run_script(stint_task *task, void *script)
{
	struct stint_report report = STINT_INIT(stint_report);
	int r = stint_await_run(task, supervisor, SCRIPT(script), SPEC(.rw = WORDS(".")), &report);

	if (noted(task, r) == 0 && report.verdict != STINT_OK)
		r = stint_task_fail(task, -ENOEXEC, "%s", stint_verdict_name(report.verdict));
	stint_report_release(&report);
	return r;
}

#define RUN(script)                                                                                \
	{                                                                                          \
		.function = run_script, .data = (script)                                           \
	}

TEST(awaiting_a_box_yields_the_turn)
{
	const char *told;

	supervisor = supervisor_open();
	shell_ok("mkfifo pipe");
	told = story(NULL, await_steps, STEPS(RUN("cat pipe >got"), RUN("echo met >pipe")));
	expect_contains(told, "; 1 ok; ");
	expect_lacks(told, "task");
	expect_equal(file_text("got"), "met\n");
}

TEST(a_failure_cancels_the_running_boxes)
{
	AUTO_CLOSE int held = -1;

	supervisor = supervisor_open();
	shell_ok("mkfifo ready held");
	held = open("held", O_RDONLY | O_NONBLOCK);
	expect_equal(story(NULL, await_steps,
			   STEPS(RUN("exec 3>held; echo >ready; sleep 600"),
				 RUN("read x <ready; exit 1"))),
		     "1.2 ok; 1.1 ECANCELED; 1 ECANCELED; ENOEXEC: task 1.2: exit");
	/* With a writer left, it would give EAGAIN. */
	expect_between(read(held, &(char){0}, 1), 0, 0);
}

TEST(by_option_a_failure_leaves_other_boxes_running)
{
	supervisor = supervisor_open();
	expect_contains(story(TASKS(.keep_going = true), await_steps,
			      STEPS(RUN("sleep 0.1; echo done >out"), {.function = break_down})),
			"1.1 ok; 1 ok; EDOM");
	expect_equal(file_text("out"), "done\n");
}

TEST(boxes_beyond_the_limit_wait_for_a_place)
{
	const struct step alone = RUN("mkdir busy && sleep 0.02 && rmdir busy");

	supervisor = supervisor_open();
	expect_equal(story(TASKS(.boxes = 1), await_steps, STEPS(alone, alone, alone)),
		     "1.1 ok; 1.2 ok; 1.3 ok; 1 ok; ");
	expect_equal(story(TASKS(.boxes = 1), await_steps,
			   STEPS(RUN("exit 1"), RUN(">late"), RUN(">late"))),
		     "1.1 ok; 1.2 ECANCELED; 1.3 ECANCELED; 1 ECANCELED; ENOEXEC: task 1.1: exit");
	expect_true(!file_exists("late"));
}

static int nap_within_a_limit(stint_task *task, void *unused)
{
	struct stint_report report = STINT_INIT(stint_report);
	const int r =
		stint_await_run(task, supervisor, SCRIPT("mkdir busy && sleep 0.05 && rmdir busy"),
				SPEC(.rw = WORDS("."), .time_ns = 60 * STINT_SEC), &report);

	(void)unused;
	note("%s", stint_verdict_name(report.verdict));
	stint_report_release(&report);
	return r;
}

static void restore_cpus(void *cpus)
{
	sched_setaffinity(0, sizeof(cpu_set_t), cpus);
}

TEST(boxes_with_a_time_limit_do_not_use_it_up_on_a_shared_core)
{
	const struct step nap = {.function = nap_within_a_limit};
	static cpu_set_t all;
	cpu_set_t one = {0};

	assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
	defer(restore_cpus, &all);
	CPU_SET(last_cpu(), &one);
	assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
	supervisor = supervisor_open();
	expect_equal(story(NULL, spawn_steps, STEPS(nap, nap, nap)), "ok; ok; ok; ");
}

static int run_in_turn(stint_task *task, void *script)
{
	struct stint_report report = STINT_INIT(stint_report);
	const int r = stint_run(supervisor, SCRIPT(script), SPEC(.rw = WORDS(".")), &report);

	note("%s %s", stint_task_id(task), stint_verdict_name(report.verdict));
	stint_report_release(&report);
	return r;
}

TEST(a_failure_cancels_a_box_that_keeps_its_turn)
{
	supervisor = supervisor_open();
	shell_ok("mkfifo ready");
	expect_contains(
		story(TASKS(.active = 2), spawn_steps,
		      STEPS({.function = run_in_turn, .data = "echo >ready; exec sleep 600"},
			    RUN("read x <ready; exit 1"))),
		"1.1 cancelled; ENOEXEC: task 1.2: exit");
}

static int run_missing(stint_task *task, void *report)
{
	return stint_await_run(task, supervisor, WORDS("true"), SPEC(.ro = WORDS("/no/such/path")),
			       report);
}

TEST(a_box_that_cannot_start_fails_its_task_with_the_cause)
{
	const char *told;

	supervisor = supervisor_open();
	told = story(NULL, run_missing, report_new());
	expect_contains(told, "ENOENT: task 1: ");
	expect_contains(told, "/no/such/path");
}

static int hang(stint_call *call, void *data)
{
	(void)call, (void)data;
	return pause();
}

static int call_hang(stint_task *task, void *timeout_ns)
{
	const struct stint_invocation invocation =
		STINT_INIT(stint_invocation, .name = "hang", .timeout_ns = *(uint64_t *)timeout_ns);
	struct stint_result result = STINT_INIT(stint_result);
	stint_pending *pending = NULL;
	int r = stint_invoke_start(invoker, &invocation, &pending)
			?: stint_await_call(task, pending, &result);

	if (noted(task, r) == 0)
		note("%s", stint_verdict_name(result.verdict));
	stint_result_release(&result);
	return r;
}

static void free_invoker(void *unused)
{
	(void)unused;
	stint_invoker_free(invoker);
}

TEST(awaiting_a_call_yields_the_turn_and_a_failure_ends_the_call)
{
	const uint64_t never = 0, soon = MS(20);

	expect_success(stint_invoker_new(supervisor_open(), NULL, &invoker));
	defer(free_invoker, NULL);
	expect_equal(
		story(NULL, spawn_steps,
		      STEPS({.function = call_hang, .data = &never}, {.function = break_down})),
		"1.1 ECANCELED; EDOM: task 1.2: it broke");
	expect_equal(story(NULL, spawn_steps,
			   STEPS({.function = call_hang, .data = &soon}, {.function = set_key})),
		     "1.2 ok; 1.1 ok; time; ");
}

TEST(the_example_compiles_each_variant_once_and_measures_all)
{
	const char *source = getenv("STINT_TEST_SOURCE"), *output;

	skip_unless(source, "needs the source tree");
	shell_ok(
		"gcc -std=c11 -Wall -Wextra -Wpedantic -Werror $(ldd $BUILD/lib/libstint.so | grep -q asan && echo -fsanitize=address) "
		"-I$BUILD/include %s/examples/tasks.c -o tasks -L$BUILD/lib -Wl,-rpath,$BUILD/lib -lstint",
		source);
	output = shell_ok("./tasks 2>log | cut -d: -f1 | sort | xargs -d'\\n'");
	expect_equal(output, "-O0 on 1000000 -O0 on 10000000 -O2 on 1000000 -O2 on 10000000\n");
	expect_equal(shell_ok("grep -c 'compiling' log"), "2\n");
}

int main(int argc, char **argv)
{
	stint_register("hang", hang, NULL, NULL);
	stint_worker_main(argc, argv);
	return tests_main();
}
