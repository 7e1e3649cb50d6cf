#include "judge/judge.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/io.h"
#include "base/strv.h"
#include "base/words.h"
#include "model/environment.h"
#include "model/guarded.h"
#include "model/report.h"
#include "sandbox/command.h"
#include "sandbox/places.h"
#include "sandbox/scratch.h"
#include "sandbox/system.h"

#define NOTES_MAX (64 * MIB)
#define LAST_NOTE_MAX 256

/* Exit statuses of testlib. From PARTLY up, they carry a score. */
enum {
	ACCEPTED,
	WRONG_ANSWER,
	BAD_FORMAT,
	JUDGE_FAILED,
	DIRT,
	POINTS = 7,
	EARLY_END,
	PARTLY = 16,
	PARTLY_LAST = 116
};

static int add_file(struct judge *judge, const char *path, const struct stint_spec *spec,
		    char ***secrets)
{
	char real[PATH_MAX];
	struct stat status;
	int r;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return 0;
	r = guarded_resolve(spec, path, real);
	if (r < 0 || (system_shows(real, false) && !place_is_a_source_tree(real)))
		return r;
	return strv_append(&judge->files, path) < 0 || strv_append(secrets, real) < 0
		       ? error_no_memory()
		       : 0;
}

static int add_files(struct judge *judge, const struct request *program, char ***secrets)
{
	const char *name = judge->words[0];
	CLEANUP(command_file_free) struct command_file found = {0};
	int r = 0;

	FOR_EACH_STRING (word, judge->words + !strchr(name, '/'))
		if (r >= 0)
			r = add_file(judge, *word, &program->spec, secrets);
	/* A bare name before a file is an interpreter's, which the program may need too. */
	if (r >= 0 && !judge->files && !strchr(name, '/') &&
	    command_find(&(struct stint_spec){0}, name,
			 environment_get(program->environment, "PATH"), &(struct view){0},
			 &found) >= 0)
		r = add_file(judge, found.path, &program->spec, secrets);
	return r;
}

int judge_parse(struct judge *judge, const char *command, const struct request *program,
		char ***secrets)
{
	int r;

	if (command && ((r = words_split(command, &judge->words)) < 0 ||
			(r = add_files(judge, program, secrets)) < 0))
		return error_wrap(r, "--%s", judge->role);
	return 0;
}

static bool is_writable(const struct view *view, const char *path)
{
	for (size_t i = 0; i < view->count; i++)
		if (view->shares[i].kind == SHARE_RW && path_beneath(path, view->shares[i].source))
			return true;
	return false;
}

static const char **list_shares(const struct judge *judge, const struct view *view)
{
	const char **shares = strv_borrow(strv_const(judge->files), view->count);
	size_t count = strv_length(shares);

	for (const struct share *share = view->shares; shares && share < view->shares + view->count;
	     share++)
		if ((share->kind == SHARE_RO || share->kind == SHARE_SYSTEM) &&
		    streq(share->source, share->place) && !is_writable(view, share->source))
			shares[count++] = share->source;
	return shares;
}

static int open_streams(struct judge *judge, int streams[STREAMS])
{
	if ((judge->notes = memfd_create("notes", MFD_CLOEXEC)) < 0 ||
	    (streams[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC)) < 0 ||
	    (streams[STDOUT_FILENO] = fcntl(judge->notes, F_DUPFD_CLOEXEC, 0)) < 0 ||
	    (streams[STDERR_FILENO] = fcntl(judge->notes, F_DUPFD_CLOEXEC, 0)) < 0)
		return error_errno("cannot make the streams of the %s", judge->role);
	return 0;
}

int judge_request(struct judge *judge, const struct request *program, const struct view *view,
		  uint64_t time_ns, const int papers[PAPERS])
{
	struct request *request;
	char path[32];

	for (int i = 0; i < PAPERS; i++) {
		snprintf(path, sizeof path, "/dev/%s", scratch_papers[i]);
		if (strv_append(&judge->words, path) < 0)
			return error_no_memory();
	}
	for (const struct share *share = view->shares; share < view->shares + view->count; share++)
		if (share->kind == SHARE_RW && S_ISDIR(share->status.st_mode) &&
		    strv_append(&judge->tainted, share->source) < 0)
			return error_no_memory();
	judge->notes = -1;
	request = judge->request = request_new();
	if (!request)
		return error_no_memory();
	request->command = strv_borrow(strv_const(judge->words), 0);
	request->environment = strv_borrow(program->environment, 0);
	request->home = program->home;
	request->pwd = program->pwd;
	request->spec = (struct stint_spec)STINT_INIT(
		stint_spec, .time_ns = time_ns, .max_output_bytes = NOTES_MAX,
		.parallel = program->spec.parallel, .ro = list_shares(judge, view),
		.show_cwd = program->spec.show_cwd && view->cwd && !is_writable(view, view->cwd));
	request->caller = program->caller;
	request->tainted = strv_const(judge->tainted);
	request->papers = papers;
	request->is_judge = true;
	if (!request->command || !request->environment || !request->spec.ro)
		return error_no_memory();
	return open_streams(judge, request->streams);
}

static bool is_rejection(int status)
{
	return status == WRONG_ANSWER || status == BAD_FORMAT || status == DIRT ||
	       status == POINTS || status == EARLY_END ||
	       (status >= PARTLY && status <= PARTLY_LAST);
}

bool judge_rule(const struct judge *judge, const struct stint_report *own,
		struct stint_report *report)
{
	char text[LAST_NOTE_MAX];
	const char *note = io_last_line(judge->notes, text, sizeof text),
		   *colon = *note ? ": " : "";

	if (own->verdict == STINT_OK)
		return true;
	if (own->verdict == STINT_CANCELLED)
		report_decide(report, STINT_CANCELLED, own->exit_status, "%s", own->message);
	else if (own->verdict == STINT_EXIT && is_rejection(own->exit_code))
		report_decide(report, STINT_WRONG, STATUS_WRONG, "the %s rejected the answer%s%s",
			      judge->role, colon, note);
	else if (own->verdict == STINT_SIGNAL && own->signal == SIGPIPE &&
		 judge->request->conversing)
		report_decide(report, STINT_WRONG, STATUS_WRONG,
			      "it stopped listening before the %s had finished", judge->role);
	else
		report_decide(report, STINT_ERROR, STATUS_ERROR, "the %s failed: %s%s%s",
			      judge->role, own->message, colon, note);
	if (report->verdict == STINT_ERROR && own->hint && !report->hint)
		report->hint = strdup(own->hint);
	return false;
}

void judge_free(struct judge *judge)
{
	if (judge->request)
		fd_close(&judge->notes);
	request_free(judge->request);
	strv_free(&judge->words);
	strv_free(&judge->files);
	strv_free(&judge->tainted);
}
