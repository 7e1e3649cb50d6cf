/* stint batch: running jobs, and what it says about them. */
#include "batch.h"

#define TWO_NAPS(more)                                                                             \
	"{'id': 'a', 'command': ['sleep', '0.1']" more "}\n"                                       \
	"{'id': 'b', 'command': ['sleep', '0.1']" more "}\n"

static bool overlap(const char *results, const char *one, const char *other)
{
	const struct run *a = result_of(results, one), *b = result_of(results, other);

	return number(a, "started_ns") < number(b, "started_ns") + number(b, "wall_ns") &&
	       number(b, "started_ns") < number(a, "started_ns") + number(a, "wall_ns");
}

/* Each ends only when all have started. */
static void write_meeting(int count)
{
	const char *text = "";

	shell_ok("rm -rf room; mkdir room");
	for (int i = 0; i < count; i++)
		text = format(
			"%s{'id': %d, 'rw': 'room', 'time': '%s', 'command': ['sh', '-c', "
			"'touch room/%d; until [ $(ls room | wc -l) = %d ]; do sleep 0.01; done']}\n",
			text, i, slow_option(10000), i, count);
	jobs(text);
}

TEST(each_job_gets_a_result_with_its_id_and_tags)
{
	const struct run *run;

	jobs("{'id': 'a', 'command': ['echo', 'hi'], 'tags': {'who': 'Zoë', 'n': [0.1, 2]}}\n"
	     "{'id': 7, 'command': ['sh', '-c', 'echo oops >&2; exit 3']}\n"
	     "{'id': 'lost', 'command': ['no-such-program']}\n"
	     "{'id': 'unread', 'command': ['cat'], 'stdin': 'no-such-file'}\n");
	run = batch("");
	expect_status(run, 1);
	expect_equal(verdicts(run->out), "7:exit a:ok lost:error unread:error ");
	expect_contains(run->out,
			"{\"id\": \"a\", \"tags\": {\"who\": \"Zoë\", \"n\": [0.1, 2]}, ");
	expect_equal(string(result_of(run->out, "a"), "stdout"), "hi\n");
	expect_equal(string(result_of(run->out, "7"), "stderr"), "oops\n");
	expect_true(number(result_of(run->out, "7"), "id") == 7);
	expect_contains(string(result_of(run->out, "unread"), "message"), "no-such-file");
	expect_contains(run->err, "4 jobs in");
	expect_contains(run->err, "exit             1  7: exited with status 3\n");
}

TEST(jobs_come_from_standard_input_and_get_none_of_it)
{
	jobs("{'id': 'a', 'command': ['wc', '-c']}\n");
	FOR_EACH_STRING (line, WORDS("cat jobs | $STINT batch -q", "$STINT batch - -q <jobs",
				     "echo unread | $STINT batch jobs --quiet")) {
		const struct run *run = shell("%s", *line);

		expect_status(run, 0);
		expect_equal(string(result_of(run->out, "a"), "stdout"), "0\n");
		expect_equal(run->err, "");
	}
}

TEST(options_are_defaults_and_lists_add_up)
{
	const struct run *run;

	jobs("{'id': 'plain', 'command': ['sleep', '0.2'], 'time': null}\n"
	     "{'id': 'own', 'command': ['sleep', '0.2'], 'time': 600}\n"
	     "{'id': 'env', 'command': ['sh', '-c', 'echo $A$B$C'], 'time': '10m',"
	     " 'env': {'B': 'b', 'C': 3}}\n");
	run = batch("-t 50ms -e A=a -e B=default");
	expect_equal(verdicts(run->out), "env:ok own:ok plain:time ");
	expect_equal(string(result_of(run->out, "env"), "stdout"), "ab3\n");
}

TEST(the_working_directory_is_shown_only_on_request)
{
	file_write("answer", "42\n");
	jobs("{'id': 'blind', 'command': ['cat', 'answer']}\n"
	     "{'id': 'shown', 'command': ['cat', 'answer'], 'ro': ['.']}\n");
	expect_equal(verdicts(batch("")->out), "blind:exit shown:ok ");
}

TEST(a_job_waits_for_those_it_comes_after)
{
	jobs("{'id': 'sum', 'command': ['cat', 'out/a', 'out/deep/b'], 'ro': 'out', 'after': ['a', 'b']}\n"
	     "{'id': 'a', 'command': ['sh', '-c', 'sleep 0.1; echo a'], 'stdout': 'out/a'}\n"
	     "{'id': 'b', 'command': ['sh', '-c', 'echo b >&2'], 'stderr': 'out/deep/b'}\n");
	expect_equal(string(result_of(batch("-j3")->out, "sum"), "stdout"), "a\nb\n");
}

TEST(a_failure_skips_all_that_depends_on_it_and_nothing_else)
{
	const struct run *run;

	jobs("{'id': 'bad', 'command': ['false']}\n"
	     "{'id': 'good', 'command': ['true']}\n"
	     "{'id': 'child', 'command': ['true'], 'after': ['good', 'bad', 'bad']}\n"
	     "{'id': 'grandchild', 'command': ['true'], 'after': ['child', 'bad']}\n"
	     "{'id': 'other', 'command': ['true'], 'after': 'good'}\n");
	run = batch("");
	expect_equal(verdicts(run->out),
		     "bad:exit child:skipped good:ok grandchild:skipped other:ok ");
	expect_contains(string(result_of(run->out, "child"), "message"), "\"bad\"");
	expect_true(is_null(result_of(run->out, "child"), "wall_ns"));
}

TEST(a_long_chain_is_skipped_without_recursion)
{
	const int count = rounds(20000);

	shell_ok("awk 'BEGIN { print \"{\\\"id\\\": 0, \\\"command\\\": [\\\"false\\\"]}\"; "
		 "for (i = 1; i <= %d; i++) printf \"{\\\"id\\\": %%d, \\\"after\\\": %%d, "
		 "\\\"command\\\": [\\\"true\\\"]}\\n\", i, i - 1 }' >jobs",
		 count);
	expect_contains(shell("ulimit -s 512; $STINT batch jobs >/dev/null")->err,
			format("skipped   %8d", count));
}

TEST(fail_fast_cancels_what_runs_and_starts_no_more)
{
	const struct run *run;

	jobs("{'id': 'long', 'command': ['sleep', '600']}\n"
	     "{'id': 'bad', 'command': ['false']}\n"
	     "{'id': 'child', 'command': ['true'], 'after': 'bad'}\n"
	     "{'id': 'later', 'command': ['true']}\n");
	run = batch("-j2 --fail-fast");
	expect_status(run, 1);
	expect_equal(verdicts(run->out), "bad:exit child:skipped long:cancelled ");
	expect_contains(run->err, "not run          1\n");
}

TEST(it_fills_the_cores_and_gives_each_job_its_own)
{
	const struct run *run;

	need_cores(2);
	write_meeting(2);
	run = batch("");
	expect_status(run, 0);
	expect_true(boolean(result_of(run->out, "0"), "placement.exclusive"));
	expect_true(boolean(result_of(run->out, "1"), "placement.exclusive"));
}

TEST(it_leaves_alone_a_core_that_another_box_has)
{
	struct run *holder;
	const char *results;

	need_cores(2);
	holder = box_start("--cpuset %d -- sh -c 'echo up; exec sleep 600'", last_cpu());
	await_output(holder, "up");
	jobs(TWO_NAPS(""));
	results = batch("")->out;
	expect_equal(verdicts(results), "a:ok b:ok ");
	expect_true(boolean(terminate(holder), "placement.exclusive"));
}

TEST(it_goes_on_when_other_boxes_have_every_core)
{
	struct run *holder = box_start("--cores all -- sh -c 'echo up; exec sleep 600'");
	const char *results;

	await_output(holder, "up");
	jobs(TWO_NAPS(""));
	results = batch("")->out;
	terminate(holder);
	expect_equal(verdicts(results), "a:ok b:ok ");
	expect_true(!overlap(results, "a", "b"));
}

TEST(a_job_on_every_core_has_them_to_itself)
{
	const char *results;

	jobs("{'id': 'all', 'command': ['sleep', '0.1'], 'cores': 'all'}\n" TWO_NAPS(""));
	results = batch("")->out;
	expect_true(boolean(result_of(results, "all"), "placement.exclusive"));
	expect_equal(verdicts(results), "a:ok all:ok b:ok ");
}

TEST(j_sets_how_many_run_at_a_time)
{
	write_meeting(3);
	expect_status(shell("taskset -c %d $STINT batch -j3 jobs", last_cpu()), 0);
	jobs(TWO_NAPS(""));
	expect_true(!overlap(batch("-j1")->out, "a", "b"));
}

TEST(jobs_whose_memory_does_not_fit_together_run_one_by_one)
{
	const char *results;

	need_cgroup("memory");
	jobs(TWO_NAPS(", 'memory': '100T'"));
	results = batch("-j2")->out;
	expect_equal(verdicts(results), "a:ok b:ok ");
	expect_true(!overlap(results, "a", "b"));
}

TEST(the_default_memory_is_divided_among_the_parallel_jobs)
{
	static const char measure[] = "'command': ['stat', '-fc', '%b', '/tmp']}\n";
	int64_t pages[2];

	jobs(format("{'id': 'a', %s{'id': 'b', %s", measure, measure));
	for (int i = 0; i < 2; i++)
		pages[i] =
			strtoll(string(result_of(batch(format("-j%d", i + 1))->out, "a"), "stdout"),
				NULL, 10);
	expect_at_least(pages[1], 1);
	expect_between(pages[0], 2 * pages[1] - 2, 2 * pages[1] + 2);
}

TEST(an_excerpt_has_the_start_and_the_end_of_any_bytes)
{
	const struct run *run, *result;

	jobs("{'id': 'long', 'command': ['seq', '100000']}\n"
	     "{'id': 'raw', 'command': ['printf', 'a\\\\000\\\\377\\\\033b']}\n"
	     "{'id': 'file', 'command': ['echo'], 'stdout': 'file'}\n");
	run = batch("");
	result = result_of(run->out, "long");
	expect_true(after_prefix(string(result, "stdout"), "1\n2\n3\n"));
	expect_contains(string(result, "stdout"), "\n[586847 bytes left out]\n");
	expect_contains(string(result, "stdout"), "\n99999\n100000\n");
	expect_true(number(result, "stdout_bytes") == 588895);
	expect_equal(string(result_of(run->out, "raw"), "stdout"), "a\ufffd\ufffd\033b");
	expect_lacks(run->out, "\033");
	expect_true(is_null(result_of(run->out, "file"), "stdout"));
}

TEST(a_slow_reader_of_the_results_holds_up_no_running_job)
{
	shell_ok("mkdir room");
	jobs(format(
		"{'id': 'wide', 'command': ['true'], 'tags': '%0200000d'}\n"
		"{'id': 'loud', 'rw': 'room', 'time': '%s', 'command': ['sh', '-c',"
		" 'until [ -e room/stuck ]; do sleep 0.01; done; seq 100000; touch room/done']}\n",
		0, slow_option(10000)));
	shell_ok("$STINT batch -j2 jobs | { dd bs=1 count=1; touch room/stuck; timeout %s sh -c "
		 "'until [ -e room/done ]; do sleep 0.01; done'; cat; } >results",
		 format("%d", (int)(slow_ms(15000) / MS(1000))));
	expect_equal(verdicts(file_text("results")), "loud:ok wide:ok ");
}

TEST(results_that_cannot_be_written_end_the_batch)
{
	jobs("{'id': 'long', 'command': ['sleep', '600']}\n{'id': 'a', 'command': ['true']}\n");
	expect_contains(shell("$STINT batch -j2 jobs >/dev/full; echo $?")->out, "125");
}

TEST(the_csv_has_a_column_for_each_tag_and_no_formula)
{
	jobs("{'id': '=1+1', 'command': ['true'], 'tags': {'who': 'a,\\'b\\'', 'mark': -1.5}}\n"
	     "{'id': 'b', 'command': ['false'], 'tags': {'verdict': '@x', 'who': 'two\\nlines'}}\n"
	     "{'id': 'c', 'command': ['true'], 'tags': ['x'], 'after': 'b'}\n"
	     "{'id': 'd', 'command': ['true']}\n");
	expect_status(batch("-j1 --fail-fast --export-csv new/table.csv"), 1);
	expect_equal(
		shell_ok("sed -E 's/,[0-9]+,[0-9]*,[0-9]*,exited/,N,N,N,exited/' new/table.csv"),
		"id,who,mark,tags.verdict,tags,verdict,exit_code,signal,wall_ns,cpu_ns,peak_rss_bytes,message\n"
		"'=1+1,\"a,\"\"b\"\"\",-1.5,,,ok,0,,N,N,N,exited with status 0\n"
		"b,\"two\nlines\",,'@x,,exit,1,,N,N,N,exited with status 1\n"
		"c,,,,\"[\"\"x\"\"]\",skipped,,,,,,\"it comes after \"\"b\"\", which ended: exit\"\n"
		"d,,,,,,,,,,,\n");
}

TEST(a_terminal_gets_a_progress_bar_and_no_control_from_a_job)
{
	const struct terminal terminal = terminal_open();
	char screen[4096] = "";

	jobs("{'id': '\\u001b[2J', 'command': ['false'], 'tags': '\\u009b2J'}\n");
	shell("TERM=xterm $STINT batch jobs >%s 2>&1", terminal.path);
	for (size_t size = 0; !strstr(screen, "exited with status 1\r");) {
		const ssize_t got = read(terminal.master, screen + size, sizeof screen - 1 - size);

		expect_at_least(got, 1);
		size += (size_t)got;
	}
	expect_contains(screen, "] 0/1  1 running, 0 not ok\033[K\r\033[K{\"id\"");
	expect_lacks(screen, "\033[2J");
	expect_lacks(screen, "\xc2\x9b");
}

int main(void)
{
	return tests_main();
}
