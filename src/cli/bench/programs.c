#include "cli/bench/programs.h"

#include <stdio.h>

#include "base/error.h"
#include "base/strv.h"
#include "model/environment.h"
#include "model/guarded.h"
#include "model/spec.h"
#include "sandbox/view.h"

#define SPACES " \t\r"
#define OPERATORS "|&;()`\n"
#define REDIRECTIONS "<>"
/* After one of these, and its options, comes another command. */
static const char *const leading_words[] = {
	"!",     "{",       "if",   "then",   "else",    "elif",    "while", "until",
	"do",    "exec",    "time", "env",    "command", "timeout", "nice",  "nohup",
	"xargs", "taskset", "chrt", "stdbuf", "setsid",  "numactl", NULL};

struct search {
	const struct stint_spec *spec;
	struct view view;
	const char **environment; /* the box's */
	char **ro;
};

static const char *take_word(const char *at, char word[PATH_MAX])
{
	size_t length = 0;
	char quote = '\0';

	for (; *at && (quote || !strchr(SPACES OPERATORS REDIRECTIONS, *at)); at++) {
		if (quote ? *at == quote : *at == '\'' || *at == '"') {
			quote = quote ? '\0' : *at;
			continue;
		}
		at += *at == '\\' && at[1] && quote != '\'';
		word[length] = *at;
		length += length < PATH_MAX - 1;
	}
	word[length] = '\0';
	return at;
}

static bool is_program(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static int add(struct search *search, const char *text)
{
	if (strv_contains(strv_const(search->ro), text) ||
	    strv_length(strv_const(search->ro)) >= SPEC_PATHS_MAX)
		return 0;
	return strv_append(&search->ro, text) < 0 ? error_no_memory() : 0;
}

/* The path starts from one directory on the host, and from another in the box. */
static int share(struct search *search, const char *path, const char *from, const char *from_in_box)
{
	char source[PATH_MAX], real[PATH_MAX], place[PATH_MAX], moved[2 * PATH_MAX];
	const struct view *view = &search->view;
	int r = 0;

	/* A link that an earlier box left in a writable share is not followed. */
	if (!from || !from_in_box || path_join(from, path, source) < 0 || !is_program(source) ||
	    guarded_resolve(search->spec, source, real) < 0 ||
	    path_join(from_in_box, path, place) < 0)
		return 0;
	if (!view_shows(view, source) || !view_shows(view, real))
		r = add(search, view_shows(view, source) ? real : source);
	if (r < 0 || streq(place, source) || view_origin(view, place, moved) != ORIGIN_NONE)
		return r;
	snprintf(moved, sizeof moved, "%s:%s", real, place);
	return add(search, moved);
}

static int share_path(struct search *search, const char *path)
{
	const char *at_home = after_prefix(path, "~/") ?: after_prefix(path, "$HOME/");
	const char *cwd = search->view.cwd ?: "/";

	if (at_home)
		return share(search, at_home, getenv("HOME"),
			     environment_get(search->environment, "HOME"));
	/* A share beneath the working directory makes the box start there. */
	return share(search, path, cwd, after_prefix(path, "../") ? search->view.start : cwd);
}

static int share_program(struct search *search, const char *name)
{
	char path[PATH_MAX];

	if (strchr(name, '/'))
		return share_path(search, name);
	for (const char *at = environment_get(search->environment, "PATH") ?: ""; *at;
	     at += *at == ':') {
		const int length = (int)strcspn(at, ":");

		if (snprintf(path, sizeof path, "%.*s/%s", length ?: 1, length ? at : ".", name) <
			    PATH_MAX &&
		    is_program(path))
			return share_path(search, path);
		at += length;
	}
	return 0;
}

static bool precedes_command(const char *word)
{
	return strv_contains(leading_words, word) || strchr(word, '=') ||
	       strspn(word, "-0123456789") > 0;
}

/* Arguments are left alone: naming a file, even an executable one, does not show it. */
static int share_commands(struct search *search, const char *at)
{
	bool is_command = true, redirected = false;
	char word[PATH_MAX];
	int r = 0;

	while (r >= 0 && *(at += strspn(at, SPACES))) {
		if (strchr(OPERATORS REDIRECTIONS, *at)) {
			redirected = strchr(REDIRECTIONS, *at) || (redirected && *at == '&');
			is_command |= !redirected;
			at++;
			continue;
		}
		at = take_word(at, word);
		if (is_command && !redirected) {
			r = share_program(search, word);
			is_command = precedes_command(word);
		}
		redirected = false;
	}
	return r;
}

int programs_share(const struct stint_spec *spec, const char *line, char ***ret_ro)
{
	struct search search = {.spec = spec, .ro = strv_copy(spec->ro ?: (const char *[]){NULL})};
	int r = search.ro ? 0 : error_no_memory();

	if (r >= 0 && !spec->no_sandbox && !spec->root &&
	    (r = environment_make(spec, &search.environment)) >= 0 &&
	    (r = view_plan(spec, (struct view_caller){getenv("HOME"), getenv("PWD")},
			   &search.view)) >= 0)
		r = share_commands(&search, line);
	view_free(&search.view);
	free(search.environment);
	*ret_ro = search.ro;
	return r;
}
