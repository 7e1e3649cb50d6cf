/* Guessing which part of the sandbox made a program fail. */
#include <libgen.h>
#include <stdio.h>

#include "base/io.h"
#include "base/strv.h"
#include "supervisor/run.h"

/* Paths in a longer command are not looked at. */
#define ARGUMENTS_MAX 256

/* Whether the path, as the program would use it, names a file of the host that the box lacks. */
static bool is_out_of_sight(const struct view *view, const char *path, char real[PATH_MAX])
{
	static const char *const private[] = {"/dev", "/proc", NULL};
	char named[PATH_MAX], place[PATH_MAX], source[PATH_MAX];

	if (!*path || (*path != '/' && !view->cwd) ||
	    path_join(view->cwd ?: "/", path, named) < 0 ||
	    path_join(view->start, path, place) < 0 || !realpath(named, real))
		return false;
	FOR_EACH_STRING (directory, private)
		if (path_beneath(named, *directory))
			return false;
	if (streq(real, "/") || streq(real, "/tmp") || streq(real, "/etc") ||
	    view_shows(view, real))
		return false;
	return !streq(named, real) || view_origin(view, place, source) == ORIGIN_NONE;
}

/* A directory of home such as ~/.pyenv, or else what holds the program's bin directory. */
static bool find_toolchain(const char *program, const char *home, char prefix[PATH_MAX])
{
	const char *rest = home ? path_beneath(program, home) : NULL;
	char *last;

	snprintf(prefix, PATH_MAX, "%s", program);
	if (rest && after_prefix(rest, "/.") &&
	    (last = strchr(prefix + (rest - program) + 1, '/'))) {
		*last = '\0';
		return true;
	}
	last = strrchr(dirname(prefix), '/');
	if (!last || last == prefix || !streq(last, "/bin"))
		return false;
	*last = '\0';
	return !home || !streq(prefix, home);
}

static bool put_missing(struct buffer *to, const char *path, const char *share)
{
	buffer_printf(to, "the box does not see %s; to show it, add --ro %s", path, share);
	return true;
}

static bool about_the_exec(const struct run *run, struct buffer *to)
{
	const struct view *view = &run->plan.blueprint.view;
	const char *program = run->plan.program.source;
	AUTO_CLOSE int file = -1;
	char real[PATH_MAX], prefix[PATH_MAX], line[256], *rest = line + 2;

	if (!is_out_of_sight(view, program, real)) {
		file = open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
		if (file < 0 || io_read_text(file, line, sizeof line) < 0 ||
		    !after_prefix(line, "#!"))
			return false;
		rest += strspn(rest, " \t");
		rest[strcspn(rest, " \t\n")] = '\0';
		if (!is_out_of_sight(view, rest, real))
			return false;
	}
	return put_missing(to, real,
			   find_toolchain(real, run->request->home, prefix) ? prefix : real);
}

static bool about_arguments(const struct run *run, struct buffer *to)
{
	const char *const *command = run->request->command;
	char real[PATH_MAX];

	for (size_t i = 1; i < ARGUMENTS_MAX && command[i]; i++)
		if (is_out_of_sight(&run->plan.blueprint.view, command[i], real))
			return put_missing(to, real, real);
	return false;
}

/* A line for a shell names its files inside one argument. */
static bool about_words(const struct run *run, struct buffer *to)
{
	char real[PATH_MAX], line[PATH_MAX], *rest, *word;
	size_t left = ARGUMENTS_MAX;
	struct stat status;

	FOR_EACH_STRING (argument, run->request->command + 1) {
		snprintf(rest = line, sizeof line, "%s", *argument);
		while (left > 0 && (word = strsep(&rest, " \t\n;|&<>()'\""))) {
			left--;
			if (is_out_of_sight(&run->plan.blueprint.view, word, real) &&
			    stat(real, &status) == 0 && S_ISREG(status.st_mode))
				return put_missing(to, real, real);
		}
	}
	return false;
}

static bool about_the_toolchain(const struct run *run, struct buffer *to)
{
	const struct command_file *program = &run->plan.program;
	char prefix[PATH_MAX];

	if (!*program->alone || !find_toolchain(program->alone, run->request->home, prefix))
		return false;
	buffer_printf(
		to, "of %s the box sees only the program's own file; to show the rest, add --ro %s",
		prefix, prefix);
	return true;
}

static bool about_denials(const struct stint_report *report, struct buffer *to)
{
	if (report->denied_count <= 0)
		return false;
	buffer_printf(
		to,
		"the policy denied %s%s; \"stint policy learn\" writes one for --policy that allows what the program needs",
		report->denied[0].name, report->denied_count > 1 ? " and more" : "");
	return true;
}

static bool about_writing(const struct run *run, struct buffer *to)
{
	if (!run->clues.may_want_to_write || !view_has(&run->plan.blueprint.view, SHARE_DEFAULT))
		return false;
	buffer_printf(
		to,
		"the working directory is read-only in the box; if the program must write there, add --rw .");
	/* Any complaint passes for one about writing, and CUDA's is the likeliest other. */
	if (!run->request->spec.gpu && access("/dev/nvidiactl", F_OK) == 0)
		buffer_printf(to, "; if it needs a GPU, add --gpu 0");
	return true;
}

char *hint_for(const struct run *run, const struct stint_report *report)
{
	struct buffer text = {0};
	bool found = false;

	if (run->request->spec.no_sandbox)
		return NULL;
	if (run->clues.exec_errno == ENOENT)
		found = about_the_exec(run, &text);
	else if (report->verdict == STINT_SYSCALL)
		found = about_denials(report, &text);
	else if (report->verdict == STINT_EXIT || report->verdict == STINT_SIGNAL)
		found = about_the_toolchain(run, &text) || about_arguments(run, &text) ||
			about_denials(report, &text) || about_words(run, &text) ||
			about_writing(run, &text);
	if (!found || text.failed)
		buffer_free(&text);
	return (char *)text.data;
}
