#include "cli/report_file.h"

#include <stdio.h>

#include "base/error.h"
#include "base/io.h"
#include "model/guarded.h"
#include "model/report.h"

static int check_not_a_stream(const struct report_file *file, const struct stint_spec *spec)
{
	const char *const options[] = {"stdin", "stdout", "stderr", "expect", "trace", "profile"};
	const char *const paths[] = {spec->stdin_path, spec->stdout_path, spec->stderr_path,
				     spec->expect,     spec->trace,       spec->profile};
	struct stat status;

	if (fstat(STDIN_FILENO, &status) == 0 && io_same_file(&status, &file->opened))
		return error_set(EINVAL, "%s is also standard input: name another", file->path);
	for (size_t i = 0; i < LENGTH(paths); i++)
		if (paths[i] && stat(paths[i], &status) == 0 &&
		    io_same_file(&status, &file->opened))
			return error_set(EINVAL, "%s is also the file of --%s: name another",
					 file->path, options[i]);
	return 0;
}

static int open_by_name(struct report_file *file, const struct stint_spec *spec)
{
	AUTO_CLOSE int fd = guarded_open(spec, file->path, O_WRONLY | O_CREAT);
	int r;

	if (fd < 0)
		return fd;
	if (fstat(fd, &file->opened) < 0)
		return error_errno("cannot open %s", file->path);
	file->replace = S_ISREG(file->opened.st_mode);
	r = file->replace ? check_not_a_stream(file, spec) : 0;
	if (r < 0)
		return r;
	if (file->replace && file->opened.st_size > 0 && ftruncate(fd, 0) < 0)
		return error_errno("cannot empty %s", file->path);
	return fd_take(&fd);
}

int report_file_open(const struct stint_spec *spec, const char *path, struct report_file *ret)
{
	struct report_file file = {.path = path};
	int named = path_named_fd(path, STDOUT_FILENO);

	file.fd = named >= 0 ? io_dup_named(path, named, O_WRONLY) : open_by_name(&file, spec);
	if (file.fd < 0)
		return error_wrap(file.fd, "--report");
	*ret = file;
	return 0;
}

static bool still_in_place(const struct report_file *file, const struct stint_spec *spec)
{
	AUTO_CLOSE int fd = guarded_open(spec, file->path, O_WRONLY | O_NONBLOCK);
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && io_same_file(&status, &file->opened) &&
	       status.st_mode == file->opened.st_mode;
}

/* A directory is moved aside, since emptying it would mean walking a hostile tree. */
static int clear_name(int dir, const char *name)
{
	char aside[32];

	if (unlinkat(dir, name, 0) == 0 || errno == ENOENT)
		return 0;
	snprintf(aside, sizeof aside, "displaced-%d", getpid());
	return errno == EISDIR ? renameat(dir, name, dir, aside) : -1;
}

static int create_afresh(struct report_file *file, const struct stint_spec *spec)
{
	const char *name;
	AUTO_CLOSE int dir = guarded_open_parent(spec, file->path, &name);

	fd_close(&file->fd);
	if (dir < 0)
		return error_wrap(dir, "the box tampered with its directory");
	if (clear_name(dir, name) == 0)
		file->fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				  file->opened.st_mode & DEFFILEMODE);
	return file->fd < 0 ? error_errno("cannot replace what the box left there") : 0;
}

static int write_report(struct report_file *file, const struct stint_spec *spec,
			const struct stint_report *report)
{
	AUTO_FREE char *json = NULL;
	size_t size;
	int r = report_json(report, &json);

	if (r >= 0 && file->replace && (spec->rw || spec->no_sandbox) &&
	    !still_in_place(file, spec))
		r = create_afresh(file, spec);
	if (r < 0)
		return r;
	size = strlen(json);
	json[size++] = '\n';
	r = io_write_all(file->fd, json, size);
	if (r < 0)
		return r;
	/* Cuts off whatever the box wrote there. */
	if ((file->replace && ftruncate(file->fd, (off_t)size) < 0) ||
	    close(fd_take(&file->fd)) < 0)
		return error_errno("cannot write");
	return 0;
}

int report_file_finish(struct report_file *file, const struct stint_spec *spec,
		       const struct stint_report *report)
{
	int r = write_report(file, spec, report);

	fd_close(&file->fd);
	return r < 0 ? error_wrap(r, "no report in %s", file->path) : 0;
}
