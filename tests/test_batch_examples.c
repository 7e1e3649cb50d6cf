/* The examples of stint batch: grading a class, and a cluster under Debian's Slurm. */
#include "batch.h"

static const char *source(const char *path)
{
	const char *tree = getenv("STINT_TEST_SOURCE");

	skip_unless(tree, "needs the source tree");
	return format("%s/%s", tree, path);
}

TEST(a_class_is_graded)
{
	const char *grade = source("examples/class/grade");

	need_program("/usr/bin/python3");
	need_cgroup("memory");
	need_cgroup("pids");
	expect_status(shell("%s marks -j4 -t %s", grade, slow_option(4000)), 1);
	expect_equal(shell_ok("grep -v ,compile,ok, marks/grades.csv | cut -d, -f2-4 | "
			      "sed -E '/^(dev|finn)/s/cpu-time/time/'"),
		     "student,test,verdict\n"
		     "ada,large,ok\nada,small,ok\n"
		     "ben,large,ok\nben,small,ok\n"
		     "cleo,large,wrong\ncleo,small,ok\n"
		     "dev,large,time\ndev,small,ok\n"
		     "eve,large,time\neve,small,time\n"
		     "finn,large,time\nfinn,small,time\n"
		     "gus,large,wrong\ngus,small,wrong\n"
		     "hana,compile,exit\nhana,large,skipped\nhana,small,skipped\n");
	expect_contains(
		string(result_of(file_text("marks/results.jsonl"), "hana/compile"), "stdout"),
		"SyntaxError");

	/* The search does work, where there is something to find. */
	shell_ok("grep gus/ marks/jobs.jsonl >jobs; cp -r %s copies",
		 source("examples/class/tests"));
	expect_equal(verdicts(batch("--ro copies")->out),
		     "gus/compile:ok gus/large:ok gus/small:ok ");
}

static const char *node_of(const char *results, const char *id)
{
	return string(result_of(results, id), "stdout");
}

TEST(two_nodes_of_slurm_share_a_file_of_jobs)
{
	static const char all[] = "a:ok b:ok c:ok d:ok e:exit f:skipped ";
	const char *cluster = source("tests/slurm/cluster"), *results;

	need_program("/usr/sbin/slurmctld");
	need_program("/usr/sbin/slurmd");
	skip_unless(geteuid() == 0, "needs root");
	jobs("{'id': 'a', 'command': ['printenv', 'SLURMD_NODENAME']}\n"
	     "{'id': 'b', 'command': ['printenv', 'SLURMD_NODENAME']}\n"
	     "{'id': 'c', 'command': ['printenv', 'SLURMD_NODENAME'], 'after': 'b'}\n"
	     "{'id': 'd', 'command': ['printenv', 'SLURMD_NODENAME'], 'after': 'a'}\n"
	     "{'id': 'e', 'command': ['false']}\n"
	     "{'id': 'f', 'command': ['true'], 'after': 'e'}\n");
	file_write("submit",
		   format("set -e\n"
			  "sbatch %s jobs -e SLURMD_NODENAME\n"
			  "run=\"$STINT batch --shard slurm -e SLURMD_NODENAME jobs --results\"\n"
			  "sbatch --array 3,5 --wrap \"$run array/{shard}\"\n"
			  "sbatch --nodes 2 --wrap \"$run without-srun\"\n",
			  source("examples/batch.sbatch")));
	shell_ok("%s sh submit && tail slurm-*.out", cluster);

	results = file_text("jobs.results.jsonl");
	expect_equal(verdicts(results), all);
	expect_equal(node_of(results, "a"), "one\n");
	expect_equal(node_of(results, "d"), "one\n");
	expect_equal(node_of(results, "b"), "two\n");
	expect_equal(node_of(results, "c"), "two\n");
	expect_equal(verdicts(file_text("array/2")), "b:ok c:ok ");
	expect_equal(verdicts(shell_ok("cat array/*")), all);
	expect_equal(verdicts(file_text("without-srun")), all);
}

int main(void)
{
	return tests_main();
}
