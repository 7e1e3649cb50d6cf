/* stint batch: no result is lost, repeated or forged. */
#include "batch.h"

#define RESUME "--results results --resume"

/* A job that notes each time it runs in room/ID, and then goes on as given. */
static const char *noting(const char *id, const char *then, const char *more)
{
	return format(
		"{'id': '%s', 'rw': 'room', 'command': ['sh', '-c', 'echo >>room/%s; %s']%s}\n", id,
		id, then, more);
}

static const char *times_run(void)
{
	return shell_ok("cd room; grep -c '' [a-z] | tr '\\n' ' '");
}

/* Gives a batch in which a and b have ended, c waits for room/GO, and d and e have yet to start. */
static struct run *start_until_stuck(void)
{
	struct run *run;

	shell_ok("mkdir room");
	jobs(format("%s%s%s%s%s", noting("a", "true", ""), noting("b", "false", ""),
		    noting("c", "[ -e room/GO ] || exec sleep 600", ", 'after': 'a'"),
		    noting("d", "true", ", 'after': ['a', 'c']"), noting("e", "true", "")));
	run = shell_start("exec $STINT batch -j1 " RESUME " jobs");
	WAIT_UNTIL(file_exists("room/c") && file_size("room/c") > 0);
	return run;
}

static void expect_resumption(void)
{
	const struct run *run;

	file_write("room/GO", "");
	run = batch(RESUME " --export-csv table");
	expect_status(run, 1);
	expect_contains(run->err, "2 from an earlier run");
	expect_equal(verdicts(file_text("results")), "a:ok b:exit c:ok d:ok e:ok ");
	expect_equal(times_run(), "a:1 b:1 c:2 d:1 e:1 ");
	expect_equal(shell_ok("cut -d, -f2 table | xargs"), "verdict ok exit ok ok ok\n");
}

TEST(resuming_after_sigkill_loses_nothing_and_repeats_no_finished_job)
{
	struct run *run = start_until_stuck();

	expect_equal(verdicts(file_text("results")), "a:ok b:exit ");
	signal_descendant(run->pid, SIGKILL);
	finish(run);
	expect_no_processes();
	expect_resumption();
}

TEST(a_signal_cancels_the_running_jobs_and_resuming_runs_them_again)
{
	const struct run *run = terminate(start_until_stuck());

	expect_true(run->signal == SIGTERM);
	expect_contains(run->err, "not run          2\n");
	expect_equal(verdicts(file_text("results")), "a:ok b:exit c:cancelled ");
	expect_resumption();
}

TEST(a_supervisor_that_dies_leaves_no_false_result)
{
	struct run *run = start_until_stuck();

	signal_descendant(child_of(run->pid, 0), SIGKILL);
	expect_status(finish(run), 125);
	expect_contains(run->err, "supervisor");
	expect_no_processes();
	expect_resumption();
}

TEST(resuming_works_with_the_longest_name_of_a_file)
{
	const char *name = format("%0*d", NAME_MAX, 0);

	jobs("{'id': 'a', 'command': ['true']}\n");
	file_write(name, "{\"id\": \"a");
	expect_status(batch(format("--resume --results %s", name)), 0);
	expect_equal(verdicts(file_text(name)), "a:ok ");
}

TEST(two_batches_never_share_a_file_of_results)
{
	struct run *run = start_until_stuck();

	expect_refusal(RESUME, "another batch is writing to it");
	expect_refusal("--results results --overwrite", "another batch is writing to it");
	terminate(run);
	expect_resumption();
}

TEST(resuming_works_wherever_the_file_was_cut_off)
{
	const char *whole;
	size_t first;

	jobs("{'id': 'a', 'command': ['false']}\n{'id': 'b', 'command': ['true'], 'after': 'a'}\n"
	     "{'id': 'c', 'command': ['true']}\n");
	whole = batch("-j1")->out;
	first = strcspn(whole, "\n");
	for (const size_t *size = (const size_t[]){1, 9, first - 1, first, first + 1, first + 4,
						   strlen(whole) - 1, strlen(whole), 0};
	     *size; size++) {
		file_write("results", format("%.*s", (int)*size, whole));
		expect_status(batch(RESUME), 1);
		expect_equal(verdicts(file_text("results")), "a:exit b:skipped c:ok ");
		expect_true((strncmp(file_text("results"), whole, first) == 0) == (*size >= first));
	}
	expect_equal(file_text("results"), whole);
}

TEST(a_file_that_exists_is_never_overwritten_silently)
{
	jobs("{'id': 'a', 'command': ['true']}\n");
	FOR_EACH_STRING (text,
			 WORDS("my notes", "{\"id\": \"a\", \"command\": [\"true\"]}\n",
			       "{\"id\": \"a\", \"verd\n{\"id\": \"b\", \"verdict\": \"ok\"}\n")) {
		file_write("results", *text);
		file_write("table", "old");
		expect_refusal("--results results --export-csv table",
			       "results: it exists. Add --resume");
		expect_refusal(RESUME " --export-csv table", "results: line 1: ");
		expect_equal(file_text("results"), *text);
		expect_equal(file_text("table"), "old");
	}
	expect_status(batch("--results results --overwrite"), 0);
	expect_equal(verdicts(file_text("results")), "a:ok ");
}

TEST(the_result_of_another_command_is_not_taken_over)
{
	jobs("{'id': 'a', 'command': ['true']}\n");
	expect_status(batch(RESUME), 0);
	jobs("{'id': 'a', 'command': ['false']}\n");
	expect_refusal(RESUME, "\"a\" had another command");
}

TEST(results_from_other_options_stand_with_a_warning)
{
	jobs("{'id': 'a', 'command': ['true']}\n{'id': 'b', 'command': ['true'], 'time': 60}\n");
	expect_status(batch(RESUME " -t 1m"), 0);
	/* Neither the spelling nor what the batch itself adds is a change. */
	expect_equal(batch(RESUME " -q -t 60s -j1 --export-csv table")->err, "");
	expect_contains(batch(RESUME " -q -t 2m")->err,
			"warning: 1 of the earlier results, such as that of \"a\"");
	FOR_EACH_STRING (option, WORDS("-e A=1", "--expect jobs", "--net"))
		expect_contains(batch(format(RESUME " -t 1m %s", *option))->err, "warning: 2 of");
	expect_equal(verdicts(file_text("results")), "a:ok b:ok ");
}

TEST(a_job_that_is_repeated_gives_those_it_held_up_their_turn)
{
	jobs("{'id': 'a', 'ro': '.', 'command': ['test', '-e', 'mended']}\n"
	     "{'id': 'b', 'command': ['true'], 'after': 'a'}\n"
	     "{'id': 'c', 'command': ['true'], 'after': 'b'}\n");
	expect_status(batch(RESUME), 1);
	expect_contains(batch(RESUME)->err, "3 from an earlier run");
	shell_ok("touch mended; sed -i 1d results");
	expect_status(batch(RESUME), 0);
	expect_equal(verdicts(file_text("results")), "a:ok b:ok c:ok ");
}

TEST(no_output_takes_the_place_of_another_or_of_an_input)
{
	static const char step[] =
		"'workdir': 'w', 'collect': 'f:w/', 'command': ['sh', '-c', 'echo >>f']";

	shell_ok("mkdir w");
	jobs(format("{'id': 'a', %s}\n{'id': 'b', %s}\n", step, step));
	expect_refusal("", "line 2: \"collect\": w/f is also the output of line 1");
	jobs(format("{'id': 'a', %s}\n{'id': 'b', 'after': 'a', %s}\n", step, step));
	expect_status(batch(""), 0);
	expect_equal(file_text("w/f"), "\n\n");
	FOR_EACH_STRING (option, WORDS("--trace t.json", "--profile p.svg"))
		expect_refusal(*option, "is also the output of line 1");

	file_write("data", "precious");
	expect_refusal("--stdin data --export-csv data", "data is also the CSV file");
	expect_refusal("--expect data --results data --overwrite",
		       "data is also the file of results");
	expect_equal(file_text("data"), "precious");
}

TEST(a_job_cannot_forge_a_result_through_its_output)
{
	jobs("{'id': 'a', 'command': ['printf', '\\'}\\\\n{\\'id\\': \\'b\\', \\'verdict\\': \\'ok\\'}\\\\n']}\n");
	expect_equal(verdicts(batch("")->out), "a:ok ");
	FOR_EACH_STRING (option, WORDS("--stdout -", "--stderr /dev/stdout"))
		expect_contains(shell("$STINT batch %s jobs | cat", *option)->err,
				"is also the file of results");
}

TEST(a_job_cannot_read_or_change_the_batchs_files)
{
	const char *text;

	jobs("{'id': 'a', 'command': ['echo', 'secret']}\n"
	     "{'id': 'b', 'after': 'a', 'command': ['sh', '-c', 'for f in results jobs table; do "
	     "cat $f; echo junk >>$f; mv $f moved; rm -f $f; done; echo made >own']}\n");
	text = file_text("jobs");
	FOR_EACH_STRING (option, WORDS("--results results --overwrite", ">results")) {
		expect_status(batch(format("--rw . --export-csv table %s", *option)), 0);
		expect_equal(verdicts(file_text("results")), "a:ok b:ok ");
		expect_equal(string(result_of(file_text("results"), "b"), "stdout"), "");
		expect_equal(file_text("jobs"), text);
		expect_lacks(file_text("table"), "junk");
		expect_equal(file_text("own"), "made\n");
	}
}

TEST(a_job_that_swaps_the_folder_of_the_results_is_found_out)
{
	const struct run *run;

	jobs("{'id': 'a', 'rw': '.', 'command': ['sh', '-c', 'mv out aside; mkdir out; : >out/results']}\n");
	run = batch("--results out/results");
	expect_status(run, 125);
	expect_contains(run->err, "aside/results. Do not trust");
	expect_equal(verdicts(file_text("aside/results")), "a:ok ");
}

TEST(a_link_that_one_job_leaves_misleads_no_other)
{
	static const char *const uses[] = {
		"'stdout': 'room/link/key'",
		"'stderr': 'room/link/new/file'",
		"'stdin': 'room/link/key'",
		"'stdin': 'door/link/key'",
		"'expect': 'room/link/key'",
		"'ro': 'room/link:/peek'",
		"'rw': 'room/link'",
		"'workdir': 'room/link'",
		"'workdir': 'room', 'collect': 'x:room/link/new/'",
	};
	const char *text =
		"{'id': 'plant', 'rw': 'room', 'command': ['sh', '-c', "
		"'ln -s ../vault room/link; mkfifo room/fifo']}\n"
		"{'id': 'fifo', 'after': 'plant', 'command': ['true'], 'stdin': 'room/fifo'}\n"
		"{'id': 'program', 'after': 'plant', 'command': ['room/link/tool']}\n";
	const struct run *run;

	shell_ok(
		"mkdir room vault; ln -s room door; echo secret >vault/key; cp /bin/true vault/tool");
	for (size_t i = 0; i < LENGTH(uses); i++)
		text = format("%s{'id': %zu, 'after': 'plant', 'command': ['true'], %s}\n", text, i,
			      uses[i]);
	jobs(text);
	run = batch("");
	for (size_t i = 0; i < LENGTH(uses); i++)
		expect_contains(string(result_of(run->out, format("%zu", i)), "message"),
				"is a link");
	expect_contains(string(result_of(run->out, "program"), "message"), "is a link");
	expect_contains(string(result_of(run->out, "fifo"), "message"), "is a special file");
	expect_equal(shell_ok("ls vault; cat vault/key"), "key\ntool\nsecret\n");
	expect_refusal("--results room/link/results", "is a link");
}

TEST(a_job_that_could_not_begin_is_tried_again)
{
	jobs("{'id': 'a', 'ro': 'later', 'command': ['true']}\n{'id': 'b', 'after': 'a', 'command': ['true']}\n");
	expect_status(batch(RESUME), 1);
	expect_equal(verdicts(file_text("results")), "a:error b:skipped ");
	shell_ok("mkdir later");
	expect_status(batch(RESUME), 0);
	expect_equal(verdicts(file_text("results")), "a:ok b:ok ");
}

TEST(a_negative_number_keeps_its_digits_in_the_csv)
{
	jobs("{'id': -8123456789012345678, 'command': ['true'], 'tags': {'a': -1.5, 'b': '-1+1'}}");
	expect_status(batch("--export-csv table"), 0);
	expect_contains(file_text("table"), "\n-8123456789012345678,-1.5,'-1+1,ok,");
}

TEST(a_result_may_be_longer_than_a_job_line_may)
{
	jobs("{'id': 'a', 'command': ['false']}");
	shell_ok("printf '{\"id\": \"a\", %%17000000s \"verdict\": \"ok\"}\\n' '' >results");
	expect_status(batch("--resume --results results"), 0);
}

int main(void)
{
	return tests_main();
}
