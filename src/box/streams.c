#include "box/streams.h"

#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <termios.h>

#include "base/error.h"
#include "base/io.h"
#include "base/path.h"
#include "base/sealed.h"
#include "base/syscalls.h"

#define DEFAULT_OUTPUT_LIMIT GIB
/* Up to this size a copy is cheaper than a mount. */
#define COPY_MAX ((off_t)MIB)

static bool is_own_terminal(int fd)
{
	const pid_t session = tcgetsid(fd);

	return session >= 0 && session == getsid(0);
}

int streams_plan(const struct request *request, struct stream_plan *ret)
{
	struct stream_plan plan = {.limit = request->spec.max_output_bytes ?: DEFAULT_OUTPUT_LIMIT};
	struct stat status[STREAMS];
	unsigned files = 0;

	for (int i = 0; i < STREAMS; i++) {
		if (fstat(request->streams[i], &status[i]) < 0)
			return error_errno("cannot examine descriptor %d", i);
		files |= (unsigned)S_ISREG(status[i].st_mode) << i;
		plan.pipes |= (unsigned)S_ISFIFO(status[i].st_mode) << i;
		if (S_ISCHR(status[i].st_mode) && is_own_terminal(request->streams[i]))
			plan.terminal |= 1U << i;
	}
	plan.truncated = files & OUTPUTS & (unsigned)request->named_streams;
	plan.counted = request->spec.max_output_bytes ? OUTPUTS : plan.truncated;
	if (request->worker.seat)
		plan.truncated = 0;
	if (request->capture)
		plan.counted |= 1U << STDOUT_FILENO;
	if (request->conversing)
		plan.counted &= ~(1U << STDOUT_FILENO);
	/* Through a file's descriptor a program could read it, empty it or change its mode. */
	plan.relayed = plan.counted | (request->spec.no_sandbox ? 0 : files & OUTPUTS);
	plan.one_file = plan.relayed == OUTPUTS && io_same_file(&status[1], &status[2]);
	plan.joined = plan.one_file && !request->capture;
	if (plan.joined && plan.counted)
		plan.counted = OUTPUTS;
	plan.terminal &= ~plan.relayed;
	*ret = plan;
	return 0;
}

size_t streams_relay_count(const struct stream_plan *plan)
{
	return (size_t)__builtin_popcount(plan->relayed) - plan->joined;
}

struct reopening {
	char path[PATH_MAX];
	int idmap; /* or -1 */
	int fd;
};

static int reopen_here(void *data)
{
	struct mount_attr change = {.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID};
	struct reopening *reopening = data;
	AUTO_CLOSE int tree =
		open_tree(AT_FDCWD, reopening->path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);

	if (reopening->idmap >= 0) {
		change.attr_set |= MOUNT_ATTR_IDMAP;
		change.userns_fd = (unsigned)reopening->idmap;
	}
	if (tree >= 0 && mount_setattr(tree, "", AT_EMPTY_PATH, &change, sizeof change) == 0)
		reopening->fd =
			open(path_of_fd(tree).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return 0;
}

/* The same file, through a read-only mount that is attached nowhere. -1 if there can be none. */
static int reopen_read_only(int file, const struct stat *status, const struct identity *identity)
{
	const bool private = identity->own_uid && !(status->st_mode & S_IROTH);
	AUTO_CLOSE int idmap =
		private ? identity_idmap(identity, status->st_uid, status->st_gid) : -1;
	struct reopening reopening = {.idmap = idmap, .fd = -1};
	struct stat found;
	pid_t child;

	/* Through stintd, root's box has no uid yet. */
	if ((private && (idmap < 0 || !identity->numbered)) ||
	    readlink(path_of_fd(file).text, reopening.path, PATH_MAX - 1) < 0)
		return -1;
	if (identity->own_uid)
		reopen_here(&reopening);
	else if ((child = run_in_child(CLONE_NEWUSER | CLONE_NEWNS, reopen_here, &reopening)) > 0)
		waitpid(child, NULL, 0);
	if (reopening.fd >= 0 &&
	    (fstat(reopening.fd, &found) < 0 || !io_same_file(status, &found) ||
	     fcntl(reopening.fd, F_SETFL, 0) < 0))
		fd_close(&reopening.fd);
	return reopening.fd;
}

/* Whether the program could read the file by its name in /proc, and could not change it. */
static bool suits_as_it_is(int file, const struct stat *status, const struct identity *identity)
{
	if ((fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY)
		return false;
	if (identity->own_uid)
		return (status->st_mode & S_IRWXO & ~S_IXOTH) == S_IROTH;
	return status->st_uid != identity->caller_uid && access(path_of_fd(file).text, W_OK) < 0 &&
	       (errno == EACCES || errno == EROFS);
}

static int protect_stdin(int *fd, const struct identity *identity, int *ret_original)
{
	AUTO_CLOSE int stand_in = -1;
	struct stat status;
	off_t position;

	if (fstat(*fd, &status) < 0)
		return error_errno("cannot examine stdin");
	if (!S_ISREG(status.st_mode) || suits_as_it_is(*fd, &status, identity))
		return 0;
	/* The kernel's own files have no size. */
	if (status.st_size == 0 || status.st_size > COPY_MAX)
		stand_in = reopen_read_only(*fd, &status, identity);
	if (stand_in < 0 && (stand_in = sealed_copy(*fd, status.st_size, "stdin")) < 0)
		return stand_in;
	if ((position = lseek(*fd, 0, SEEK_CUR)) < 0 || lseek(stand_in, position, SEEK_SET) < 0)
		return error_errno("cannot seek in stdin");
	*ret_original = *fd;
	*fd = fd_take(&stand_in);
	return 0;
}

/* A pipe has no name by which anyone else could use its wider mode. */
static int open_pipe_to_box(int fd, mode_t right)
{
	struct statfs system;
	struct stat status;

	if (fstatfs(fd, &system) < 0 ||
	    (system.f_type == PIPEFS_MAGIC &&
	     (fstat(fd, &status) < 0 || fchmod(fd, status.st_mode | right) < 0)))
		return error_errno("cannot hand a pipe to the box");
	return 0;
}

/* The terminal's own node belongs to the caller, but anyone in its session may open this one. */
static int open_terminal_to_box(int *fd)
{
	int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);

	if (terminal < 0)
		return error_errno("cannot hand the terminal to the box");
	fd_close(fd);
	*fd = terminal;
	return 0;
}

int streams_adapt(struct request *request, const struct stream_plan *plan,
		  const struct identity *identity, bool share_session, int *ret_original)
{
	int r = 0;

	*ret_original = -1;
	if (request->spec.no_sandbox)
		return 0;
	for (int i = 0; r >= 0 && identity->own_uid && i < STREAMS; i++)
		if ((plan->pipes & ~plan->relayed) >> i & 1)
			r = open_pipe_to_box(request->streams[i],
					     i == STDIN_FILENO ? S_IROTH : S_IWOTH);
		else if (share_session && plan->terminal >> i & 1)
			r = open_terminal_to_box(&request->streams[i]);
	return r < 0 ? r : protect_stdin(&request->streams[STDIN_FILENO], identity, ret_original);
}

void streams_carry_position(int stand_in, int original)
{
	off_t position = lseek(stand_in, 0, SEEK_CUR);

	if (position >= 0)
		lseek(original, position, SEEK_SET);
}
