#include "cli/bench/programs.h"

#include <stdio.h>

#include "base/error.h"
#include "base/strv.h"
#include "model/guarded.h"
#include "sandbox/view.h"

#define SPACES " \t\r"
#define OPERATORS "|&;()`\n"
#define REDIRECTIONS "<>"
#define SHARES_MAX 256

/* After one of these, and its options, comes another command. */
static const char *const leading_words[] = {
	"!",     "{",       "if",   "then",   "else",    "elif",    "while", "until",
	"do",    "exec",    "time", "env",    "command", "timeout", "nice",  "nohup",
	"xargs", "taskset", "chrt", "stdbuf", "setsid",  "numactl", NULL};

struct search {
	const struct stint_spec *spec;
	struct view view;
	char **ro;
};

static const char *take_word(const char *at, char word[PATH_MAX])
{
	const char *home = after_prefix(at, "~/") ? getenv("HOME") : NULL;
	size_t length = strnlen(home ?: "", PATH_MAX - 1);
	char quote = '\0';

	memcpy(word, home ?: "", length);
	for (at += !!home; *at && (quote || !strchr(SPACES OPERATORS REDIRECTIONS, *at)); at++) {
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

static int share(struct search *search, const char *path)
{
	char place[PATH_MAX], real[PATH_MAX];
	const char *missing;

	/* A link that an earlier box left in a writable share is not followed. */
	if (path_join(search->view.cwd ?: "/", path, place) < 0 ||
	    guarded_resolve(search->spec, place, real) < 0)
		return 0;
	missing = !view_shows(&search->view, place)  ? place
		  : !view_shows(&search->view, real) ? real
						     : NULL;
	if (!missing || strv_contains(strv_const(search->ro), missing) ||
	    strv_length(strv_const(search->ro)) >= SHARES_MAX)
		return 0;
	return strv_append(&search->ro, missing) < 0 ? error_no_memory() : 0;
}

static const char *search_path(const struct stint_spec *spec)
{
	const char *path = getenv("PATH");

	FOR_EACH_STRING (variable, spec->env)
		path = after_prefix(*variable, "PATH=") ?: path;
	return path ?: "";
}

static int share_from_path(struct search *search, const char *name)
{
	char path[PATH_MAX];

	for (const char *at = search_path(search->spec); *at; at += *at == ':') {
		const int length = (int)strcspn(at, ":");

		if (snprintf(path, sizeof path, "%.*s/%s", length ?: 1, length ? at : ".", name) <
			    PATH_MAX &&
		    is_program(path))
			return share(search, path);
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
			if (strchr(word, '/') ? is_program(word) : *word)
				r = strchr(word, '/') ? share(search, word)
						      : share_from_path(search, word);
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
	    (r = view_plan(spec, (struct view_caller){getenv("HOME"), getenv("PWD")},
			   &search.view)) >= 0)
		r = share_commands(&search, line);
	view_free(&search.view);
	*ret_ro = search.ro;
	return r;
}
