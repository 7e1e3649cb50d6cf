#include <fcntl.h>
#include <jansson.h>
#include <spawn.h>
#include <sys/wait.h>
#include <wordexp.h>

#include "bench.h"

#define REPORT_FILE "report.json"
#define EXIT_REFUSED 125

void command_add(struct command *command, const char *const *words)
{
	for (; *words; words++) {
		command->words = reallocarray(command->words, command->count + 2, sizeof *words);
		if (!command->words)
			errx(1, "out of memory");
		command->words[command->count++] = *words;
		command->words[command->count] = NULL;
	}
}

struct command command_of(const char *const *words)
{
	struct command command = {0};

	command_add(&command, words);
	return command;
}

struct command command_expanded(const char *line)
{
	wordexp_t words;

	if (wordexp(line, &words, WRDE_SHOWERR) != 0)
		errx(1, "cannot expand %s", line);
	return (struct command){.words = (const char **)words.we_wordv, .count = words.we_wordc};
}

static pid_t spawn(const struct command *command, bool quiet)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;
	int code;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
	for (int fd = STDOUT_FILENO; quiet && fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, fd);
	code = posix_spawnp(&pid, command->words[0], &actions, NULL, (char *const *)command->words,
			    environ);
	posix_spawn_file_actions_destroy(&actions);
	return code ? -1 : pid;
}

pid_t command_start(const struct command *command)
{
	return spawn(command, true);
}

struct outcome command_finish(pid_t pid)
{
	struct rusage usage = {0};
	int status = -1;

	if (pid > 0 && wait4(pid, &status, 0, &usage) < 0)
		err(1, "wait4");
	return (struct outcome){status, (int64_t)clock_now(), usage_cpu_ns(&usage)};
}

double command_try(const struct command *command, int exit_status)
{
	uint64_t start;
	double took;
	int status;

	if (command->in_isolate_view)
		isolate_view(true);
	start = clock_now();
	status = command_finish(command_start(command)).status;
	took = since(start);
	if (command->in_isolate_view)
		isolate_view(false);
	return status == W_EXITCODE(exit_status, 0) ? took : NAN;
}

double command_time(const struct command *command)
{
	const double took = command_try(command, 0);

	if (isnan(took))
		command_explain(command);
	return took;
}

double command_attempt(const struct command *command)
{
	return isnan(command_try(command, EXIT_REFUSED)) ? 0 : NAN;
}

void command_explain(const struct command *command)
{
	fputs("bench: this did not end as it should. Once more, with its messages:\n", stderr);
	for (size_t i = 0; i < MIN(command->count, 40); i++)
		fprintf(stderr, "%s ", command->words[i]);
	fputc('\n', stderr);
	if (command->in_isolate_view)
		isolate_view(true);
	command_finish(spawn(command, false));
	_exit(1);
}

bool succeeds(const char *const *words)
{
	const struct command command = command_of(words);

	return !isnan(command_try(&command, 0));
}

double run_or_die(const char *const *words)
{
	const struct command command = command_of(words);

	return command_time(&command);
}

struct command in_stint(const char *const *options, const char *const *arguments)
{
	struct command command = {0};

	command_add(&command, WORDS(stint_path, "run", "--report", REPORT_FILE, "--rw",
				    text_of("%s/share", scratch_path)));
	command_add(&command, options);
	command_add(&command, WORDS("--", spinner_path, trace_path));
	command_add(&command, arguments);
	return command;
}

struct command in_timeout(double limit_ns, const char *const *arguments)
{
	struct command command = {0};

	command_add(&command, WORDS("timeout", "--foreground", "--signal=KILL",
				    text_of("%f", limit_ns / STINT_SEC), spinner_path, trace_path));
	command_add(&command, arguments);
	return command;
}

pid_t spinner_start(const struct command *command)
{
	pid_t pid;

	memset(trace, 0, sizeof *trace);
	unlink(REPORT_FILE);
	pid = command_start(command);
	if (pid < 0)
		errx(1, "cannot start %s", command->words[0]);
	return pid;
}

void spinner_await(pid_t pid)
{
	siginfo_t ended = {0};

	while (trace->first_ns == 0 &&
	       waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid)
		sleep_for(50 * US);
}

struct result read_result(const struct command *command, const char *verdict)
{
	json_t *report = json_load_file(REPORT_FILE, 0, NULL), *cpus;
	json_int_t started, wall, cpu;
	struct result result;
	const char *actual;

	if (json_unpack(report, "{s:s, s:I, s:I, s:I, s:{s:o}}", "verdict", &actual, "started_ns",
			&started, "wall_ns", &wall, "cpu_ns", &cpu, "placement", "cpus",
			&cpus) < 0 ||
	    !streq(actual, verdict)) {
		json_dumpf(report, stderr, JSON_INDENT(1));
		command_explain(command);
	}
	result = (struct result){started, wall, cpu, json_array_size(cpus)};
	json_decref(report);
	return result;
}
