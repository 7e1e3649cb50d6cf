/* What the benchmark's sections share. Whatever fails here ends the section with a message. */
#pragma once

#include <err.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stint.h>

#include "base/clock.h"
#include "base/common.h"
#include "trace.h"

#define US 1e3
#define MS 1e6
#define MB 1e6
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* main.c. The scratch folder is the working directory. */

extern const char *stint_path, *spinner_path, *work_path, *load_path, *trace_path;
extern const char *build_path, *scratch_path;
extern struct trace *trace;

struct section {
	const char *name;
	void (*run)(void);
	const char *if_named; /* what it measures, if it is too long to run unasked */
};

void section_add(struct section section);

#define NAMED_SECTION(name, what)                                                                  \
	static void bench_##name(void);                                                            \
	__attribute__((constructor)) static void add_##name(void)                                  \
	{                                                                                          \
		section_add((struct section){#name, bench_##name, what});                          \
	}                                                                                          \
	static void bench_##name(void)

#define SECTION(name) NAMED_SECTION(name, NULL)

/* samples.c */

struct samples {
	size_t count;
	size_t burst; /* if each value is the mean of several operations, of how many */
	double values[1000];
};

/* A count of 0 means that there is none. */
struct figure {
	size_t count, burst;
	double median, p99;
};

void samples_add(struct samples *samples, double value);
/* By nearest rank, so that the p99 of fewer than 100 is the greatest. NAN if there are none. */
double percentile(struct samples *samples, size_t percent);
#define median(samples) percentile(samples, 50)
struct figure figure_of(struct samples *samples);
/* One value, which so many operations gave together. */
struct figure figure_once(double value, size_t operations);
/* Of each value times a factor, plus an offset. */
struct figure figure_mapped(struct figure figure, double factor, double offset);

/* table.c */

enum interface {
	CLI,
	C_API,
	STINTD
};

enum unit {
	NANOSECONDS,
	BYTES,
	NUMBER
};

/* Each part that is not 0 must hold. A row with none only informs. */
struct target {
	double faster;      /* the peer's median over stint's, at least */
	double slower;      /* stint's median over the peer's, at most */
	double median, p99; /* stint's, at most */
	const char *condition;
	bool broken;
};

struct row {
	const char *what;
	enum interface via;
	struct figure ours;
	const char *peer;
	struct figure theirs;
	struct target target;
	enum unit unit;
};

void table_open(void);
/* Later rows belong to this section, from whichever of its processes they come. */
void table_begin(const char *name);
void table_add(struct row row);
/* A row with no figures, and the reason for that. */
void table_skip(const char *what, const char *reason);
void table_print(void);

/* process.c */

/* Start with zeros. */
struct command {
	const char **words;
	size_t count;
	bool in_isolate_view;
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
struct command command_of(const char *const *words);
/* As a shell would expand the line. Nothing can be added to this command. */
struct command command_expanded(const char *line);
/* Its output goes nowhere. Gives -1 if it is not on PATH. */
pid_t command_start(const struct command *command);
struct outcome command_finish(pid_t pid);
/* From its start to its end, or NAN unless it exits with this status. */
double command_try(const struct command *command, int exit_status);
/* The same for a command that must succeed. */
double command_time(const struct command *command);
/* NAN if stint refused it, and 0 after any other ending. */
double command_attempt(const struct command *command);
/* Runs it once more with its messages shown, and ends the section. */
_Noreturn void command_explain(const struct command *command);
bool succeeds(const char *const *words);
double run_or_die(const char *const *words);

/* The spinner with these arguments, under stint with these options, or under coreutils timeout. */
struct command in_stint(const char *const *options, const char *const *arguments);
struct command in_timeout(double limit_ns, const char *const *arguments);
/* Clears the trace first. */
pid_t spinner_start(const struct command *command);
void spinner_await(pid_t pid);
struct result read_result(const struct command *command, const char *verdict);

/* helpers.c */

/* The text is never freed: sections are short-lived processes. */
const char *text_of(const char *format, ...) PRINTF_LIKE(1, 2);
/* Zeros that this process shares with its children. */
void *shared_zeros(size_t size);
double since(uint64_t start_ns);
void sleep_for(double ns);
void keep_to_cpu(int cpu);
/* As fork. The child gets this signal when the caller ends. */
pid_t fork_tied(int signal_number);
/* A child that dies with the caller, pinned to one CPU. */
pid_t fork_on(int cpu);
/* Gives the result of a call of the library, unless that is an error. */
int must(int result);
/* Whether so much is free, and some to spare. If not, the table says what was left out. */
bool memory_allows(uint64_t bytes, const char *what);
/* NULL for the default. */
stint_supervisor *supervisor_open(const char *name);
/* Gives the time that stint_run took. The program must end well. */
double time_run(stint_supervisor *supervisor, const char *const *command,
		const struct stint_spec *spec);

/* peers.c */

#define BUBBLEWRAP "bwrap --unshare-all --die-with-parent --ro-bind / / --proc /proc --dev /dev"

/* Make and remove the peers' cgroups, which lie beneath the benchmark's own. */
void peers_set_up(void);
void peers_tear_down(void);

/* Where a peer is absent or cannot run, its command has no words, and the table says why. */
struct command bubblewrap_true(void);
struct command nsjail_true(void);
/* With --init, --run or --cleanup, for the box that is kept ready or for another. */
struct command isolate_command(const char *action, bool ready_box);
void isolate_view(bool enter);

/* calls.c. Never returns in a worker, or in the baseline's. */
void calls_serve(int argc, char **argv);

/* baseline.c. Start with zeros. */

#define BASELINE_ARGUMENT "--baseline-worker"

struct baseline {
	pid_t worker;
	int socket;
};

/* With so many bytes each way, up to 1 GiB; SIZE_MAX hangs. Gives whether it was answered. */
bool baseline_call(struct baseline *baseline, size_t size, uint64_t timeout_ns);
void baseline_stop(struct baseline *baseline);
_Noreturn void baseline_serve(void);
