/* What the rig runs: the test program itself, with a payload's name and a record on stdin. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/common.h"

#define WORKERS 8
#define WORK_NS (50 * STINT_MSEC)
#define NAPS 10
#define NAP_NS (5 * STINT_MSEC)
/* Ends a payload that nothing else did, and so fails its test. */
#define GIVE_UP_SECONDS 60

struct record {
	volatile uint64_t last_ns; /* the last instant that any thread saw */
	volatile uint64_t cpu_at_start_ns, cpu_at_end_ns;
	volatile uint64_t queued_ns;
	volatile long switches;
	volatile bool go;
};

static struct record *own_record;

static inline struct record *record_map(int fd)
{
	return mmap(NULL, sizeof(struct record), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

static inline void payload_exec(const char *name)
{
	execl("/proc/thread-self/exe", "payload", name, NULL);
}

static inline uint64_t own_cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return (uint64_t)used.tv_sec * STINT_SEC + (uint64_t)used.tv_nsec;
}

static inline void nap(uint64_t ns)
{
	struct timespec length = clock_timespec(ns);

	nanosleep(&length, NULL);
}

static inline void *spin(void *unused)
{
	for (;;)
		own_record->last_ns = clock_now();
	return unused;
}

static inline void *work(void *unused)
{
	for (uint64_t until = own_cpu_ns() + WORK_NS; own_cpu_ns() < until;)
		own_record->last_ns = clock_now();
	return unused;
}

static inline void *doze(void *unused)
{
	for (int i = 0; i < NAPS; i++)
		nap(NAP_NS);
	own_record->last_ns = clock_now();
	return unused;
}

static inline uint64_t own_queued_ns(void)
{
	FILE *file = fopen("/proc/self/schedstat", "re");
	char line[128] = "", *second;

	if (!file)
		return 0;
	second = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
	fclose(file);
	return second ? strtoull(second, NULL, 10) : 0;
}

/* Under this policy a thread that wakes preempts nobody. */
static inline void doze_meekly(void)
{
	uint64_t before;

	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
	before = own_queued_ns();
	doze(NULL);
	own_record->queued_ns = own_queued_ns() - before;
}

static inline void *await_go(void *unused)
{
	while (!own_record->go)
		nap(NAP_NS);
	return unused;
}

static inline void *become_worker(void *unused)
{
	payload_exec("work");
	return unused;
}

static inline void *fill_memory(void *unused)
{
	const size_t size = 256 * MIB;
	char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += 4 * KIB)
		memory[at] = 1;
	own_record->last_ns = clock_now();
	return unused;
}

static inline void in_threads(void *(*job)(void *), int count)
{
	pthread_t threads[WORKERS];

	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, job, NULL);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static inline void start_spinning_children(int count)
{
	for (int i = 0; i < count; i++)
		if (fork() == 0) {
			alarm(GIVE_UP_SECONDS);
			spin(NULL);
		}
}

static inline void payload_run(const char *name)
{
	pthread_t thread;

	if (streq(name, "spin")) {
		spin(NULL);
	} else if (streq(name, "work")) {
		work(NULL);
	} else if (streq(name, "doze")) {
		doze(NULL);
	} else if (streq(name, "doze-meekly")) {
		doze_meekly();
	} else if (streq(name, "await-go")) {
		await_go(NULL);
	} else if (streq(name, "fill-memory")) {
		fill_memory(NULL);
	} else if (streq(name, "spin-threads")) {
		in_threads(spin, WORKERS);
	} else if (streq(name, "work-threads")) {
		in_threads(work, WORKERS);
	} else if (streq(name, "exec-from-thread")) {
		in_threads(become_worker, 1);
	} else if (streq(name, "spin-children")) {
		start_spinning_children(WORKERS);
		wait(NULL);
		spin(NULL);
	} else if (streq(name, "leave-child")) {
		start_spinning_children(1);
	} else if (streq(name, "leader-exits-first")) {
		pthread_create(&thread, NULL, doze, NULL);
		syscall(SYS_exit, 0);
	}
}

/* Returns only in the test program proper. */
static inline void payload_main(int argc, char **argv)
{
	uint64_t cpu_at_start = own_cpu_ns();
	struct rusage usage;

	if (argc != 2 || !streq(argv[0], "payload"))
		return;
	alarm(GIVE_UP_SECONDS);
	own_record = record_map(STDIN_FILENO);
	own_record->cpu_at_start_ns = cpu_at_start;
	payload_run(argv[1]);
	getrusage(RUSAGE_SELF, &usage);
	own_record->switches = usage.ru_nvcsw + usage.ru_nivcsw;
	own_record->cpu_at_end_ns = own_cpu_ns();
	_exit(0);
}
