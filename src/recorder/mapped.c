#include "recorder/mapped.h"

#include <mntent.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "base/strv.h"
#include "base/syscalls.h"

#define COPY_BYTES_MAX (64 * MIB)
#define COPIES_BYTES_MAX (256 * MIB)
#define OVERLAYS_MAX 16
#define DELETED " (deleted)"

static int64_t nanoseconds(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * STINT_SEC + (uint64_t)time.tv_nsec);
}

static void list_overlays(struct mapped *mapped)
{
	FILE *mounts = fdopen(openat(mapped->proc, "self/mounts", O_RDONLY | O_CLOEXEC), "r");
	const struct mntent *mount;

	if (!mounts)
		return;
	while ((mount = getmntent(mounts)) &&
	       strv_length(strv_const(mapped->overlays)) < OVERLAYS_MAX)
		if (streq(mount->mnt_type, "overlay"))
			strv_append(&mapped->overlays, mount->mnt_dir);
	fclose(mounts);
}

void mapped_begin(struct mapped *mapped, int proc)
{
	struct timespec now;

	mapped->proc = proc;
	clock_gettime(CLOCK_REALTIME, &now);
	mapped->clock_offset = nanoseconds(now) - (int64_t)clock_now();
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	mapped->began = nanoseconds(now);
	mapped->count = MAPPED_FIRST_FILE;
	list_overlays(mapped);
}

static void forget(struct mapped *mapped, struct mapped_file *file)
{
	if (file->copied)
		mapped->copied_bytes -= file->status.st_size;
	fd_close(&file->fd);
	free(pointer_take(&file->path));
}

void mapped_free(struct mapped *mapped)
{
	for (size_t i = MAPPED_FIRST_FILE; i < mapped->count; i++)
		if (mapped->files[i].path)
			forget(mapped, &mapped->files[i]);
	strv_free(&mapped->overlays);
}

/*
 * Keeps the descriptor if it leads to the mapped file, not written to since. An overlay or a
 * subvolume shows another device, and an overlay may add high bits to the inode's number.
 */
static int keep_if_mapped(const struct mapped *mapped, const struct space_change *change, int found,
			  struct stat *status)
{
	AUTO_CLOSE int fd = found;

	if (fd < 0 || fstat(fd, status) < 0 || !S_ISREG(status->st_mode) ||
	    (uint32_t)status->st_ino != (uint32_t)change->inode ||
	    MIN(nanoseconds(status->st_mtim), nanoseconds(status->st_ctim)) >
		    (int64_t)change->at + mapped->clock_offset)
		return -1;
	return fd_take(&fd);
}

static int find_beneath(const struct mapped *mapped, const struct space_change *change,
			const char *directory, struct stat *status)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof path, "%s%s", directory, change->path);
	return keep_if_mapped(mapped, change,
			      open_resolving(AT_FDCWD, path, O_PATH, RESOLVE_NO_SYMLINKS), status);
}

/* O_PATH, so that whatever has been put in the file's place is not opened. */
static int find(const struct mapped *mapped, const struct space_change *change, struct stat *status)
{
	int fd = find_beneath(mapped, change, "", status);
	char program[32];

	/* Some kernels give the path within an overlay's layer. */
	FOR_EACH_STRING (overlay, mapped->overlays)
		if (fd < 0)
			fd = find_beneath(mapped, change, *overlay, status);
	if (fd >= 0)
		return fd;
	snprintf(program, sizeof program, "%u/exe", change->pid);
	return keep_if_mapped(mapped, change, openat(mapped->proc, program, O_PATH | O_CLOEXEC),
			      status);
}

static bool same_contents(const struct stat *a, const struct stat *b)
{
	return a->st_size == b->st_size && nanoseconds(a->st_mtim) == nanoseconds(b->st_mtim);
}

/* What the box made it may overwrite, and an open file would keep using up its scratch space. */
static void copy_if_new(struct mapped *mapped, struct mapped_file *file)
{
	const uint64_t size = file->status.st_size;
	AUTO_CLOSE int copy = -1;

	if (file->fd < 0 || nanoseconds(file->status.st_ctim) < mapped->began ||
	    size > MIN(COPY_BYTES_MAX, COPIES_BYTES_MAX - mapped->copied_bytes))
		return;
	copy = memfd_create("mapped", MFD_CLOEXEC);
	if (copy < 0 || io_copy(file->fd, copy, (off_t)size) < 0 || !mapped_is_intact(file))
		return;
	close(file->fd);
	file->fd = fd_take(&copy);
	file->copied = true;
	mapped->copied_bytes += size;
}

static void hold(struct mapped *mapped, struct mapped_file *file, int found)
{
	/* Without O_NONBLOCK, a lease would hold up the open. */
	file->fd = openat(mapped->proc, after_prefix(path_of_fd(found).text, "/proc/"),
			  O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	copy_if_new(mapped, file);
}

static char *path_without_remark(const char *path)
{
	size_t length = strlen(path);

	if (length > strlen(DELETED) && streq(path + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);
	return strndup(path, length);
}

/* `status` is NULL for a file that cannot be found now. */
static bool is_known_as(const struct mapped_file *file, const struct space_change *change,
			const struct stat *status)
{
	if (!file->path || file->inode != change->inode || file->device != change->device ||
	    file->generation != change->generation)
		return false;
	if (status)
		return same_contents(&file->status, status);
	/* An inode that nobody holds may be another file's by now. */
	return after_prefix(change->path, file->path) && (!file->copied || file->users > 0);
}

static struct mapped_file *free_slot(struct mapped *mapped)
{
	for (size_t i = MAPPED_FIRST_FILE; i < mapped->count; i++)
		if (!mapped->files[i].path)
			return &mapped->files[i];
	return mapped->count < MAPPED_FILES_MAX ? &mapped->files[mapped->count++] : NULL;
}

static struct mapped_file *look_up(struct mapped *mapped, const struct space_change *change)
{
	struct stat status = {0};
	AUTO_CLOSE int found = change->inode ? find(mapped, change, &status) : -1;
	struct mapped_file *file;

	for (file = mapped->files; file < mapped->files + mapped->count; file++)
		if (is_known_as(file, change, found >= 0 ? &status : NULL))
			return file;
	file = free_slot(mapped);
	if (!file)
		return NULL;
	*file = (struct mapped_file){
		.path = path_without_remark(change->path),
		.device = change->device,
		.inode = change->inode,
		.generation = change->generation,
		.fd = -1,
	};
	if (file->path && found >= 0) {
		file->status = status;
		hold(mapped, file, found);
	}
	return file->path ? file : NULL;
}

uint16_t mapped_add(struct mapped *mapped, const struct space_change *change)
{
	struct mapped_file *file;

	if (!change->inode && !streq(change->path, "[vdso]"))
		return MAPPED_ANONYMOUS;
	file = look_up(mapped, change);
	if (!file) {
		mapped->overflowed = true;
		return MAPPED_NOWHERE;
	}
	file->users++;
	return (uint16_t)(file - mapped->files);
}

void mapped_release(struct mapped *mapped, uint16_t index)
{
	struct mapped_file *file = &mapped->files[index];

	if (index >= MAPPED_FIRST_FILE && --file->users == 0 && !file->sampled)
		forget(mapped, file);
}

bool mapped_is_intact(const struct mapped_file *file)
{
	struct stat now;

	return file->copied || (fstat(file->fd, &now) == 0 && same_contents(&file->status, &now));
}

const char *mapped_name(const struct mapped_file *file)
{
	const char *slash = strrchr(file->path, '/');

	return slash ? slash + 1 : file->path;
}
