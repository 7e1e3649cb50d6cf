#include "observe/pins.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/config.h"
#include "base/error.h"
#include "base/rundir.h"

#define DIRECTORY "bpf"
#define BUILD_DIGITS 16
#define OWNERS_A_BUILD (UINT64_C(1) << 47)

static const char *directory_path(char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/" DIRECTORY, rundir_path());
	return path;
}

const char *pins_path(const char *name, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/" DIRECTORY "/%s-%s", rundir_path(), config_bpf_hash, name);
	return path;
}

int pins_open_lock(void)
{
	int fd = rundir_fd();

	if (fd < 0)
		return fd;
	fd = openat(fd, DIRECTORY ".lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	return fd < 0 ? error_errno("cannot open %s/" DIRECTORY ".lock", rundir_path()) : fd;
}

/* Two builds that get the same range only keep each other's pins for longer. */
static uint64_t first_owner(const char *build)
{
	return (strtoull(build, NULL, 16) % INT16_MAX + 1) * OWNERS_A_BUILD;
}

static struct flock range(short type, uint64_t start, uint64_t length)
{
	return (struct flock){.l_type = type, .l_start = (off_t)start, .l_len = (off_t)length};
}

/* Likewise, two watches that get the same byte only keep each other's slots for longer. */
int pins_hold(int lock, uint64_t *ret_owner)
{
	uint64_t owner = first_owner(config_bpf_hash) + clock_now() % OWNERS_A_BUILD;
	struct flock byte = range(F_RDLCK, owner, 1);

	if (TEMP_FAILURE_RETRY(fcntl(lock, F_OFD_SETLKW, &byte)) < 0)
		return error_errno("cannot lock the BPF pins");
	*ret_owner = owner;
	return 0;
}

static bool is_held(int lock, uint64_t start, uint64_t length)
{
	struct flock wanted = range(F_WRLCK, start, length);

	return fcntl(lock, F_OFD_GETLK, &wanted) < 0 || wanted.l_type != F_UNLCK;
}

bool pins_held_by(int lock, uint64_t owner)
{
	return is_held(lock, owner, 1);
}

bool pins_held_by_any(int lock)
{
	return is_held(lock, first_owner(config_bpf_hash), OWNERS_A_BUILD);
}

/* A length of 0 has no end. */
static bool lock_out_watches(int lock, uint64_t start, uint64_t length)
{
	struct flock wanted = range(F_WRLCK, start, length);

	return fcntl(lock, F_OFD_SETLK, &wanted) == 0;
}

static int lock_out_loaders(int lock)
{
	if (TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) < 0)
		return error_errno("cannot lock the BPF pins");
	return 0;
}

static bool is_mounted(const char *path)
{
	struct statfs status;

	return statfs(path, &status) == 0 && status.f_type == BPF_FS_MAGIC;
}

int pins_prepare(int lock)
{
	char path[PATH_MAX];
	int r = lock_out_loaders(lock);

	if (r < 0 || is_mounted(directory_path(path)))
		return r;
	if ((mkdir(path, 0700) < 0 && errno != EEXIST) ||
	    mount("stint", path, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=0700") < 0)
		return error_errno("cannot mount a BPF file system at %s", path);
	return 0;
}

/* The kernel may put files of its own in a bpffs. */
static bool is_pin(const char *name)
{
	return strspn(name, "0123456789abcdef") == BUILD_DIGITS && name[BUILD_DIGITS] == '-';
}

int pins_clear(int lock)
{
	char path[PATH_MAX], table[BUILD_DIGITS + sizeof "-" PIN_TABLE];
	DIR *directory = opendir(directory_path(path));
	const struct dirent *entry;

	if (!directory)
		return error_errno("cannot list %s", path);
	while ((entry = readdir(directory))) {
		const char *name = entry->d_name;

		if (!is_pin(name) || (!after_prefix(name, config_bpf_hash) &&
				      !lock_out_watches(lock, first_owner(name), OWNERS_A_BUILD)))
			continue;
		snprintf(table, sizeof table, "%.*s-" PIN_TABLE, BUILD_DIGITS, name);
		unlinkat(dirfd(directory), table, 0);
		unlinkat(dirfd(directory), name, 0);
	}
	closedir(directory);
	return 0;
}

int pins_remove(int lock)
{
	char path[PATH_MAX];
	int r = lock_out_loaders(lock);

	if (r < 0 || !is_mounted(directory_path(path)))
		return r;
	if (!lock_out_watches(lock, 0, 0))
		return error_set(EBUSY,
				 "cannot unload the BPF programs: a supervisor is using them. "
				 "Try again when it has ended");
	/* Copies of the mount in other namespaces would keep the pins. */
	r = pins_clear(lock);
	if (r < 0)
		return r;
	if (umount2(path, MNT_DETACH) < 0 || rmdir(path) < 0)
		return error_errno("cannot remove %s", path);
	return 0;
}
