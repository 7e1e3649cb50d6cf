#include "sandbox/identity.h"

#include <grp.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/io.h"
#include "base/syscalls.h"

/* Above the ranges that useradd and systemd hand out. Init's pid is added. */
#define FIRST_BOX_ID 0x70000000U
/* For a container's root: a program with uid 0 would regain capabilities at its exec. */
#define STAND_IN_ID 1000

int identity_choose(struct identity *ret)
{
	struct identity identity = {.caller_uid = geteuid(), .caller_gid = getegid()};
	char map[128], *rest;
	int r;

	identity.uid = identity.caller_uid ?: STAND_IN_ID;
	identity.gid = identity.caller_gid ?: STAND_IN_ID;
	if (identity.caller_uid == 0) {
		r = io_read_text_at(AT_FDCWD, "/proc/self/uid_map", map, sizeof map);
		if (r < 0 && r != -ENOENT)
			return r;
		/* A kernel without user namespaces has no map. */
		identity.own_uid =
			r < 0 || (strtoul(map, &rest, 10) == 0 && strtoul(rest, &rest, 10) == 0);
		if (r >= 0 && identity.own_uid && strtoul(rest, NULL, 10) != UINT32_MAX)
			return error_set(
				EPERM, "this user namespace maps root to root, and has no uid to "
				       "spare for a box. Run stint outside it, or as another user");
	}
	*ret = identity;
	return 0;
}

int identity_of_tenant(uid_t uid, gid_t gid, bool sandboxed, struct identity *ret)
{
	if (uid == 0 && sandboxed)
		return identity_choose(ret);
	*ret = (struct identity){
		.borrowed = uid != 0, .caller_uid = uid, .uid = uid, .caller_gid = gid, .gid = gid};
	return 0;
}

static int map_one_id(const char *file, unsigned inside, unsigned outside)
{
	char map[32];

	snprintf(map, sizeof map, "%u %u 1", inside, outside);
	return io_write_text_at(AT_FDCWD, file, map);
}

/* The pid by which the mounted /proc knows the caller. It sets no message. */
static int outer_pid(void)
{
	char text[16] = "";

	return readlink("/proc/self", text, sizeof text - 1) < 0 ? -errno
								 : (int)strtol(text, NULL, 10);
}

void identity_number(struct identity *identity, pid_t init)
{
	if (identity->own_uid)
		identity->uid = identity->gid = FIRST_BOX_ID + (unsigned)init;
	identity->numbered = true;
}

int identity_enter(struct identity *identity)
{
	int r;

	if (identity->borrowed)
		return 0;
	if (identity->own_uid) {
		r = outer_pid();
		if (r < 0)
			return error_errno("cannot read /proc/self");
		identity_number(identity, r);
		return 0;
	}
	r = io_write_text_at(AT_FDCWD, "/proc/self/setgroups", "deny");
	if (r >= 0)
		r = map_one_id("/proc/self/uid_map", identity->uid, identity->caller_uid);
	return r < 0 ? r : map_one_id("/proc/self/gid_map", identity->gid, identity->caller_gid);
}

/* Other owners stay as they are, since no one may write to a file whose owner is unmapped. */
static int map_owner(int process, const char *file, unsigned owner, unsigned box)
{
	AUTO_BUFFER struct buffer map = {0};

	buffer_printf(&map, "%u %u 1\n", owner, box);
	if (owner > 0)
		buffer_printf(&map, "0 0 %u\n", MIN(owner, FIRST_BOX_ID));
	if (owner < FIRST_BOX_ID - 1)
		buffer_printf(&map, "%u %u %u\n", owner + 1, owner + 1, FIRST_BOX_ID - owner - 1);
	return map.failed ? error_no_memory() : io_write_text_at(process, file, (char *)map.data);
}

static int open_self(void *ret)
{
	*(int *)ret = open("/proc/self", O_PATH | O_CLOEXEC);
	return 0;
}

int identity_idmap(const struct identity *identity, uid_t owner, gid_t group)
{
	AUTO_CLOSE int process = -1;
	AUTO_CLOSE int namespace = -1;
	/* A process that has ended keeps its user namespace until it is reaped. */
	pid_t child = run_in_child(CLONE_NEWUSER, open_self, &process);
	int r = process < 0 ? error_errno("cannot make a user namespace") : 0;

	if (r >= 0)
		r = map_owner(process, "uid_map", owner, identity->uid);
	if (r >= 0)
		r = map_owner(process, "gid_map", group, identity->gid);
	if (r >= 0 && (namespace = openat(process, "ns/user", O_RDONLY | O_CLOEXEC)) < 0)
		r = error_errno("cannot open a user namespace");
	if (child > 0)
		waitpid(child, NULL, 0);
	return r < 0 ? r : fd_take(&namespace);
}

static int keep_capabilities(uint32_t permitted, uint32_t effective)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	if (permitted && syscall(SYS_capget, &header, sets) < 0)
		return error_errno("cannot read the capabilities");
	permitted &= sets[0].permitted;
	if (set_capabilities(permitted, permitted & effective) < 0)
		return error_errno("cannot drop capabilities");
	return 0;
}

int identity_empower(const struct identity *identity, enum power power)
{
	const uint32_t build = 1U << CAP_SYS_ADMIN | 1U << CAP_SYS_CHROOT | 1U << CAP_NET_ADMIN |
			       1U << CAP_SETPCAP | 1U << CAP_SYS_NICE;
	const uint32_t sets[] = {[POWER_SCHEDULE] = 1U << CAP_SYS_NICE,
				 [POWER_BUILD] = build,
				 [POWER_FORK] = build | 1U << CAP_DAC_OVERRIDE};

	return identity->borrowed ? keep_capabilities(sets[POWER_FORK], sets[power]) : 0;
}

static int take_ids(const struct identity *identity, const gid_t *groups, size_t group_count)
{
	const uid_t uid = identity->uid;
	const gid_t gid = identity->gid;

	if (setgroups(group_count, groups) < 0 || setresgid(gid, gid, gid) < 0 ||
	    setresuid(uid, uid, uid) < 0)
		return error_errno("cannot become uid %u", uid);
	return 0;
}

/* The real uid too, since a socket's reader is told that one. Init has the daemon's memory. */
int identity_borrow(const struct identity *identity, const gid_t *groups, size_t group_count)
{
	int r;

	if (!identity->borrowed)
		return 0;
	if (prctl(PR_SET_KEEPCAPS, 1) < 0)
		return error_errno("cannot keep init's capabilities");
	r = take_ids(identity, groups, group_count);
	if (r >= 0 && prctl(PR_SET_DUMPABLE, 0) < 0)
		r = error_errno("cannot hide init from its tenant");
	return r < 0 ? r : identity_empower(identity, POWER_BUILD);
}

int identity_assume(const struct identity *identity)
{
	int capability = 0, r;

	while (prctl(PR_CAPBSET_DROP, capability) == 0)
		capability++;
	if (errno != EINVAL)
		return error_errno("cannot drop capabilities");
	if (identity->own_uid && (r = take_ids(identity, NULL, 0)) < 0)
		return r;
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return error_errno("cannot give up new privileges");
	return keep_capabilities(0, 0);
}

int identity_retire(const struct identity *identity)
{
	/* The last lets it remove the cgroups of a supervisor that has died. */
	const uint32_t kept = 1U << CAP_SYS_NICE |
			      (identity->borrowed ? 0 : 1U << CAP_KILL | 1U << CAP_DAC_OVERRIDE);

	if (prctl(PR_SET_DUMPABLE, 0) < 0)
		return error_errno("cannot hide init from the program");
	/* Some files of /proc check the rights of who writes to them, and init writes to a
	 * tenant's. */
	return keep_capabilities(kept, identity->borrowed ? 0 : kept);
}
