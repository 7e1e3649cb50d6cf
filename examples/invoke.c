/* Calls three functions in a worker: one that works, one that hangs and one that crashes. */
#include <stdio.h>
#include <stdlib.h>

#include <stint.h>

static int twice(stint_call *call, void *data)
{
	size_t size;
	const int *in = (const int *)stint_call_input(call, &size);

	(void)data;
	if (size != sizeof *in)
		return stint_call_fail(call, "expected one int, got %zu bytes", size);
	*(int *)stint_call_output(call, sizeof *in) = 2 * *in;
	return 0;
}

static int hang(stint_call *call, void *data)
{
	volatile int *never = (volatile int *)stint_call_output(call, sizeof *never);

	(void)data;
	while (*never == 0)
		;
	return 0;
}

static int crash(stint_call *call, void *data)
{
	(void)call, (void)data;
	abort();
}

static int try_one(stint_invoker *invoker, const char *name)
{
	struct stint_result result = STINT_INIT(stint_result);
	int x = 21, r = stint_invoke(invoker, name, &x, sizeof x, STINT_SEC / 2, &result);

	if (r == 0 && result.verdict == STINT_OK)
		printf("%s: %d\n", name, *(const int *)result.data);
	else if (r == 0)
		printf("%s: %s (%s)\n", name, stint_verdict_name(result.verdict), result.message);
	stint_result_release(&result);
	return r;
}

int main(int argc, char **argv)
{
	const char *const names[] = {"twice", "hang", "crash", "twice"};
	stint_supervisor *supervisor = NULL;
	stint_invoker *invoker = NULL;
	int r;

	stint_register("twice", twice, NULL, NULL);
	stint_register("hang", hang, NULL, NULL);
	stint_register("crash", crash, NULL, NULL);
	stint_worker_main(argc, argv); /* returns at once unless this process is a worker */

	r = stint_open(NULL, &supervisor);
	if (r == 0)
		r = stint_invoker_new(supervisor, NULL, &invoker);
	for (size_t i = 0; r == 0 && i < sizeof names / sizeof *names; i++)
		r = try_one(invoker, names[i]);
	if (r < 0)
		fprintf(stderr, "%s\n", stint_last_error());
	stint_invoker_free(invoker);
	stint_close(supervisor);
	return r < 0;
}
