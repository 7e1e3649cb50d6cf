/* stint batch: files of jobs as people write them, and dividing them into shards. */
#include "batch.h"

#define FIRST "{'id': 'first', 'command': ['true'], 'stdout': 'ran'}\n"
#define JOB(more) "{'id': 'a', 'command': ['true'], " more "}\n"

TEST(a_bad_line_is_refused_by_its_number_before_anything_runs)
{
	static const struct {
		const char *text, *message;
	} cases[] = {
		{JOB("'cpu_tiem': 1"), "unknown key \"cpu_tiem\". Did you mean \"cpu_time\"?"},
		{JOB("'cpu-time': 1"), "unknown key \"cpu-time\". Did you mean \"cpu_time\"?"},
		{JOB("'distrust': '.'"), "unknown key \"distrust\""},
		{JOB("'after': ['frist']"),
		 "\"after\": unknown id \"frist\". Did you mean \"first\"?"},
		{JOB("'after': 'a'"), "\"after\" makes a cycle: \"a\" (line 3) -> \"a\""},
		{JOB("'after': 'b'") "{'id': 'c', 'command': ['true'], 'after': 'b'}\n"
				     "{'id': 'b', 'command': ['true'], 'after': ['first', 'a']}\n",
		 "\"after\" makes a cycle: \"a\" (line 3) -> \"b\" (line 5) -> \"a\""},
		{"{'id': 'first', 'command': ['true']}",
		 "duplicate id \"first\": line 1 has it too"},
		{"{'command': ['true']}", "the job has no \"id\""},
		{"{'id': 'a'}", "the job has no \"command\""},
		{"{'id': '', 'command': ['true']}", "\"id\": expected from 1 to 1024 bytes"},
		{"{'id': 'a', 'command': 'ls -l'}", "\"command\": expected an array of words"},
		{"{'id': 'a', 'command': []}", "\"command\": the array is empty"},
		{"{'id': 'a', 'command': ['echo', null]}",
		 "\"command\": expected a string, not null"},
		{JOB("'memory': 256"), "\"memory\": 256 would be bytes. Did you mean 256M"},
		{JOB("'time': 0"), "\"time\": "},
		{JOB("'time': -1.5"), "\"time\": "},
		{JOB("'time': 1e300"), "\"time\": "},
		{JOB("'time': 1e-300"), "\"time\": "},
		{JOB("'time': false"), "\"time\": expected a string, not false"},
		{JOB("'pids': 1.5"), "\"pids\": "},
		{JOB("'net': 'no'"), "\"net\": expected true or false, not a string"},
		{JOB("'collect': 'x'"), "--collect takes files from the copy that --workdir makes"},
		{JOB("'time': 1, 'time': 2"), "column 50: duplicate object key"},
		{JOB("'stdin': 'a\\u0000b'"), "column 52: \\u0000 is not allowed"},
		{JOB("'tags': 'caf\xe9'"), "column 45: unable to decode byte 0xe9"},
		{JOB("'stdout': './ran'"), "\"stdout\": ./ran is also the output of line 1"},
		{JOB("'stderr': 'jobs'"), "\"stderr\": jobs is also the file of jobs"},
		{JOB("'stdout': 'results'"), "\"stdout\": results is also the file of results"},
		{JOB("'workdir': '.', 'collect': 'x/results'"),
		 "\"collect\": ./results is also the file"},
		{"{\n'id': 'a'}", "column 1: string or '}' expected near end of file. Each object"},
		{"[{'id': 'a'}]", "expected a JSON object"},
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		jobs(format(FIRST "\r\n%s", cases[i].text));
		expect_refusal("--results results", format("jobs: line 3: %s", cases[i].message));
		expect_true(!file_exists("ran") && !file_exists("results"));
	}
}

TEST(jobs_may_come_slowly_through_a_pipe_that_does_not_block)
{
	struct run *run;

	jobs(FIRST);
	run = shell(
		"{ sleep 0.2; cat jobs; } | { dd iflag=nonblock count=0 status=none; $STINT batch; }");
	expect_status(run, 0);
	expect_equal(verdicts(run->out), "first:ok ");
}

TEST(bad_options_are_refused)
{
	static const char *const cases[][2] = {
		{"--shard 0/2", "shards count from 1/2 to 2/2"},
		{"--shard 3/2", "shards count from 1/2 to 2/2"},
		{"--shard 1/0", "from 1 to 1000000 shards"},
		{"--shard 2", "expected I/N"},
		{"--resume", "--resume needs --results"},
		{"--results r --resume --overwrite", "contradict"},
		{"--results jobs --overwrite", "jobs is also the file of jobs"},
		{"--results r --export-csv ./r", "./r is also the file of results"},
		{"--results .", "Is a directory"},
		{"-j 0", "--jobs"},
		{"other", "name one file of jobs"},
	};

	jobs(FIRST);
	for (size_t i = 0; i < LENGTH(cases); i++)
		expect_refusal(cases[i][0], cases[i][1]);
	expect_true(!file_exists("ran"));
	expect_contains(file_text("jobs"), "first");
}

TEST(input_past_a_limit_or_in_another_encoding_is_refused)
{
	jobs(FIRST);
	shell_ok("iconv -t UTF-16 jobs >wide; mv wide jobs");
	expect_refusal("", "line 1: this is UTF-16");
	shell_ok("head -c 17M /dev/zero | tr '\\0' ' ' >jobs");
	expect_refusal("", "line 1: longer than the limit of 16 MiB");
	shell_ok("{ printf '{\"tags\": '; head -c 100000 /dev/zero | tr '\\0' [; } >jobs");
	expect_refusal("", "maximum parsing depth");
}

TEST(line_ends_blank_lines_and_a_byte_order_mark_make_no_difference)
{
	FOR_EACH_STRING (end, WORDS("\n", "\r\n", "\r", " \n\n\t\r\n", "\n\xef\xbb\xbf")) {
		jobs(format("\xef\xbb\xbf{'id': 'a', 'command': ['true']}%s"
			    "{'id': 'b', 'command': ['true'], 'after': ['a']}",
			    *end));
		expect_equal(verdicts(batch("")->out), "a:ok b:ok ");
	}
	jobs("\n");
	expect_contains(shell_ok("$STINT batch jobs 2>&1"), "0 jobs");
}

TEST(a_limit_is_a_string_or_a_number)
{
	FOR_EACH_STRING (limit, WORDS("'20ms'", "'0.02'", "0.02", "2e-2")) {
		jobs(format("{'id': 'a', 'command': ['sleep', 9], 'time': %s, 'stack': 1.6e7}",
			    *limit));
		expect_contains(string(result_of(batch("")->out, "a"), "message"),
				"limit of 20 ms");
	}
}

TEST(a_jobs_placement_replaces_the_default)
{
	jobs(format("{'id': 'a', 'command': ['true'], 'cpuset': %d}", last_cpu()));
	expect_equal(field_line(result_of(batch("--cores all")->out, "a"), "placement.cpus"),
		     format("[%d]\n", last_cpu()));
}

static void write_families(void)
{
	jobs("{'id': 'a', 'command': ['true']}\n"
	     "{'id': 'b', 'command': ['true'], 'after': 'f'}\n"
	     "{'id': 'c', 'command': ['true']}\n"
	     "{'id': 'd', 'command': ['true']}\n"
	     "{'id': 'e', 'command': ['true'], 'after': ['a', 'f']}\n"
	     "{'id': 'f', 'command': ['true']}\n"
	     "{'id': 'g', 'command': ['true']}\n");
}

TEST(shards_keep_dependants_together_and_their_results_concatenate)
{
	write_families();
	for (int i = 1; i <= 5; i++)
		expect_status(batch(format("--shard %d/5 --results 'part/{shard}'", i)), 0);
	expect_equal(verdicts(file_text("part/1")), "a:ok b:ok e:ok f:ok ");
	expect_equal(file_text("part/5"), "");
	expect_equal(verdicts(shell_ok("cat part/* | tee all")),
		     "a:ok b:ok c:ok d:ok e:ok f:ok g:ok ");
	expect_contains(batch("--results all --resume --export-csv table")->err,
			"7 from an earlier run");
	expect_equal(shell_ok("grep -c ,ok, table"), "7\n");
	expect_refusal("--shard 1/2 --results part/2 --resume", "belongs to another shard");
}

static struct run *in_slurm(const char *variables)
{
	return shell("unset $(env | grep -o '^SLURM_[A-Z_]*'); %s $STINT batch --shard slurm "
		     "--results 'shard-{shard}' --overwrite jobs",
		     variables);
}

TEST(slurms_variables_choose_the_shard)
{
	static const char *const cases[][3] = {
		{"SLURM_PROCID=1 SLURM_NTASKS=2", "shard-2", "c:ok d:ok g:ok "},
		{"SLURM_PROCID=1 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=3", "shard-2", "c:ok g:ok "},
		{"SLURM_PROCID=0 SLURM_NTASKS=2 ENVIRONMENT=BATCH", "shard-1",
		 "a:ok b:ok c:ok d:ok e:ok f:ok g:ok "},
		{"SLURM_ARRAY_TASK_ID=20 SLURM_ARRAY_TASK_MIN=10 SLURM_ARRAY_TASK_MAX=20 "
		 "SLURM_ARRAY_TASK_COUNT=2 SLURM_PROCID=0 "
		 "SLURM_STEP_NUM_TASKS=2",
		 "shard-3", "d:ok "},
	};

	write_families();
	for (size_t i = 0; i < LENGTH(cases); i++) {
		expect_status(in_slurm(cases[i][0]), 0);
		expect_equal(verdicts(file_text(cases[i][1])), cases[i][2]);
	}
	expect_contains(in_slurm("")->err, "Start it with srun or sbatch");
	expect_contains(in_slurm("SLURM_ARRAY_TASK_ID=2 SLURM_ARRAY_TASK_MIN=1 "
				 "SLURM_ARRAY_TASK_MAX=7 SLURM_ARRAY_TASK_COUNT=3")
				->err,
			"not evenly spaced");
}

int main(void)
{
	return tests_main();
}
