/*
 * The program that the benchmark stops and measures.
 *   spinner FILE wall|sleep
 *   spinner FILE compute|ping-pong             leaves the time of one unit of work in last_ns
 *   spinner FILE threads|processes COUNT NS    each worker uses NS of CPU time
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/common.h"
#include "trace.h"

static struct trace *trace;
static int64_t work_ns;

static void work(_Atomic int64_t *record, int64_t before_ns)
{
	for (int64_t used = 0; used < work_ns;) {
		used = read_clock(CLOCK_THREAD_CPUTIME_ID) - before_ns;
		atomic_store_explicit(record, used, memory_order_relaxed);
	}
}

static void *worker(void *record)
{
	work(record, 0);
	return NULL;
}

static void work_in_threads(long count)
{
	pthread_t threads[WORKERS_MAX];

	for (long i = 1; i < count; i++)
		if (pthread_create(&threads[i], NULL, worker, (void *)&trace->workers[i].cpu_ns))
			errx(1, "cannot start a thread");
	work(&trace->workers[0].cpu_ns, trace->cpu_before_ns);
	for (long i = 1; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void work_in_processes(long count)
{
	for (long i = 1; i < count; i++) {
		pid_t pid = fork();

		if (pid < 0)
			err(1, "fork");
		if (pid == 0) {
			work(&trace->workers[i].cpu_ns, 0);
			_exit(0);
		}
	}
	work(&trace->workers[0].cpu_ns, trace->cpu_before_ns);
	for (long i = 1; i < count; i++)
		wait(NULL);
}

/* Long enough to hold a timer tick. */
static void compute(void)
{
	uint64_t state = 1;

	for (int i = 0; i < 5000000; i++) {
		state = state * 6364136223846793005 + 1;
		__asm__ volatile("" : "+r"(state));
	}
}

/* Few enough that a batch can have the CPU to itself on a busy machine. */
#define TRIPS 50

static int there[2], back[2];

static void ping_pong(void)
{
	char byte = 0;

	for (int i = 0; i < TRIPS; i++)
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			err(1, "pipe");
}

static void start_echo(void)
{
	char byte;

	if (pipe(there) < 0 || pipe(back) < 0)
		err(1, "pipe");
	if (fork() == 0) {
		/* Or outside a box it would outlive its parent. */
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			;
		_exit(0);
	}
}

/* Leaves the time of a unit in the quickest batch. */
static int time_batches(void (*batch)(void), int count, int units)
{
	trace->last_ns = INT64_MAX;
	for (int i = 0; i < count; i++) {
		int64_t start = read_clock(CLOCK_MONOTONIC);

		batch();
		trace->last_ns = MIN(trace->last_ns, (read_clock(CLOCK_MONOTONIC) - start) / units);
	}
	return 0;
}

int main(int argc, char **argv)
{
	int64_t first_ns = read_clock(CLOCK_MONOTONIC);
	int64_t before_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
	struct rusage children;
	long count;

	if (argc < 3)
		errx(1, "too few arguments");
	trace = mmap(NULL, sizeof *trace, PROT_READ | PROT_WRITE, MAP_SHARED,
		     open(argv[1], O_RDWR | O_CLOEXEC), 0);
	if (trace == MAP_FAILED)
		err(1, "cannot map %s", argv[1]);
	trace->cpu_before_ns = before_ns;
	trace->first_ns = first_ns;
	if (streq(argv[2], "sleep"))
		return pause();
	if (streq(argv[2], "compute"))
		return time_batches(compute, 20, 1);
	if (streq(argv[2], "ping-pong")) {
		start_echo();
		return time_batches(ping_pong, 400, TRIPS);
	}
	if (streq(argv[2], "wall"))
		for (;;)
			atomic_store_explicit(&trace->last_ns, read_clock(CLOCK_MONOTONIC),
					      memory_order_relaxed);

	if (argc != 5 || (count = strtol(argv[3], NULL, 10)) > WORKERS_MAX)
		errx(1, "bad arguments");
	work_ns = strtoll(argv[4], NULL, 10);
	if (streq(argv[2], "threads"))
		work_in_threads(count);
	else
		work_in_processes(count);
	getrusage(RUSAGE_CHILDREN, &children);
	trace->cpu_total_ns =
		read_clock(CLOCK_PROCESS_CPUTIME_ID) - before_ns + usage_cpu_ns(&children);
	return 0;
}
