#include <fcntl.h>
#include <ftw.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "bench.h"

#define CGROUPS "/sys/fs/cgroup"
enum {
	MEMORY,
	PIDS,
	CPUACCT,
	CPUSET,
	UNIFIED
};

static struct nest {
	const char *controller;
	const char *path; /* NULL where none could be made */
} nests[] = {{.controller = "memory"},
	     {.controller = "pids"},
	     {.controller = "cpuacct"},
	     {.controller = "cpuset"},
	     {.controller = ""}};

static int own_mounts = -1, isolate_mounts = -1;
static int isolate_ready_box;
static const char *isolate_obstacle = "it is not on PATH";

static void make_nest(struct nest *nest, const char *own)
{
	const char *parent = text_of(CGROUPS "/%s%s", nest->controller, own);
	const char *path = text_of("%s/bench-peers-%d", parent, getpid());

	if (access(text_of("%s/cgroup.procs", parent), W_OK) < 0 || mkdir(path, 0755) < 0)
		return;
	nest->path = path;
	if (nest == &nests[CPUSET])
		run_or_die(WORDS("cp", text_of("%s/cpuset.cpus", parent),
				 text_of("%s/cpuset.mems", parent), path));
}

static void make_nests(void)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	char line[PATH_MAX];

	while (file && fgets(line, sizeof line, file)) {
		char *rest = line, *controllers, *own, *controller;

		strsep(&rest, ":");
		controllers = strsep(&rest, ":");
		own = strsep(&rest, "\n");
		while (own && (controller = strsep(&controllers, ",")))
			for (size_t i = 0; i < LENGTH(nests); i++)
				if (streq(controller, nests[i].controller))
					make_nest(&nests[i], own);
	}
	if (file)
		fclose(file);
}

void isolate_view(bool enter)
{
	if (setns(enter ? isolate_mounts : own_mounts, CLONE_NEWNS) < 0 || chdir(scratch_path) < 0)
		err(1, "cannot change the mount namespace");
}

/* isolate takes no option for its cgroups' place, so it gets a view with the nests as the roots. */
static bool make_isolate_mounts(void)
{
	bool good;

	own_mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	if (own_mounts < 0 || unshare(CLONE_NEWNS) < 0)
		return false;
	good = mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
	for (size_t i = MEMORY; i <= CPUSET && good; i++)
		good = nests[i].path &&
		       mount(nests[i].path, text_of(CGROUPS "/%s", nests[i].controller), NULL,
			     MS_BIND, NULL) == 0;
	if (good)
		isolate_mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	isolate_view(false);
	return isolate_mounts >= 0;
}

static struct command without(const char *peer, const char *reason)
{
	table_skip(peer, reason);
	return (struct command){0};
}

struct command isolate_command(const char *action, bool ready_box)
{
	struct command command = {.in_isolate_view = true};

	if (isolate_obstacle)
		return without("isolate", isolate_obstacle);
	command_add(&command,
		    WORDS("isolate", "--cg", "--silent", "--cg-mem=262144", "--processes=1024",
			  "--wall-time=10", text_of("--box-id=%d", isolate_ready_box + !ready_box),
			  action));
	return command;
}

static bool isolate_do(const char *action, bool ready_box)
{
	const struct command command = isolate_command(action, ready_box);

	return !isnan(command_try(&command, 0));
}

void peers_set_up(void)
{
	make_nests();
	if (!succeeds(WORDS("isolate", "--version")))
		return;
	/* Later versions take their cgroups from a service, outside the benchmark's. */
	if (!succeeds(WORDS("sh", "-c", "isolate --version | grep -q 'isolator 1[.]'")) ||
	    !make_isolate_mounts()) {
		isolate_obstacle = "this needs version 1, cgroup v1 and root";
		return;
	}
	/* Far from the numbers that a grader would use, and from another benchmark's. */
	isolate_ready_box = 800 + getpid() % 100 * 2;
	isolate_obstacle = NULL;
	if (!isolate_do("--init", true))
		isolate_obstacle = "--init failed";
}

static int remove_cgroup(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)walk;
	/* After Ctrl-C a peer's processes may take a moment to go. */
	for (int tries = 0; type == FTW_DP && rmdir(path) < 0; tries++) {
		if (errno != EBUSY || tries == 100) {
			warn("cannot remove %s", path);
			break;
		}
		sleep_for(20 * MS);
	}
	return 0;
}

void peers_tear_down(void)
{
	if (!isolate_obstacle) {
		isolate_do("--cleanup", true);
		/* For a box that does not exist, --cleanup leaves an empty folder. */
		isolate_do("--init", false);
		isolate_do("--cleanup", false);
	}
	for (size_t i = 0; i < LENGTH(nests); i++)
		if (nests[i].path)
			nftw(nests[i].path, remove_cgroup, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static struct command if_it_works(struct command command)
{
	const pid_t pid = command_start(&command);

	if (command_finish(pid).status == 0)
		return command;
	return without(command.words[0], pid < 0 ? "it is not on PATH" : "it fails here");
}

struct command bubblewrap_true(void)
{
	return if_it_works(command_expanded(BUBBLEWRAP " /bin/true"));
}

struct command nsjail_true(void)
{
	/* By default it runs the program at the lowest priority. */
	struct command command =
		command_of(WORDS("nsjail", "--mode", "o", "--really_quiet", "--chroot", "/",
				 "--nice_level", "0", "--time_limit", "10", "--cgroup_mem_max",
				 "268435456", "--cgroup_pids_max", "1024"));

	/* Root needs no user namespace to give the program a uid without rights. */
	if (geteuid() == 0)
		command_add(&command, WORDS("--disable_clone_newuser", "--user", "65534", "--group",
					    "65534"));
	if (nests[MEMORY].path && nests[PIDS].path)
		command_add(&command, WORDS("--cgroup_mem_mount", nests[MEMORY].path,
					    "--cgroup_mem_parent", ".", "--cgroup_pids_mount",
					    nests[PIDS].path, "--cgroup_pids_parent", "."));
	else if (nests[UNIFIED].path &&
		 access(text_of("%s/memory.max", nests[UNIFIED].path), F_OK) == 0)
		command_add(&command,
			    WORDS("--use_cgroupv2", "--cgroupv2_mount", nests[UNIFIED].path));
	else
		return without("nsjail", "no memory cgroup can be made beneath this one");
	command_add(&command, WORDS("--", "/bin/true"));
	return if_it_works(command);
}
