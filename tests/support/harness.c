/* A test's life: its directory, what it must give back, and what it must not leave. */
#include "support.h"

#include <fnmatch.h>
#include <ftw.h>
#include <libgen.h>
#include <sys/prctl.h>

struct deferred {
	void (*function)(void *);
	void *data;
	struct deferred *next;
};

static struct CMUnitTest tests[256];
static size_t test_count;
static struct deferred *deferred;
static long slowness = 1;

void defer(void (*function)(void *), void *data)
{
	struct deferred *entry = malloc(sizeof *entry);

	if (!entry)
		abort();
	*entry = (struct deferred){function, data, deferred};
	deferred = entry;
}

static void run_deferred(void)
{
	while (deferred) {
		struct deferred entry = *deferred;

		free(deferred);
		deferred = entry.next;
		entry.function(entry.data);
	}
}

void *keep(void *memory)
{
	if (!memory)
		fail_with("unexpected NULL: %s", strerror(errno));
	defer(free, memory);
	return memory;
}

static void close_kept(void *fd)
{
	fd_close(fd);
}

int keep_fd(int fd)
{
	int *kept;

	if (fd < 0)
		fail_with("cannot get a descriptor: %s", strerror(errno));
	kept = keep(malloc(sizeof *kept));
	*kept = fd;
	defer(close_kept, kept);
	return fd;
}

const char *format_list(const char *pattern, va_list arguments)
{
	char *text;

	return keep(vasprintf(&text, pattern, arguments) < 0 ? NULL : text);
}

const char *format(const char *pattern, ...)
{
	va_list arguments;
	const char *text;

	va_start(arguments, pattern);
	text = format_list(pattern, arguments);
	va_end(arguments);
	return text;
}

void fail_with(const char *pattern, ...)
{
	va_list arguments;

	describe_runs();
	va_start(arguments, pattern);
	vfprintf(stderr, pattern, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	fail();
	abort();
}

void skip_unless(bool possible, const char *reason)
{
	if (possible)
		return;
	print_message("SKIP: %s\n", reason);
	skip();
}

int64_t slow_ms(int64_t milliseconds)
{
	return milliseconds * slowness * (int64_t)STINT_MSEC;
}

const char *slow_option(int64_t milliseconds)
{
	return format("%ldms", (long)(milliseconds * slowness));
}

int rounds(int count)
{
	return MAX(count / slowness, MIN(count, 3));
}

void sleep_ns(int64_t ns)
{
	struct timespec left = clock_timespec(ns);

	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static void remove_directory(void *path)
{
	if (chdir("/") < 0 || nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) < 0)
		fprintf(stderr, "cannot remove %s: %s\n", (char *)path, strerror(errno));
}

static int test_begin(void **state)
{
	char *directory = keep(strdup(format("%s/test.XXXXXX", getenv("TMPDIR") ?: "/tmp")));

	(void)state;
	if (!mkdtemp(directory))
		return -1;
	defer(remove_directory, directory);
	return chdir(directory) < 0 || setenv("PWD", directory, 1) < 0 ? -1 : 0;
}

static int test_end(void **state)
{
	(void)state;
	run_deferred();
	expect_no_processes();
	return 0;
}

void test_add(const char *name, CMUnitTestFunction function)
{
	const char *only = getenv("STINT_TEST_ONLY"), *except = getenv("STINT_TEST_EXCEPT");

	if ((only && *only && fnmatch(only, name, FNM_EXTMATCH) != 0) ||
	    (except && fnmatch(except, name, FNM_EXTMATCH) == 0))
		return;
	if (test_count == LENGTH(tests))
		abort();
	tests[test_count++] = (struct CMUnitTest){name, function, test_begin, test_end, NULL};
}

static void export_paths(void)
{
	const char *build = dirname(dirname(keep(realpath("/proc/self/exe", NULL))));

	setenv("BUILD", build, 1);
	setenv("STINT", format("%s/bin/stint", build), 1);
	setenv("PAYLOAD", format("%s/tests/payload", build), 1);
	setenv("PATH", "/usr/sbin:/usr/bin:/sbin:/bin", 1);
	setenv("LC_ALL", "C", 1);
	run_deferred();
}

int tests_main(void)
{
	slowness = MAX(1, atol(getenv("STINT_TEST_SLOWNESS") ?: "1"));
	/* Orphans then come here, where they can be told from other people's processes. */
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
		return 1;
	export_paths();
	return _cmocka_run_group_tests(program_invocation_short_name, tests, test_count, NULL,
				       NULL) != 0;
}
