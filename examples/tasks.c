/*
 * Measures a program at two levels of optimisation and two sizes. The four tasks ask for the build
 * that they need, and each build is made once. Leaves sum-O0 and sum-O2 in the working directory.
 *
 *     cc tasks.c $(pkg-config --cflags --libs stint) -o tasks && ./tasks
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <stint.h>
#include <stint/task.h>

static const char source[] = "#include <stdlib.h>\n"
			     "int main(int argc, char **argv) {\n"
			     "  unsigned sum = 1;\n"
			     "  for (long i = atol(argv[1]); i > 0; i--) sum += 2 * (sum ^ i);\n"
			     "  return sum == 0;\n"
			     "}\n";

static struct trial {
	const char *level, *size;
} trials[] = {{"-O0", "1000000"}, {"-O0", "10000000"}, {"-O2", "1000000"}, {"-O2", "10000000"}};

static stint_supervisor *supervisor;

static int require_ok(stint_task *task, int r, const struct stint_report *report)
{
	if (r == 0 && report->verdict != STINT_OK)
		return stint_task_fail(task, -ENOEXEC, "%s", report->message);
	return r;
}

/* Its value is the program's path. Awaiting the compiler lets the other build start. */
static int compile(stint_task *task, void *data)
{
	const struct trial *trial = data;
	char path[32];
	const int length = snprintf(path, sizeof path, "./sum%s", trial->level);
	const char *const command[] = {
		"sh", "-c", "echo \"$0\" | cc -xc $1 -o $2 -", source, trial->level, path, NULL};
	const char *const here[] = {".", NULL};
	struct stint_spec spec =
		STINT_INIT(stint_spec, .time_ns = 60 * STINT_SEC, .cores = 1, .rw = here);
	struct stint_report report = STINT_INIT(stint_report);
	int r;

	stint_task_log(task, "compiling %s", path);
	r = require_ok(task, stint_await_run(task, supervisor, command, &spec, &report), &report);
	stint_report_release(&report);
	return r < 0 ? r : stint_task_return(task, path, (size_t)length + 1);
}

static int measure(stint_task *task, void *data)
{
	const struct trial *trial = data;
	struct stint_spec spec = STINT_INIT(stint_spec, .time_ns = 10 * STINT_SEC, .cores = 1);
	struct stint_report report = STINT_INIT(stint_report);
	stint_future *build;
	const void *path;
	int r = stint_task_spawn_once(task, trial->level, compile, data, &build);

	if (r < 0 || (r = stint_await(task, build, &path, NULL)) < 0)
		return r;
	/* stint_run keeps the turn, so no other measurement starts meanwhile. */
	r = stint_run(supervisor, (const char *const[]){path, trial->size, NULL}, &spec, &report);
	r = require_ok(task, r, &report);
	if (r == 0)
		printf("%s on %s: %.2f ms\n", trial->level, trial->size,
		       (double)report.wall_ns / 1e6);
	stint_report_release(&report);
	return r;
}

static int spawn_trials(stint_task *task, void *data)
{
	int r = 0;

	(void)data;
	for (size_t i = 0; r == 0 && i < sizeof trials / sizeof *trials; i++)
		r = stint_task_spawn(task, "measure", measure, &trials[i], NULL);
	return r;
}

static void print_line(const char *line, void *stream)
{
	fprintf(stream, "%s\n", line);
}

int main(void)
{
	struct stint_tasks_options options =
		STINT_INIT(stint_tasks_options, .log = print_line, .log_data = stderr);
	int r = stint_open(NULL, &supervisor);

	if (r == 0)
		r = stint_tasks_run(&options, spawn_trials, NULL);
	if (r < 0)
		fprintf(stderr, "tasks: %s\n", stint_last_error());
	stint_close(supervisor);
	return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
