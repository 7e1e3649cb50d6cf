/* What the benchmark's sections share. Whatever fails here ends the run with a message. */
#pragma once

#include <err.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/common.h"
#include "trace.h"

#define US 1e3
#define MS 1e6
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* main.c. The scratch folder is the working directory. */

extern const char *stint_path, *spinner_path, *scratch_path, *trace_path;
extern struct trace *trace;

/* The text is never freed: sections are short-lived processes. */
const char *text_of(const char *format, ...) PRINTF_LIKE(1, 2);

struct section {
	const char *name;
	void (*run)(void);
};

void section_add(struct section section);

/* Defines a section. Each has a file of its own. */
#define SECTION(name)                                                                              \
	static void bench_##name(void);                                                            \
	__attribute__((constructor)) static void add_##name(void)                                  \
	{                                                                                          \
		section_add((struct section){#name, bench_##name});                                \
	}                                                                                          \
	static void bench_##name(void)

/* Never returns in a worker of that section, or of its baseline. */
void calls_serve(int argc, char **argv);

/* baseline.c. Start with zeros. */

#define BASELINE_ARGUMENT "--baseline-worker"

struct baseline {
	pid_t worker;
	int socket;
};

/* With so many bytes each way, up to 1 MiB; SIZE_MAX hangs. Gives whether it was answered. */
bool baseline_call(struct baseline *baseline, size_t size, uint64_t timeout_ns);
void baseline_stop(struct baseline *baseline);
_Noreturn void baseline_serve(void);

/* samples.c */

struct samples {
	size_t count;
	double values[1000];
};

void samples_add(struct samples *samples, double value);
/* By nearest rank, so that the p99 of fewer than 100 is the greatest. NAN if there are none. */
double percentile(struct samples *samples, size_t percent);
#define median(samples) percentile(samples, 50)

/* A line of the results. Times are in nanoseconds, and NAN where there is none. */
struct row {
	const char *name;
	size_t count;
	double ours;
	const char *peer;
	double theirs;
	const char *target; /* NULL for a figure that only informs */
	bool met;
};

void print_heading(const char *title, const char *explanation);
void print_row(const struct row *row);

/* process.c */

struct command {
	const char *words[64];
	size_t count;
};

struct outcome {
	int status;
	int64_t ended_ns;
	int64_t cpu_ns; /* as wait4 gives it */
};

/* What the benchmark needs of a report. */
struct result {
	int64_t started_ns, wall_ns, cpu_ns;
	size_t cpu_count;
};

void command_add(struct command *command, const char *const *words);
/* Its output goes nowhere. Gives -1 if it is not on PATH. */
pid_t command_start(const struct command *command);
struct outcome command_finish(pid_t pid);
bool command_succeeds(const struct command *command);
/* Runs it once more with its messages shown, and ends the benchmark. */
_Noreturn void command_explain(const struct command *command);
void run_or_die(const char *const *words);

/* The spinner with these arguments, under stint with these options, or under coreutils timeout. */
struct command in_stint(const char *const *options, const char *const *arguments);
struct command in_timeout(double limit_ns, const char *const *arguments);
/* Clears the trace first. */
pid_t spinner_start(const struct command *command);
void spinner_await(pid_t pid);
struct result read_result(const struct command *command, const char *verdict);

/* A child that dies with the caller, pinned to one CPU. */
pid_t fork_on(int cpu);
void sleep_for(double ns);

/* peers.c */

/* Make and remove the peers' cgroups, which lie beneath the benchmark's own. */
void peers_set_up(void);
void peers_tear_down(void);

/* Each gives false where that peer is absent or cannot run, and then says why. */
bool bubblewrap_true(struct command *ret);
bool nsjail_true(struct command *ret);
/* Up to --run. It must start between isolate_enter and isolate_leave. */
bool isolate_prefix(struct command *ret);
void isolate_enter(void);
void isolate_leave(void);
