#include "sandbox/sandbox.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/io.h"
#include "base/syscalls.h"
#include "sandbox/system.h"

static bool sysctl_is(const char *name, const char *value)
{
	char path[128], text[32];

	snprintf(path, sizeof path, "/proc/sys/%s", name);
	return io_read_text_at(AT_FDCWD, path, text, sizeof text) >= 0 && streq(text, value);
}

static const char *fix_for_refusal(const struct identity *identity)
{
	if (identity_is_privileged(identity))
		return "Root needs CAP_SYS_ADMIN for that. Start the container with --privileged, or "
		       "use --no-sandbox for trusted code";
	if (sysctl_is("user/max_user_namespaces", "0"))
		return "User namespaces are forbidden. Allow them with \"sysctl "
		       "user.max_user_namespaces=10000\", or run stint as root";
	if (sysctl_is("kernel/unprivileged_userns_clone", "0"))
		return "User namespaces are forbidden. Allow them with \"sysctl "
		       "kernel.unprivileged_userns_clone=1\", or run stint as root";
	if (sysctl_is("kernel/apparmor_restrict_unprivileged_userns", "1"))
		return "AppArmor restricts user namespaces. Give stint a profile with the rule "
		       "\"userns,\" (see stint(7)), or run it as root";
	return "A container, a security module such as AppArmor, or a limit in /proc/sys/user "
	       "forbids it. Start the container with --security-opt seccomp=unconfined "
	       "--security-opt apparmor=unconfined, or run stint as root";
}

/* The name of the AppArmor profile that is enforced on this process. */
static bool find_profile(char *name, size_t size)
{
	char *mode;

	if (io_read_text_at(AT_FDCWD, "/proc/self/attr/apparmor/current", name, size) < 0 ||
	    !(mode = strstr(name, " (enforce)")))
		return false;
	*mode = '\0';
	return true;
}

/* Adds the fix to the current message, where the host has said no. */
static int explain(int r, const struct identity *identity)
{
	char cause[ERROR_MAX], profile[128];

	if (r != -EPERM && r != -EACCES && r != -ENOSPC)
		return r;
	snprintf(cause, sizeof cause, "%s", error_message());
	/* The kernel's own checks give EPERM. */
	if (r == -EACCES && find_profile(profile, sizeof profile))
		return error_set(
			EACCES,
			"%s. The AppArmor profile %s forbids it. Give stint a profile of its "
			"own (see stint(7)), or start the container with --security-opt "
			"apparmor=unconfined",
			cause, profile);
	return error_set(-r, "%s. %s", cause, fix_for_refusal(identity));
}

pid_t sandbox_fork(const struct identity *identity, int cgroup)
{
	pid_t pid = fork_with(CLONE_NEWPID | (identity_is_privileged(identity) ? 0 : CLONE_NEWUSER),
			      cgroup);

	return pid < 0 ? explain(error_errno("cannot make the box's namespaces"), identity) : pid;
}

static int copy_host_mounts(void)
{
	if (unshare(CLONE_NEWNS) < 0)
		return error_errno("cannot make the box's namespaces");
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return error_errno("cannot part the box's mounts from the host's");
	return 0;
}

/* The child makes these itself, while the supervisor makes the cgroups. */
static int enter_namespaces(bool net, struct network *used, int proc)
{
	if (unshare(CLONE_NEWIPC | CLONE_NEWUTS) < 0)
		return error_errno("cannot make the box's namespaces");
	/* The host's list of names, which comes with its network, knows only its own. */
	if (net)
		return 0;
	if (sethostname(SYSTEM_HOSTNAME, strlen(SYSTEM_HOSTNAME)) < 0)
		return error_errno("cannot name the box");
	return network_enter(used, proc);
}

int sandbox_begin(const struct view *view, struct identity *identity, struct visit *visit,
		  struct network *used, struct frame *frame, int proc, struct mounts *ret)
{
	int r = identity_enter(identity);

	if (r >= 0)
		r = visit_enter(visit, identity);
	if (r >= 0 && !frame_still_serves(frame)) {
		if (frame && view->count > 0 && !frame_suits_shares(proc))
			frame = NULL;
		r = copy_host_mounts();
	}
	if (r >= 0)
		r = enter_namespaces(view->net, used, proc);
	return r < 0 ? explain(r, identity) : mounts_begin(view, identity, frame, proc, ret);
}

int sandbox_probe(void)
{
	static char start[] = "/";
	const struct view view = {.sandboxed = true, .start = start};
	AUTO_CLOSE int failure = memfd_create("failure", MFD_CLOEXEC);
	char message[ERROR_MAX];
	struct identity identity;
	int status, r = identity_choose(&identity);

	if (r < 0 || (r = sandbox_fork(&identity, -1)) < 0)
		return r;
	if (r == 0) {
		struct mounts mounts;

		r = sandbox_begin(&view, &identity, &(struct visit){0}, NULL, NULL, -1, &mounts);
		if (r >= 0)
			r = mounts_finish(&mounts, &view, &identity, MIB, -1);
		if (r < 0)
			dprintf(failure, "%s", error_message());
		_exit(r < 0);
	}
	if (TEMP_FAILURE_RETRY(waitpid(r, &status, 0)) < 0)
		return error_errno("cannot try a sandbox");
	if (status == 0)
		return 0;
	r = io_read_text(failure, message, sizeof message);
	return r < 0 ? r : error_set(EPERM, "%s", message);
}
