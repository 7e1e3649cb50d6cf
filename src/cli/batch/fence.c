#include "cli/batch/fence.h"

#include <stdio.h>

#include "base/error.h"
#include "base/io.h"
#include "base/strv.h"
#include "base/words.h"
#include "judge/collect.h"
#include "model/guarded.h"

static const char *const own_names[FENCED_FILES] = {"the file of jobs", "the file of results",
						    "the CSV file"};

/* As realpath, for a path whose last parts may not exist yet. */
static int resolve(const char *path, char real[PATH_MAX])
{
	char head[PATH_MAX], base[PATH_MAX];
	size_t length = strnlen(path, PATH_MAX - 1);

	for (;;) {
		*(char *)mempcpy(head, path, length) = '\0';
		if (realpath(length > 0 ? head : *path == '/' ? "/" : ".", base))
			return path_join(base, path + length + strspn(path + length, "/"), real);
		if (length == 0)
			return error_errno("cannot find the working directory");
		while (length > 0 && path[--length] != '/')
			;
	}
}

static int note_writable(struct fence *fence, const struct stint_spec *spec)
{
	char path[PATH_MAX], real[PATH_MAX];

	FOR_EACH_STRING (share, spec->rw) {
		int r;

		share_split(*share, path);
		if ((r = resolve(path, real)) < 0)
			return r;
		if (json_object_set_new_nocheck(fence->writable, real, json_true()) < 0)
			return error_no_memory();
	}
	return 0;
}

/* What tells outputs apart: a real path, or else an inode. Empty for a terminal or /dev/null. */
static int identify(const char *path, int dash, char name[PATH_MAX])
{
	const int fd = path_named_fd(path, dash);
	struct stat status;

	*name = '\0';
	if ((fd < 0 ? stat(path, &status) : fstat(fd, &status)) < 0)
		return fd < 0 ? resolve(path, name) : error_errno("%s", path);
	if (S_ISREG(status.st_mode) && realpath(fd < 0 ? path : path_of_fd(fd).text, name))
		return 0;
	*name = '\0';
	if (!S_ISCHR(status.st_mode))
		snprintf(name, PATH_MAX, "%ju:%ju", (uintmax_t)status.st_dev,
			 (uintmax_t)status.st_ino);
	return 0;
}

static int check_not_own(const struct fence *fence, enum fenced among, const char *path,
			 const char *name)
{
	for (enum fenced file = 0; *name && file < among; file++)
		if (streq(name, fence->own[file]))
			return error_set(EINVAL, "%s is also %s: name another", path,
					 own_names[file]);
	return 0;
}

/* The batch empties its outputs before any job has read them. */
static int check_input(const struct fence *fence, const char *path)
{
	char name[PATH_MAX];
	int r = path ? identify(path, STDIN_FILENO, name) : 0;

	if (!path || r < 0 || *name != '/' || streq(name, fence->own[FENCED_JOBS]))
		return r;
	return check_not_own(fence, FENCED_FILES, path, name);
}

/* One job, whose files are being checked. */
struct claimant {
	const struct fence *fence;
	const struct joblist *list;
	uint32_t index;
	json_t *claims; /* the index of the job that writes each file */
};

/* A file can serve only one job, unless it is there to be replaced: after one of `forerunners`. */
static int claim(const struct claimant *by, const char *path, const char *const *forerunners)
{
	const struct listed_job *holder;
	char name[PATH_MAX];
	const json_t *earlier;
	int r = path ? identify(path, STDOUT_FILENO, name) : 0;

	if (!path || r < 0 || (r = check_not_own(by->fence, FENCED_FILES, path, name)) < 0)
		return r;
	if (*name != '/' || path_named_fd(path, STDOUT_FILENO) >= 0)
		return 0;
	earlier = json_object_get(by->claims, name);
	holder = &by->list->jobs[earlier ? json_integer_value(earlier) : by->index];
	if (holder != &by->list->jobs[by->index] && !strv_contains(forerunners, holder->id))
		return error_set(EINVAL, "%s is also the output of line %u, which would be lost",
				 path, holder->line);
	r = json_object_set_new_nocheck(by->claims, name, json_integer(by->index));
	return r < 0 ? error_no_memory() : 0;
}

static int survey(struct fence *fence, const struct joblist *list, uint32_t index, json_t *claims)
{
	const struct claimant claimant = {fence, list, index, claims};
	AUTO_JOBLINE struct jobline job = {0};
	struct stint_spec *spec = &job.spec;
	int r = joblist_get(list, index, &job);
	char path[PATH_MAX];

	if (r < 0 || (r = note_writable(fence, spec)) < 0)
		return r;
	if ((r = check_input(fence, spec->stdin_path)) < 0)
		return error_wrap(r, "\"stdin\"");
	if ((r = check_input(fence, spec->expect)) < 0)
		return error_wrap(r, "\"expect\"");
	if ((r = claim(&claimant, spec->stdout_path, NULL)) < 0)
		return error_wrap(r, "\"stdout\"");
	/* To stderr, "-" means its own descriptor. */
	if (spec->stderr_path && streq(spec->stderr_path, "-"))
		spec->stderr_path = "/dev/stderr";
	if ((r = claim(&claimant, spec->stderr_path, NULL)) < 0)
		return error_wrap(r, "\"stderr\"");
	if ((r = claim(&claimant, spec->trace, NULL)) < 0)
		return error_wrap(r, "\"trace\"");
	if ((r = claim(&claimant, spec->profile, NULL)) < 0)
		return error_wrap(r, "\"profile\"");
	FOR_EACH_STRING (item, spec->collect)
		if ((r = claim(&claimant, collection_destination(*item, path), job.after)) < 0)
			return error_wrap(r, "\"collect\"");
	return 0;
}

int fence_init(struct fence *fence, const struct joblist *list, const char *const own[FENCED_FILES])
{
	AUTO_JSON json_t *claims = json_object();
	int r;

	fence->writable = json_object();
	if (!claims || !fence->writable)
		return error_no_memory();
	for (enum fenced file = 0; file < FENCED_FILES; file++) {
		const int dash = file == FENCED_JOBS ? STDIN_FILENO : STDOUT_FILENO;

		if (own[file] &&
		    ((r = identify(own[file], dash, fence->own[file])) < 0 ||
		     (r = check_not_own(fence, file, own[file], fence->own[file])) < 0))
			return r;
		/* One socket may well bring the jobs, and take the results. */
		if (file == FENCED_JOBS && *fence->own[file] != '/')
			*fence->own[file] = '\0';
	}
	for (uint32_t i = 0; i < list->count; i++)
		if ((r = survey(fence, list, i, claims)) < 0)
			return joblist_blame(list, i, r);
	return 0;
}

void fence_free(struct fence *fence)
{
	json_decref(pointer_take(&fence->writable));
}

struct wary_job {
	const struct fence *fence;
	struct jobline *job;
};

static int distrust_if_writable(void *data, const char *directory, const char *link)
{
	const struct wary_job *wary = data;

	(void)link;
	return json_object_get(wary->fence->writable, directory)
		       ? jobline_add(wary->job, "distrust", directory)
		       : 0;
}

/* Has the job distrust each writable directory that the path leads through, from the root on. */
static int distrust(const struct fence *fence, const char *path, struct jobline *job)
{
	char cwd[PATH_MAX], whole[2 * PATH_MAX], real[PATH_MAX];
	int r;

	if (!path || json_object_size(fence->writable) == 0)
		return 0;
	if (*path != '/' && !getcwd(cwd, sizeof cwd))
		return error_errno("cannot find the working directory");
	snprintf(whole, sizeof whole, "%s/%.*s", *path == '/' ? "" : cwd, PATH_MAX - 1, path);
	r = path_walk(whole, real, distrust_if_writable, &(struct wary_job){fence, job});
	/* Opening the path will tell of a loop, and a checker's word need not be a path at all. */
	return r == -ELOOP ? 0 : r;
}

static int distrust_shares(const struct fence *fence, const char *const *shares,
			   struct jobline *job)
{
	char path[PATH_MAX];
	int r = 0;

	FOR_EACH_STRING (share, shares) {
		share_split(*share, path);
		r = r < 0 ? r : distrust(fence, path, job);
	}
	return r;
}

static int distrust_words(const struct fence *fence, const char *command, struct jobline *job)
{
	AUTO_STRV char **words = NULL;
	int r = command ? words_split(command, &words) : 0;

	FOR_EACH_STRING (word, words)
		r = r < 0 ? r : distrust(fence, *word, job);
	return r;
}

static int distrust_inputs(const struct fence *fence, struct jobline *job)
{
	const struct stint_spec *spec = &job->spec;
	const char *const paths[] = {job->command[0], spec->stdin_path, spec->expect,
				     spec->workdir,   spec->root,       spec->policy};
	const char *const *const lists[] = {spec->ro, spec->rw, spec->device, spec->hide};
	int r = distrust_words(fence, spec->checker, job);

	r = r < 0 ? r : distrust_words(fence, spec->interactor, job);
	for (size_t i = 0; r >= 0 && i < LENGTH(paths); i++)
		r = distrust(fence, paths[i], job);
	for (size_t i = 0; r >= 0 && i < LENGTH(lists); i++)
		r = distrust_shares(fence, lists[i], job);
	return r;
}

/* Each is made through its parent's descriptor, so that no link can come between. */
static int make_folders(const struct stint_spec *spec, const char *file)
{
	char folder[PATH_MAX], parent[PATH_MAX];

	for (const char *at = file, *end; (end = strchr(at, '/')); at = end + 1) {
		AUTO_CLOSE int dir = -1;

		snprintf(folder, sizeof folder, "%.*s", (int)(end - file), file);
		if (end == at || access(folder, F_OK) == 0)
			continue;
		snprintf(parent, sizeof parent, "%.*s.", (int)(at - file), file);
		dir = guarded_open(spec, parent, O_RDONLY | O_DIRECTORY);
		if (dir < 0)
			return dir;
		if (mkdirat(dir, folder + (at - file), 0777) < 0 && errno != EEXIST)
			return error_errno("cannot make the folder %s", folder);
	}
	return 0;
}

static int prepare_output(const struct fence *fence, const char *path, struct jobline *job)
{
	int r = distrust(fence, path, job);

	return r < 0 || !path ? r : make_folders(&job->spec, path);
}

/*
 * Results hold other jobs' output, and a job that could change the file of jobs would choose what
 * runs when the batch is resumed.
 */
static int hide_own(const struct fence *fence, struct jobline *job)
{
	int r = 0;

	for (enum fenced file = job->spec.rw ? FENCED_JOBS : FENCED_RESULTS; file < FENCED_FILES;
	     file++)
		if (r >= 0 && *fence->own[file] == '/' && access(fence->own[file], F_OK) == 0)
			r = jobline_add(job, "hide", fence->own[file]);
	return r;
}

int fence_prepare(struct fence *fence, struct jobline *job)
{
	const struct stint_spec *spec = &job->spec;
	char path[PATH_MAX];
	int r;

	/* A share that an earlier job made may not be where its path seemed to lead. */
	if ((r = note_writable(fence, spec)) < 0 || (r = distrust_inputs(fence, job)) < 0 ||
	    (r = prepare_output(fence, spec->stdout_path, job)) < 0 ||
	    (r = prepare_output(fence, spec->stderr_path, job)) < 0 ||
	    (r = prepare_output(fence, spec->trace, job)) < 0 ||
	    (r = prepare_output(fence, spec->profile, job)) < 0)
		return r;
	FOR_EACH_STRING (item, spec->collect)
		if ((r = prepare_output(fence, collection_destination(*item, path), job)) < 0)
			return r;
	return spec->no_sandbox ? 0 : hide_own(fence, job);
}

int fence_open(const struct fence *fence, const char *path, int flags)
{
	AUTO_JOBLINE struct jobline opener = {0};
	const int named = path_named_fd(path, STDOUT_FILENO);
	int r;

	if (named >= 0)
		return io_dup_named(path, named, O_WRONLY);
	r = prepare_output(fence, path, &opener);
	return r < 0 ? r : guarded_open(&opener.spec, path, flags | O_CREAT);
}

int fence_verify(const struct fence *fence, enum fenced file, int fd)
{
	const char *path = fence->own[file];
	char moved[PATH_MAX];
	struct stat named, held;

	if (json_object_size(fence->writable) == 0 || *path != '/' ||
	    (stat(path, &named) == 0 && fstat(fd, &held) == 0 && io_same_file(&named, &held)))
		return 0;
	return error_set(ESTALE, "%s has been moved to %s. Do not trust what is now at %s",
			 own_names[file], realpath(path_of_fd(fd).text, moved) ?: "nowhere", path);
}
