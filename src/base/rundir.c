#include "base/rundir.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"

#define VARIABLE "STINT_RUNTIME_DIR"

static int directory = -1;
static char assignment[sizeof VARIABLE + PATH_MAX];
static char *const path = assignment + sizeof VARIABLE;

static int open_private(const char *wanted)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	AUTO_CLOSE int fd = open(wanted, flags);
	struct stat status;

	if (fd < 0 && errno == ENOENT && (mkdir(wanted, 0700) == 0 || errno == EEXIST))
		fd = open(wanted, flags);
	if (fd < 0 || fstat(fd, &status) < 0 || !realpath(wanted, path))
		return error_errno("cannot use %s as the runtime directory", wanted);
	/* Whoever can write here chooses the seccomp filters. */
	if (status.st_uid != geteuid() || (status.st_mode & 022))
		return error_set(EPERM,
				 "cannot use %s as the runtime directory: it is not yours alone. "
				 "Name another in " VARIABLE,
				 wanted);
	return fd_take(&fd);
}

/* The choice ignores XDG_RUNTIME_DIR, so that all of a user's processes see the same leases. */
static int open_default(void)
{
	char wanted[64] = "/run/stint";
	int fd;

	if (geteuid() != 0)
		snprintf(wanted, sizeof wanted, "/run/user/%u/stint", geteuid());
	fd = open_private(wanted);
	if (fd >= 0)
		return fd;
	snprintf(wanted, sizeof wanted, "/tmp/stint-%u", geteuid());
	return open_private(wanted);
}

int rundir_fd(void)
{
	if (directory < 0) {
		const char *chosen = secure_getenv(VARIABLE);

		memcpy(assignment, VARIABLE "=", sizeof VARIABLE);
		directory = chosen && *chosen ? open_private(chosen) : open_default();
	}
	return directory;
}

const char *rundir_path(void)
{
	return path;
}

const char *rundir_assignment(void)
{
	return assignment;
}
