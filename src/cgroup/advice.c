/* Why a host gives no cgroup, and what to do about it. docs/hosts.md has the longer form. */
#include "base/error.h"
#include "cgroup/internal.h"

int advise_unmounted(const char *controller)
{
	if (!controller)
		return error_set(ENOENT, "No cgroup file system is mounted. As root, run: "
					 "mount -t cgroup2 cgroup2 /sys/fs/cgroup");
	return error_set(ENOENT,
			 "The %s controller is not available. On a host, boot with "
			 "\"systemd.unified_cgroup_hierarchy=1 cgroup_enable=%s\"; in a container, "
			 "have the host delegate it.",
			 controller, controller);
}

int advise_read_only(void)
{
	return error_set(EROFS,
			 "The cgroup file system is read-only. Start the container with "
			 "\"podman run --systemd=always\" or \"docker run --privileged\"; in "
			 "a service, set ProtectControlGroups=no and Delegate=yes.");
}

int advise_v1_denied(const struct place *own)
{
	return error_set(EACCES,
			 "You may not make cgroups in %.160s, and cgroup v1 is not delegated to "
			 "users. Run stint with sudo, " ADVICE_STINTD ", or boot with "
			 "systemd.unified_cgroup_hierarchy=1.",
			 own->path);
}

int advise_undelegated(const struct place *own, bool systemd)
{
	const char *name = own->path + own->mount_length;

	if (strstr(name, "/slurm"))
		return error_set(
			EACCES,
			"Slurm does not delegate a job's cgroup, and leaving it would escape "
			"the job's limits. Limit the whole step with \"srun --mem\", or have "
			"the administrator delegate %.160s to you.",
			name);
	if (systemd && *name)
		return error_set(
			EACCES,
			"The cgroup of %.100s is not delegated, and leaving it would escape "
			"its limits. Set Delegate=yes in that unit, or start stint with "
			"\"systemd-run --scope -p Delegate=yes\".",
			strrchr(name, '/') + 1);
	return error_set(
		EACCES,
		"No cgroup is delegated to you, and there is no systemd session to ask. Run "
		"stint with sudo, " ADVICE_STINTD
		", or run: sudo sh -c \"cd %.*s && echo +memory +pids "
		"+cpuset >cgroup.subtree_control && mkdir -p user-$(id -u)/" LEAF
		" && chown -R $(id -u) user-$(id -u) && echo $$ >user-$(id -u)/" LEAF
		"/cgroup.procs\"",
		(int)own->mount_length, own->path);
}

int advise_populated(const struct place *own)
{
	return error_set(
		EBUSY,
		"Other processes share this cgroup, so cgroup v2 allows no limits below it. "
		"Move them to a leaf first: (cd '%.170s' && mkdir -p " LEAF
		" && while read -r p; do echo $p >" LEAF "/cgroup.procs; done <cgroup.procs)",
		own->path);
}

int advise_no_scope(void)
{
	if (geteuid() == 0)
		return error_set(EACCES,
				 "systemd gave no scope (%.200s). Start stint with \"systemd-run "
				 "--scope -p Delegate=yes\".",
				 error_message());
	return error_set(
		EACCES,
		"Your systemd user manager gave no scope (%.160s). Log in directly as this "
		"user, with libpam-systemd installed, and not through su or sudo -u; or run "
		"stint with sudo.",
		error_message());
}

int advise_not_enabled(const struct place *parent, const char *controller)
{
	if (strstr(parent->path, "/user@"))
		return error_set(
			ENOTSUP,
			"systemd does not delegate the %s controller to users. Run \"sudo "
			"systemctl edit user@.service\", add \"[Service]\" and \"Delegate=cpu "
			"cpuset memory pids\", and reboot.",
			controller);
	if (!parent->path[parent->mount_length])
		return advise_unmounted(controller);
	return error_set(ENOTSUP,
			 "The %s controller is not delegated to %.160s. Add it to the unit's "
			 "Delegate=, or as root write +%s to cgroup.subtree_control in each cgroup "
			 "above.",
			 controller, parent->path, controller);
}
