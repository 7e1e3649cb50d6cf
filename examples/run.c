/*
 * Runs its arguments as a command, for at most a second and in 64 MiB, and prints the report.
 *
 *     cc run.c $(pkg-config --cflags --libs stint) -o run && ./run sleep 5
 */
#include <stdio.h>
#include <stdlib.h>
#include <stint.h>

static int run(stint_supervisor *supervisor, const char *const command[])
{
	struct stint_spec spec =
		STINT_INIT(stint_spec, .time_ns = STINT_SEC, .memory_bytes = 64 << 20);
	struct stint_report report = STINT_INIT(stint_report);
	char *json = NULL;
	int r = stint_run(supervisor, command, &spec, &report);

	if (r == 0)
		r = stint_report_json(&report, &json);
	if (r == 0)
		printf("verdict: %s\n%s\n", stint_verdict_name(report.verdict), json);
	free(json);
	stint_report_release(&report);
	return r;
}

int main(int argc, char **argv)
{
	stint_supervisor *supervisor = NULL;
	int r;

	if (argc < 2) {
		fprintf(stderr, "usage: run COMMAND [ARG]...\n");
		return EXIT_FAILURE;
	}
	r = stint_open(NULL, &supervisor);
	if (r == 0)
		r = run(supervisor, (const char *const *)argv + 1);
	if (r < 0)
		fprintf(stderr, "run: %s\n", stint_last_error());
	stint_close(supervisor);
	return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
