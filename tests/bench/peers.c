#include <fcntl.h>
#include <ftw.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "bench.h"

#define CGROUPS "/sys/fs/cgroup"
/* Far from the numbers that a grader on this machine would use. */
#define ISOLATE_BOX "--box-id=971"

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

static void enter_mounts(int namespace)
{
	if (setns(namespace, CLONE_NEWNS) < 0 || chdir(scratch_path) < 0)
		err(1, "cannot change the mount namespace");
}

void isolate_enter(void)
{
	enter_mounts(isolate_mounts);
}

void isolate_leave(void)
{
	enter_mounts(own_mounts);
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
	isolate_leave();
	return isolate_mounts >= 0;
}

static bool succeeds(const char *const *words)
{
	struct command command = {0};

	command_add(&command, words);
	return command_succeeds(&command);
}

static bool isolate_do(const char *action)
{
	bool done;

	isolate_enter();
	done = succeeds(WORDS("isolate", "--cg", ISOLATE_BOX, action));
	isolate_leave();
	return done;
}

void peers_set_up(void)
{
	make_nests();
	if (!succeeds(WORDS("isolate", "--version")))
		return;
	/* Later versions take their cgroups from a service, outside the benchmark's. */
	if (!succeeds(WORDS("sh", "-c", "isolate --version | grep -q 'isolator 1[.]'")) ||
	    !make_isolate_mounts())
		isolate_obstacle = "this needs version 1, cgroup v1 and root";
	else
		isolate_obstacle = isolate_do("--init") ? NULL : "--init failed";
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
	if (!isolate_obstacle)
		isolate_do("--cleanup");
	for (size_t i = 0; i < LENGTH(nests); i++)
		if (nests[i].path)
			nftw(nests[i].path, remove_cgroup, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static bool without(const char *peer, const char *reason)
{
	printf("  Without %s: %s.\n", peer, reason);
	return false;
}

static bool works(const struct command *command)
{
	pid_t pid = command_start(command);

	return command_finish(pid).status == 0 ||
	       without(command->words[0], pid < 0 ? "it is not on PATH" : "it fails here");
}

bool bubblewrap_true(struct command *ret)
{
	command_add(ret, WORDS("bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/",
			       "--proc", "/proc", "--dev", "/dev", "/bin/true"));
	return works(ret);
}

bool nsjail_true(struct command *ret)
{
	/* By default it runs the program at the lowest priority. */
	command_add(ret, WORDS("nsjail", "--mode", "o", "--really_quiet", "--chroot", "/",
			       "--nice_level", "0", "--time_limit", "10", "--cgroup_mem_max",
			       "268435456", "--cgroup_pids_max", "1024"));
	/* Root needs no user namespace to give the program a uid without rights. */
	if (geteuid() == 0)
		command_add(ret, WORDS("--disable_clone_newuser", "--user", "65534", "--group",
				       "65534"));
	if (nests[MEMORY].path && nests[PIDS].path)
		command_add(ret, WORDS("--cgroup_mem_mount", nests[MEMORY].path,
				       "--cgroup_mem_parent", ".", "--cgroup_pids_mount",
				       nests[PIDS].path, "--cgroup_pids_parent", "."));
	else if (nests[UNIFIED].path &&
		 access(text_of("%s/memory.max", nests[UNIFIED].path), F_OK) == 0)
		command_add(ret, WORDS("--use_cgroupv2", "--cgroupv2_mount", nests[UNIFIED].path));
	else
		return without("nsjail", "no memory cgroup can be made beneath this one");
	command_add(ret, WORDS("--", "/bin/true"));
	return works(ret);
}

bool isolate_prefix(struct command *ret)
{
	command_add(ret, WORDS("isolate", "--cg", ISOLATE_BOX, "--cg-mem=262144",
			       "--processes=1024", "--wall-time=10", "--run"));
	return !isolate_obstacle || without("isolate", isolate_obstacle);
}
