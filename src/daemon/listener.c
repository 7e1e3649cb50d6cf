#include "daemon/listener.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "daemon/config.h"
#include "model/service.h"

#define FIRST_PASSED_FD 3
#define DEFAULT_GROUP "stint"

static bool is_activated(void)
{
	const char *pid = getenv("LISTEN_PID");

	return pid && strtol(pid, NULL, 10) == getpid();
}

static bool has_option(int fd, int option, int wanted)
{
	int value;

	return getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value}) == 0 &&
	       value == wanted;
}

static int take_passed(void)
{
	const int fd = FIRST_PASSED_FD;

	if (!streq(getenv("LISTEN_FDS") ?: "", "1") || !has_option(fd, SO_DOMAIN, AF_UNIX) ||
	    !has_option(fd, SO_TYPE, SOCK_SEQPACKET) || !has_option(fd, SO_ACCEPTCONN, true))
		return error_set(
			EINVAL,
			"the socket unit must have one ListenSequentialPacket= with a path, and Accept=no");
	if (fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 || fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
		return error_errno("cannot use the socket that was passed");
	return fd;
}

/* Without the default group on the machine, only root may connect. */
static int find_group(const char *name, gid_t *ret)
{
	const int r = config_find_group(name ?: DEFAULT_GROUP, ret);

	if (r == -EINVAL && !name)
		*ret = 0;
	else if (r < 0)
		return error_wrap(r, "--group");
	return 0;
}

/* Only a socket on which nobody listens is replaced. */
static int clear_path(const char *path)
{
	AUTO_CLOSE int probe = -1;
	struct stat status;

	if (lstat(path, &status) < 0)
		return 0;
	if (!S_ISSOCK(status.st_mode))
		return error_set(EEXIST, "%s exists, and is no socket. Name another with --socket",
				 path);
	probe = service_connect(path);
	if (probe != -ECONNREFUSED)
		return error_set(
			EADDRINUSE,
			"%s is in use. Stop what listens there, or name another with --socket",
			path);
	return unlink(path) < 0 ? error_errno("cannot remove %s", path) : 0;
}

static int make_socket(const char *path, gid_t group)
{
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	int r = service_address(path, &address);
	mode_t mask;

	if (r < 0 || (r = clear_path(path)) < 0)
		return r;
	mask = umask(0117);
	r = fd < 0 ? -1 : bind(fd, (struct sockaddr *)&address, sizeof address);
	umask(mask);
	if (r < 0 || lchown(path, 0, group) < 0 || listen(fd, SOMAXCONN) < 0)
		return error_errno("cannot listen at %s", path);
	return fd_take(&fd);
}

int listener_open(const char *path, const char *group, const char **ret_made)
{
	gid_t gid;
	int r;

	if (is_activated())
		return take_passed();
	if ((r = find_group(group, &gid)) >= 0 && (r = make_socket(path, gid)) >= 0)
		*ret_made = path;
	return r;
}
