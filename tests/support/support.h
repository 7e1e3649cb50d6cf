/* What the black-box tests share. Everything returned here lives until the test ends. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stint.h>

#include "base/clock.h"
#include "base/strv.h"

#define MS(count) ((int64_t)(count) * (int64_t)STINT_MSEC)

/* harness.c */

/*
 * Defines a test. It starts in an empty directory of its own, and fails if a process that it
 * started, or a descendant of one, outlives it. tests_main runs a file's tests in order.
 */
#define TEST(name)                                                                                 \
	static void name(void **unused_state);                                                     \
	__attribute__((constructor)) static void add_##name(void)                                  \
	{                                                                                          \
		test_add(#name, name);                                                             \
	}                                                                                          \
	static void name(void **unused_state __attribute__((unused)))

void test_add(const char *name, CMUnitTestFunction function);
int tests_main(void);

/* Calls the function when the test ends, however it ends; the latest first. */
void defer(void (*function)(void *), void *data);
/* Fails on NULL, and frees later. */
void *keep(void *memory);
/* Fails on a negative descriptor, and closes later. */
int keep_fd(int fd);
const char *format(const char *pattern, ...) PRINTF_LIKE(1, 2);
const char *format_list(const char *pattern, va_list arguments) PRINTF_LIKE(1, 0);

_Noreturn void fail_with(const char *pattern, ...) PRINTF_LIKE(1, 2);
void skip_unless(bool possible, const char *reason);

/* A duration stretched, and a number of repeats shrunk, by STINT_TEST_SLOWNESS. */
int64_t slow_ms(int64_t milliseconds);
int rounds(int count);
/* The same duration as an option's value. */
const char *slow_option(int64_t milliseconds);
void sleep_ns(int64_t ns);

/* Polls for a condition that another process will make true. */
#define WAIT_UNTIL(condition)                                                                      \
	for (uint64_t give_up = clock_now() + slow_ms(20000); !(condition); sleep_ns(500000))      \
		if (clock_now() > give_up)                                                         \
	fail_with("%s:%d: waited in vain for %s", __FILE__, __LINE__, #condition)

/* files.c */

/* A file in memory that is appended to, for a program's output. */
int capture_open(void);
const char *fd_text(int fd);
const char *file_text(const char *path);
void file_write(const char *path, const char *text);
bool file_exists(const char *path);
int64_t file_size(const char *path);
/* The number after "key " or "key:" at the start of a line. */
int64_t keyed_number(const char *text, const char *key);

/* process.c */

/* The nth child of any of a process's threads, or 0. */
pid_t child_of(pid_t parent, int nth);
/* Does nothing, and gives false, unless the process descends from this one. */
bool signal_descendant(pid_t pid, int number);
/* The last of a chain of first children. */
pid_t deepest_descendant(pid_t parent);
bool process_is_dead(pid_t pid);
/* The directories of the cgroups that a process is in and this one is not, ending with NULL. */
const char **cgroups_of(pid_t pid);
/* Waits until every descendant has ended, and collects them. Kills and fails on one that stays. */
void expect_no_processes(void);

/* shell.c */

struct run {
	const char *command;
	pid_t pid;
	int out_fd, err_fd;
	const char *report_path;
	uint64_t started_ns;

	/* Once it has finished. */
	int status; /* as a shell gives it */
	int signal; /* that the process itself died of, or 0 */
	int64_t elapsed_ns;
	const char *out, *err;
	json_t *report; /* NULL if none was written */
};

/*
 * Runs a line of sh, with stdin from /dev/null unless it says otherwise. $STINT, $PAYLOAD and
 * $BUILD are absolute paths, and variables are never split into words.
 */
struct run *shell(const char *pattern, ...) PRINTF_LIKE(1, 2);
struct run *shell_start(const char *pattern, ...) PRINTF_LIKE(1, 2);
/* Fails unless the line succeeds. Gives its output. */
const char *shell_ok(const char *pattern, ...) PRINTF_LIKE(1, 2);

/* The same for `exec $STINT run --report FILE ...`, so that the pid is stint's. */
struct run *box(const char *pattern, ...) PRINTF_LIKE(1, 2);
struct run *box_start(const char *pattern, ...) PRINTF_LIKE(1, 2);
/* Fails unless the verdict is ok. Gives the output. */
const char *box_ok(const char *pattern, ...) PRINTF_LIKE(1, 2);

void await_output(const struct run *run, const char *text);
bool has_ended(const struct run *run);
struct run *finish(struct run *run);
/* Sends stint SIGTERM, and finishes. */
struct run *terminate(struct run *run);
/* For a caller that has waited for the process itself. */
struct run *finish_collected(struct run *run, int wait_status);
/* Prints the latest runs' commands, output and reports. */
void describe_runs(void);

/* expect.c */

/* Parses a file of JSON. */
json_t *json_file(const char *path);
/* A field of the report, by a path such as "memory.peak_bytes". Each fails on another type. */
json_t *field(const struct run *run, const char *path);
int64_t number(const struct run *run, const char *path);
const char *string(const struct run *run, const char *path);
bool boolean(const struct run *run, const char *path);
bool is_null(const struct run *run, const char *path);
/* Compact JSON, and a newline. */
const char *field_line(const struct run *run, const char *path);

#define HERE __FILE__, __LINE__
#define expect_verdict(run, verdict, status) expect_verdict_at(HERE, run, verdict, status)
#define expect_status(run, wanted)                                                                 \
	expect_between_at(HERE, "the status", (run)->status, wanted, wanted)
#define expect_contains(text, part) expect_text_at(HERE, text, part, true)
#define expect_lacks(text, part) expect_text_at(HERE, text, part, false)
#define expect_equal(text, wanted) expect_equal_at(HERE, text, wanted)
#define expect_between(value, low, high) expect_between_at(HERE, #value, value, low, high)
#define expect_at_least(value, low) expect_between_at(HERE, #value, value, low, INT64_MAX)
#define expect_true(condition) expect_between_at(HERE, #condition, !!(condition), 1, 1)

#define expect_failure(run) expect_between_at(HERE, "the status", (run)->status, 1, 123)

void expect_verdict_at(const char *file, int line, const struct run *run, const char *verdict,
		       int status);
void expect_text_at(const char *file, int line, const char *text, const char *part, bool wanted);
void expect_equal_at(const char *file, int line, const char *text, const char *wanted);
void expect_between_at(const char *file, int line, const char *what, int64_t value, int64_t low,
		       int64_t high);

/* host.c */

/* Whether the report's enforced_by gives, for that limit, a name that starts so. */
bool host_enforces(const char *limit, const char *enforcer);
/* Each skips the test unless the host has it. need_cores gives how many there are. */
void need_cgroup(const char *limit);
void need_bpf(void);
int need_cores(int count);
void need_program(const char *path);
int last_cpu(void);

/* Writes a policy that allows every call but for these JSON rules, and gives its path. */
const char *policy_file(const char *rules);

/* A command that redirects from the path has it as its controlling terminal. */
struct terminal {
	int master, slave;
	const char *path;
};

struct terminal terminal_open(void);
void terminal_type(const struct terminal *terminal, const char *keys);

/* library.c */

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SCRIPT(text) WORDS("/bin/sh", "-c", text)
#define PAYLOAD(...) WORDS(getenv("PAYLOAD"), __VA_ARGS__)
#define SPEC(...) (&(struct stint_spec){.size = sizeof(struct stint_spec), __VA_ARGS__})

/* Each fails where the library's call does. */
stint_supervisor *supervisor_open(void);
struct stint_report *report_new(void);
struct stint_report *library_run(stint_supervisor *supervisor, const char *const *command,
				 const struct stint_spec *spec);
stint_job *library_start(stint_supervisor *supervisor, const char *const *command,
			 const struct stint_spec *spec);
struct stint_report *library_wait(stint_job *job);

#define expect_success(result) expect_success_at(HERE, result)
#define expect_ending(report, verdict) expect_ending_at(HERE, report, verdict)

void expect_success_at(const char *file, int line, int result);
void expect_ending_at(const char *file, int line, const struct stint_report *report,
		      enum stint_verdict verdict);

/* guard.c */

/* The default policy, and one that allows every call. Ends with NULL. */
const char *const *guarded_policies(void);
/* The command runs, and fails, in a box under each of those policies. */
void expect_box_refuses(const char *options, const char *command);
/* The same, and then the control: it succeeds outside a box, or the test counts as skipped. */
void expect_guard(const char *options, const char *command);

/* inject.c */

/*
 * Runs a line as `shell` does, and fails with EIO one system call of one process: the line's own
 * (0), or the nth to be made after it. Calls are counted from the line's exec of stint until the
 * payload's exec. *ret_call is the failed call's number, or -1 if there were too few.
 */
struct run *shell_with_fault(const char *line, int process, int nth_call, long *ret_call);
