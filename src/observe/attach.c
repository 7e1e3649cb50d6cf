#include "observe/attach.h"

#include <linux/bpf.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/config.h"
#include "base/error.h"
#include "base/helper.h"
#include "observe/pins.h"

/* The kernel gives its first time namespace a fixed inode. */
#define HOST_TIME_NAMESPACE "time:[4026531834]"

/* A kernel without time namespaces has no such link. */
static bool has_own_clock(void)
{
	char name[32] = "";

	return readlink("/proc/self/ns/time_for_children", name, sizeof name - 1) > 0 &&
	       !streq(name, HOST_TIME_NAMESPACE);
}

int attach_check(void)
{
	const char *choice = secure_getenv("STINT_BPF");

	if (choice && streq(choice, "off"))
		return error_set(ECANCELED, "STINT_BPF is off. Unset it to use BPF");
	if (geteuid() != 0)
		return error_set(EPERM,
				 "only root may use BPF. Run stint with sudo, or " ADVICE_STINTD);
	if (has_own_clock())
		return error_set(ENOTSUP, "BPF does not see this time namespace's clock. "
					  "Run stint outside the namespace");
	return 0;
}

int attach_map(const char *name)
{
	char path[PATH_MAX];
	union bpf_attr request;
	int fd;

	memset(&request, 0, sizeof request);
	request.pathname = (uintptr_t)pins_path(name, path);
	fd = (int)syscall(SYS_bpf, BPF_OBJ_GET, &request, sizeof request);
	if (fd >= 0)
		return fd;
	if (errno == ENOSYS)
		return error_set(ENOSYS,
				 "this kernel or container has no bpf(2). "
				 "Use a kernel with CONFIG_BPF_SYSCALL, and allow the call");
	if (errno == EPERM)
		return error_set(EPERM, "bpf(2) is forbidden here. "
					"Allow the call, and grant CAP_SYS_ADMIN");
	return error_errno("cannot open %s", path);
}

/* What a refusal may depend on, so that a confined root's does not stand for a free one's. */
static void describe_caller(struct buffer *to)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct capabilities[_LINUX_CAPABILITY_U32S_3] = {0};
	struct stat users = {0};

	syscall(SYS_capget, &header, capabilities);
	stat("/proc/self/ns/user", &users);
	buffer_put_string(to, config_bpf_hash);
	buffer_put(to, capabilities, sizeof capabilities);
	buffer_put_u64(to, users.st_ino);
	buffer_put_u64(to, (uint64_t)prctl(PR_GET_SECCOMP));
}

/* The helper answers with nothing, or with a refusal that will last: that is worth caching. */
static int load(int (*call)(const char *, const struct buffer *, struct buffer *))
{
	AUTO_BUFFER struct buffer caller = {0};
	AUTO_BUFFER struct buffer refusal = {0};
	int r;

	describe_caller(&caller);
	r = call("bpf", &caller, &refusal);
	if (r < 0)
		return r;
	if (refusal.size > 0)
		return error_set(ENOTSUP, "%s", (const char *)refusal.data);
	return attach_map(PIN_TABLE);
}

int attach_table(void)
{
	int fd = attach_map(PIN_TABLE);

	if (fd == -ENOENT)
		fd = load(helper_call_cached);
	/* The cache also remembers a success, from before the programs were unloaded. */
	if (fd == -ENOENT)
		fd = load(helper_call);
	return fd;
}
