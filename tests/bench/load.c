/* load KIND N: gives a box N of something to deal with. */
#include <err.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/common.h"
#include "trace.h"

static int gate[2];

static void *await_gate(void *unused)
{
	if (read(gate[0], &(char){0}, 1) != 0)
		err(1, "read");
	return unused;
}

/* All live at once, the caller among them. */
static void threads(long count)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 64 * KIB);
	while (--count > 0)
		if (pthread_create(&thread, &attributes, await_gate, NULL) != 0)
			errx(1, "cannot start a thread");
}

static void processes(long count)
{
	while (--count > 0) {
		const pid_t pid = fork();

		if (pid < 0)
			err(1, "fork");
		if (pid == 0) {
			close(gate[1]);
			await_gate(NULL);
			_exit(0);
		}
	}
	close(gate[1]);
	while (wait(NULL) > 0)
		;
}

/* The default policy denies this call, and elsewhere it finds no such process. */
static void calls(long count)
{
	while (count-- > 0)
		ptrace(PTRACE_CONT, 0, NULL, NULL);
}

static void questions(long count)
{
	for (char byte = 0; count > 0; count--)
		if (write(STDOUT_FILENO, &byte, 1) != 1 || read(STDIN_FILENO, &byte, 1) != 1)
			errx(1, "no answer");
}

static void answers(long count)
{
	for (char byte; count > 0; count--)
		if (read(STDIN_FILENO, &byte, 1) != 1 || write(STDOUT_FILENO, &byte, 1) != 1)
			errx(1, "no question");
}

/* It works and sleeps by turns, some 5,000 times a second. */
static void milliseconds(long count)
{
	const int64_t end = read_clock(CLOCK_MONOTONIC) + count * 1000000;

	for (int64_t now; (now = read_clock(CLOCK_MONOTONIC)) < end; usleep(50))
		while (read_clock(CLOCK_MONOTONIC) < now + 100000)
			;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count);
	} kinds[] = {{"threads", threads}, {"processes", processes},
		     {"calls", calls},     {"questions", questions},
		     {"answers", answers}, {"milliseconds", milliseconds}};

	if (pipe(gate) < 0)
		err(1, "pipe");
	for (size_t i = 0; i < LENGTH(kinds) && argc >= 3; i++)
		if (streq(argv[1], kinds[i].name)) {
			kinds[i].run(strtol(argv[2], NULL, 10));
			return 0;
		}
	errx(1, "bad arguments");
}
