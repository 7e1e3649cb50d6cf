/* Commands that each make one call that a box should refuse, in a form that does no harm. */
#include "payload.h"

#include <ctype.h>
#include <linux/bpf.h>
#include <linux/capability.h>
#include <linux/io_uring.h>
#include <linux/openat2.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>

static int attempt(long result)
{
	must(result);
	return 0;
}

static long argument(const char *text)
{
	return isdigit(*text) || *text == '-' ? integer(text) : (long)text;
}

/* NUMBER A B C D: each argument is a number, or else a string. */
COMMAND(call, 5)
{
	return attempt(syscall(integer(args[0]), argument(args[1]), argument(args[2]),
			       argument(args[3]), argument(args[4]), 0L, 0L));
}

#ifdef __x86_64__
COMMAND(unshare_as_i386, 0)
{
	int result = 310;

	__asm__ volatile("int $0x80"
			 : "+a"(result)
			 : "b"(CLONE_NEWUSER)
			 : "r8", "r9", "r10", "r11", "memory");
	errno = -result;
	return attempt(result);
}
#endif

static int collect(long child)
{
	if (must(child) == 0)
		_exit(0);
	return attempt(wait(NULL));
}

COMMAND(clone_user_namespace, 0)
{
	return collect(syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0L, 0L, 0L, 0L));
}

COMMAND(clone3_user_namespace, 0)
{
	struct clone_args request = {.flags = CLONE_NEWUSER, .exit_signal = SIGCHLD};

	return collect(syscall(SYS_clone3, &request, sizeof request));
}

/* In namespaces of its own, so that the mount ends with it. */
COMMAND(mount, 0)
{
	must(unshare(CLONE_NEWUSER | CLONE_NEWNS));
	return attempt(mount(".", ".", NULL, MS_BIND | MS_REC, NULL));
}

COMMAND(io_uring, 0)
{
	return attempt(syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0}));
}

COMMAND(bpf_map, 0)
{
	static union bpf_attr map = {
		.map_type = BPF_MAP_TYPE_ARRAY, .key_size = 4, .value_size = 4, .max_entries = 1};

	return attempt(syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof map));
}

COMMAND(perf_event, 0)
{
	struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
					.size = sizeof event,
					.config = PERF_COUNT_SW_TASK_CLOCK,
					.exclude_kernel = true};

	return attempt(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0));
}

/* PATH MODE */
COMMAND(openat2, 2)
{
	struct open_how how = {.flags = O_WRONLY | O_CREAT, .mode = integer(args[1])};

	return attempt(syscall(SYS_openat2, AT_FDCWD, args[0], &how, sizeof how));
}

COMMAND(give_capability, 1)
{
	struct vfs_cap_data data = {.magic_etc = VFS_CAP_REVISION_2,
				    .data[0].permitted = 1 << CAP_LEASE};

	return attempt(setxattr(args[0], "security.capability", &data, sizeof data, 0));
}

static int connect_to(const void *address, socklen_t size)
{
	const struct sockaddr *general = address;

	return attempt(connect(must(socket(general->sa_family, SOCK_STREAM, 0)), general, size));
}

static struct sockaddr_in loopback(int port)
{
	return (struct sockaddr_in){AF_INET, htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

COMMAND(connect_loopback, 1)
{
	struct sockaddr_in address = loopback(integer(args[0]));

	return connect_to(&address, sizeof address);
}

/* A leading @ makes the name abstract. */
COMMAND(connect_unix, 1)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};

	snprintf(address.sun_path, sizeof address.sun_path, "%s", args[0]);
	if (address.sun_path[0] == '@')
		address.sun_path[0] = '\0';
	return connect_to(&address, sizeof address);
}

/* PORT: leaves a connection in TIME_WAIT, which keeps the port from being bound again. */
COMMAND(serve_self, 1)
{
	struct sockaddr_in address = loopback(integer(args[0]));
	int server = must(socket(AF_INET, SOCK_STREAM, 0));

	must(bind(server, (struct sockaddr *)&address, sizeof address));
	must(listen(server, 1));
	connect_to(&address, sizeof address);
	return close(must(accept(server, NULL, NULL)));
}
