/* Commands that use up something that a box limits. */
#include "payload.h"

#include <alloca.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define WORKERS_MAX 64

static uint64_t burn_ns;
static _Atomic uint64_t *burnt_ns;

static uint64_t thread_cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * STINT_SEC + used.tv_nsec;
}

static void *burn(void *unused)
{
	while (thread_cpu_ns() < burn_ns)
		for (volatile int i = 0; i < 20000; i++)
			;
	*burnt_ns += thread_cpu_ns();
	return unused;
}

static void burn_in_threads(int count)
{
	pthread_t threads[WORKERS_MAX];

	for (int i = 1; i < count; i++)
		must(-(errno = pthread_create(&threads[i], NULL, burn, NULL)));
	burn(NULL);
	for (int i = 1; i < count; i++)
		pthread_join(threads[i], NULL);
}

/* PROCESSES THREADS MILLISECONDS: each thread uses that much CPU time. Prints their clocks' sum. */
COMMAND(burn, 3)
{
	int generations = integer(args[0]);
	bool first = true;

	burn_ns = integer(args[2]) * STINT_MSEC;
	burnt_ns = mmap(NULL, sizeof *burnt_ns, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	/* A chain, so that there are grandchildren. */
	while (--generations > 0 && must(fork()) == 0)
		first = false;
	burn_in_threads(MIN(integer(args[1]), WORKERS_MAX));
	wait(NULL);
	if (first)
		printf("%" PRIu64 "\n", *burnt_ns);
	return 0;
}

COMMAND(spin, 0)
{
	say_ready();
	for (volatile bool forever = true; forever;)
		;
	return 0;
}

COMMAND(now, 0)
{
	printf("%" PRIu64 "\n", clock_now());
	return 0;
}

void touch_memory(size_t size)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(memory == MAP_FAILED ? -1 : 0);
	for (size_t at = 0; at < size; at += 4096)
		memory[at] = 1;
}

/* MEBIBYTES MILLISECONDS */
COMMAND(hog, 2)
{
	touch_memory(integer(args[0]) * MIB);
	return usleep(integer(args[1]) * 1000);
}

COMMAND(reserve_gibibytes, 1)
{
	return mmap(NULL, integer(args[0]) * GIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
	       MAP_FAILED;
}

COMMAND(stack_mebibytes, 1)
{
	size_t size = integer(args[0]) * MIB;
	volatile char *bottom = alloca(size);

	for (size_t left = size; left > 0; left -= 4096)
		bottom[left - 1] = 1;
	return 0;
}

static void *idle(void *unused)
{
	(void)unused;
	sleep_forever();
}

/* Starts up to this many threads. Prints how many tasks there then are, and fails if short. */
COMMAND(threads, 1)
{
	int wanted = integer(args[0]), made = 0;
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 * KIB);
	while (made < wanted && pthread_create(&thread, &small, idle, NULL) == 0)
		made++;
	printf("%d\n", made + 1);
	return made < wanted ? REFUSED : 0;
}

static void *exit_later(void *status)
{
	usleep(50000);
	exit(integer(status));
}

/* The main thread ends first. */
COMMAND(exit_from_thread, 1)
{
	pthread_t thread;

	must(-(errno = pthread_create(&thread, NULL, exit_later, args[0])));
	pthread_exit(NULL);
}
