/* Commands that tell what the program finds around it. */
#include "payload.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

static cpu_set_t own_cpus(void)
{
	cpu_set_t cpus;

	must(sched_getaffinity(0, sizeof cpus, &cpus));
	return cpus;
}

/* As a JSON array. */
static int print_cpus(void)
{
	cpu_set_t cpus = own_cpus();
	char before = '[';

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus)) {
			printf("%c%d", before, cpu);
			before = ',';
		}
	puts("]");
	return 0;
}

COMMAND(cpus, 0)
{
	return print_cpus();
}

COMMAND(cpus_after_asking_for_all, 0)
{
	cpu_set_t all;

	memset(&all, 0xff, sizeof all);
	sched_setaffinity(0, sizeof all, &all);
	return print_cpus();
}

static int count_descriptors(void)
{
	int count = 0;

	for (int fd = 0; fd < 1024; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

COMMAND(descriptors, 0)
{
	printf("%d\n", count_descriptors());
	return 0;
}

static void print_lines(const char *path, const char *const *prefixes)
{
	FILE *file = fopen(path, "re");
	char line[512];

	must(file ? 0 : -1);
	while (fgets(line, sizeof line, file))
		for (const char *const *prefix = prefixes; *prefix; prefix++)
			if (after_prefix(line, *prefix))
				fputs(line, stdout);
	fclose(file);
}

static bool is_writable(const char *path)
{
	struct statvfs status;

	return statvfs(path, &status) == 0 && !(status.f_flag & ST_RDONLY);
}

static bool shares_namespace(const char *name, const char *hosts)
{
	char path[32], own[64] = "";

	snprintf(path, sizeof path, "/proc/self/ns/%s", name);
	must(readlink(path, own, sizeof own - 1));
	return strstr(hosts, own);
}

/*
 * HIDDEN_FILE HOST_NAMESPACES MEBIBYTES: prints the same for every rightly made box, in one write.
 * Then it touches that much memory, and waits.
 */
COMMAND(confinement, 3)
{
	static const char *const fields[] = {"Cap", "NoNewPrivs", "Seccomp:", "Groups", NULL};
	static const char *const namespaces[] = {"mnt", "pid", "net", "ipc", "uts"};
	cpu_set_t cpus = own_cpus();
	struct rlimit stack;

	print_lines("/proc/self/status", fields);
	for (size_t i = 0; i < LENGTH(namespaces); i++)
		printf("shares_%s %d\n", namespaces[i], shares_namespace(namespaces[i], args[1]));
	getrlimit(RLIMIT_STACK, &stack);
	printf("root %d\ndescriptors %d\ncpus %d\nstack %ju\nsees_hidden %d\nwritable %d\n",
	       getuid() == 0 || getgid() == 0, count_descriptors(), CPU_COUNT(&cpus),
	       (uintmax_t)stack.rlim_cur, access(args[0], F_OK) == 0,
	       is_writable("/") || is_writable("/usr") || is_writable("/etc") || is_writable("."));
	fflush(stdout);
	if (integer(args[2]))
		touch_memory(integer(args[2]) * MIB);
	sleep_forever();
}

static volatile sig_atomic_t interrupts;

static void count_interrupt(int number)
{
	(void)number;
	interrupts++;
}

/* Exits with 10 plus the number of SIGINTs that came in one burst. */
COMMAND(count_interrupts, 0)
{
	signal(SIGINT, count_interrupt);
	say_ready();
	while (!interrupts)
		usleep(1000);
	usleep(100000);
	return 10 + interrupts;
}
