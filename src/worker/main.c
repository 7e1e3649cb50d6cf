/* stint-worker: has no functions but those that its caller loads into it. */
#include <stdio.h>
#include <stint/worker.h>

int main(int argc, char **argv)
{
	stint_worker_main(argc, argv);
	fputs("stint-worker is started by libstint; see stint_invoker_new(3).\n", stderr);
	return 2;
}
