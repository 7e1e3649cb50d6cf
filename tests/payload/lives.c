/* Commands whose use of time is known, or that print what the kernel says it was. */
#include "payload.h"

#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

static void spin_for(uint64_t ns)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	ns += used.tv_sec * STINT_SEC + used.tv_nsec;
	while (used.tv_sec * STINT_SEC + used.tv_nsec < ns)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}

static void *spinner(void *milliseconds)
{
	prctl(PR_SET_NAME, "spinner");
	spin_for(integer(milliseconds) * STINT_MSEC);
	return NULL;
}

static void *sleeper(void *milliseconds)
{
	prctl(PR_SET_NAME, "sleeper");
	for (int i = 0; i < 10; i++)
		usleep(integer(milliseconds) * 100);
	return NULL;
}

/* SPIN SLEEP: one thread spins for so many milliseconds, and then one sleeps, in ten naps. */
COMMAND(spin_then_sleep, 2)
{
	pthread_t thread;

	must(-(errno = pthread_create(&thread, NULL, spinner, args[0])));
	pthread_join(thread, NULL);
	must(-(errno = pthread_create(&thread, NULL, sleeper, args[1])));
	return pthread_join(thread, NULL);
}

static void print_own_figures(const char *prefix)
{
	char text[128] = "", *rest;
	struct rusage usage;
	AUTO_CLOSE int fd = must(open("/proc/thread-self/schedstat", O_RDONLY));

	must(getrusage(RUSAGE_THREAD, &usage));
	must(read(fd, text, sizeof text - 1));
	printf("%srunning %lld\n", prefix, strtoll(text, &rest, 10));
	printf("%swaiting %lld\n", prefix, strtoll(rest, NULL, 10));
	printf("%sfaults %ld\n%sswitches %ld\n%spreemptions %ld\n", prefix, usage.ru_minflt, prefix,
	       usage.ru_nvcsw + usage.ru_nivcsw, prefix, usage.ru_nivcsw);
	fflush(stdout);
}

static void *work_and_confess(void *unused)
{
	touch_memory(MIB);
	for (int i = 0; i < 20; i++) {
		spin_for(5 * STINT_MSEC);
		usleep(1000);
	}
	print_own_figures("");
	return unused;
}

/* In a thread, whose counts start at 0. */
COMMAND(confess, 0)
{
	pthread_t thread;

	must(-(errno = pthread_create(&thread, NULL, work_and_confess, NULL)));
	return pthread_join(thread, NULL);
}

static void *nothing(void *unused)
{
	return unused;
}

static void run_short_threads(int64_t count)
{
	pthread_t thread;

	for (int64_t i = 0; i < count; i++) {
		must(-(errno = pthread_create(&thread, NULL, nothing, NULL)));
		pthread_join(thread, NULL);
	}
}

COMMAND(short_threads, 1)
{
	run_short_threads(integer(args[0]));
	return 0;
}

COMMAND(short_threads_then_processes, 2)
{
	run_short_threads(integer(args[0]));
	for (int64_t i = 0; i < integer(args[1]); i++) {
		if (must(fork()) == 0) {
			touch_memory(MIB);
			_exit(0);
		}
		must(wait(NULL));
	}
	return 0;
}

COMMAND(name_self, 1)
{
	return must(prctl(PR_SET_NAME, args[0]));
}

/* Moves itself between its first two CPUs so many times. */
COMMAND(hop, 1)
{
	cpu_set_t all, one;

	must(sched_getaffinity(0, sizeof all, &all));
	for (int64_t i = 0; i < integer(args[0]); i++) {
		one = all;
		CPU_CLR(sched_getcpu(), &one);
		must(sched_setaffinity(0, sizeof one, &one));
	}
	return 0;
}

/* The kernel delivers each of these packets in a soft interrupt. */
COMMAND(talk_to_loopback, 1)
{
	struct sockaddr_in address = {AF_INET, htons(4000), {htonl(INADDR_LOOPBACK)}, {0}};
	const uint64_t until = clock_now() + integer(args[0]) * STINT_MSEC;
	const int fd = must(socket(AF_INET, SOCK_DGRAM, 0));
	char byte = 0;

	must(bind(fd, (struct sockaddr *)&address, sizeof address));
	must(connect(fd, (struct sockaddr *)&address, sizeof address));
	while (clock_now() < until) {
		must(write(fd, &byte, 1));
		must(read(fd, &byte, 1));
	}
	return 0;
}
