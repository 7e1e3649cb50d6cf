/* Who is at the other end of a line, by the kernel's word. */
#include <stdio.h>

#include "base/io.h"
#include "daemon/daemon.h"

int peer_identify(int connection, struct credentials *ret)
{
	struct credentials credentials = {0};
	socklen_t size = sizeof credentials.peer;

	if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &credentials.peer, &size) < 0)
		return error_errno("cannot identify the caller");
	/* With no room, this gives the room that the groups need. */
	size = 0;
	getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, NULL, &size);
	credentials.group_count = size / sizeof(gid_t) + 1;
	credentials.groups = calloc(credentials.group_count, sizeof(gid_t));
	if (!credentials.groups ||
	    getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, credentials.groups, &size) < 0) {
		free(credentials.groups);
		return error_errno("cannot learn the caller's groups");
	}
	credentials.groups[credentials.group_count - 1] = credentials.peer.gid;
	*ret = credentials;
	return 0;
}

int peer_check_uid(uid_t uid)
{
	AUTO_BUFFER struct buffer ranges = {0};
	char *rest, *line;

	/* A machine may have none. */
	if (io_read_file(AT_FDCWD, "/etc/subuid", 16 * MIB, &ranges) < 0)
		return 0;
	for (rest = (char *)ranges.data; (line = strsep(&rest, "\n"));) {
		const char *owner = strsep(&line, ":");
		const uint64_t first = line ? strtoull(line, &line, 10) : 0;

		if (line && *line == ':' && uid >= first &&
		    uid - first < strtoull(line + 1, NULL, 10))
			return error_set(
				EPERM,
				"uid %u is one of %.32s's subordinate ids, which get no quota of their own. Connect as that user",
				uid, owner);
	}
	return 0;
}

static gid_t *copy_groups(const struct credentials *credentials)
{
	gid_t *copy = calloc(credentials->group_count, sizeof *copy);

	return copy ? memcpy(copy, credentials->groups, credentials->group_count * sizeof *copy)
		    : NULL;
}

/* The pid may be another's by now, or its process may have run a set-uid program. */
static int check_still_the_peer(int process, uid_t uid)
{
	char status[1024], expected[64];

	snprintf(expected, sizeof expected, "\nUid:\t%u\t%u\t%u\t%u\n", uid, uid, uid, uid);
	if (io_read_text_at(process, "status", status, sizeof status) < 0 ||
	    !strstr(status, expected))
		return error_set(EPERM,
				 "the process that connected has ended, or has more than one uid");
	return 0;
}

static bool is_link_to(int dir, const char *path, const char *target)
{
	char text[64] = "";

	return readlinkat(dir, path, text, sizeof text - 1) > 0 && streq(text, target);
}

/* Only then does the daemon hear of the mounts that would outdate a prepared box. */
static bool sees_the_hosts_mounts(int process)
{
	char theirs[64] = "";

	return readlinkat(process, "ns/mnt", theirs, sizeof theirs - 1) > 0 &&
	       is_link_to(process, "root", "/") &&
	       (is_link_to(AT_FDCWD, "/proc/self/ns/mnt", theirs) ||
		is_link_to(AT_FDCWD, "/proc/1/ns/mnt", theirs));
}

int peer_visit(const struct credentials *credentials, struct plan *plan)
{
	const struct ucred *peer = &credentials->peer;
	const struct view *view = &plan->blueprint.view;
	const bool shares_network = view->net || !view->sandboxed;
	struct visit *visit = &plan->blueprint.visit;
	AUTO_CLOSE int process = -1;
	char path[32];
	int r;

	*visit = (struct visit){
		true,        -1, -1, -1, copy_groups(credentials), credentials->group_count - 1,
		visit->umask};
	if (!visit->groups)
		return error_no_memory();
	snprintf(path, sizeof path, "/proc/%d", peer->pid);
	if ((process = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0 ||
	    (visit->mounts = openat(process, "ns/mnt", O_RDONLY | O_CLOEXEC)) < 0 ||
	    (visit->root = openat(process, "root", O_PATH | O_CLOEXEC)) < 0 ||
	    (shares_network &&
	     (visit->network = openat(process, "ns/net", O_RDONLY | O_CLOEXEC)) < 0))
		return error_errno(
			"stintd cannot see the namespaces of the process that connected");
	plan->may_be_prepared &= sees_the_hosts_mounts(process);
	r = check_still_the_peer(process, peer->uid);
	return r < 0 ? r
		     : identity_of_tenant(peer->uid, peer->gid, view->sandboxed,
					  &plan->blueprint.identity);
}
