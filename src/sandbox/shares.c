#include "sandbox/shares.h"

#include <stdio.h>
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "base/error.h"
#include "base/io.h"
#include "base/syscalls.h"
#include "sandbox/workdir.h"

#define INERT (MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)
#define ATTACH (MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH)

/* The latest owner's, since shares mostly have one. */
struct idmap {
	int namespace;
	uid_t owner;
	gid_t group;
};

/* What the box's root held before any share covered it. */
struct stage {
	int empty, null;
	dev_t own[2]; /* the file systems in which mount points may be made */
	int proc;     /* the supervisor's, since a share may cover the box's */
	bool borrowed;
};

static int clone_tree(int from, unsigned recursive, uint64_t attributes)
{
	AUTO_CLOSE int tree = open_tree(
		from, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | recursive);
	/* A clone of one of the host's own mounts would pass on what is mounted on it. */
	struct mount_attr change = {.attr_set = attributes, .propagation = MS_PRIVATE};

	if (tree < 0 ||
	    mount_setattr(tree, "", AT_EMPTY_PATH | recursive, &change, sizeof change) < 0)
		return -1;
	return fd_take(&tree);
}

/* Root may use any file, so its box acts as the owner of the share. */
static int lend_to_box(int tree, const struct share *share, const struct identity *identity,
		       struct idmap *idmap)
{
	const struct stat *status = &share->status;
	struct mount_attr change = {.attr_set = MOUNT_ATTR_IDMAP};

	if (idmap->namespace < 0 || idmap->owner != status->st_uid ||
	    idmap->group != status->st_gid) {
		fd_close(&idmap->namespace);
		*idmap = (struct idmap){identity_idmap(identity, status->st_uid, status->st_gid),
					status->st_uid, status->st_gid};
	}
	/* Where user namespaces are forbidden, or the file system cannot map, it is a stranger. */
	if (idmap->namespace < 0 && idmap->namespace != -EPERM && idmap->namespace != -ENOSPC &&
	    idmap->namespace != -EINVAL)
		return idmap->namespace;
	change.userns_fd = (unsigned)idmap->namespace;
	if (idmap->namespace >= 0 &&
	    (mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change) == 0 ||
	     mount_setattr(tree, "", AT_EMPTY_PATH, &change, sizeof change) == 0))
		return 0;
	if (idmap->namespace >= 0 && errno != EINVAL && errno != EPERM)
		return error_errno("cannot map the owner of %s", share->source);
	if ((share->kind != SHARE_RW && share->kind != SHARE_DEVICE) || (status->st_mode & S_IWOTH))
		return 0;
	return error_set(
		ENOTSUP,
		"the box cannot write to %s, since its owner cannot be mapped to the box's "
		"uid here. Use \"chmod a+w\" on it, a place on ext4, XFS or Btrfs, or run "
		"stint as its owner if that is not root",
		share->source);
}

static int open_share(const struct share *share, const struct identity *identity,
		      struct idmap *idmap)
{
	static const uint64_t attributes[] = {
		[SHARE_SYSTEM] = INERT,
		[SHARE_DEFAULT] = INERT,
		[SHARE_RO] = INERT,
		[SHARE_COPY] = INERT,
		[SHARE_RW] = INERT & ~MOUNT_ATTR_RDONLY,
		[SHARE_DEVICE] = INERT & ~MOUNT_ATTR_NODEV,
	};
	/* A box that is running may have put a link there since the path was resolved. */
	AUTO_CLOSE int source =
		open_resolving(AT_FDCWD, share->source, O_PATH, RESOLVE_NO_SYMLINKS);
	AUTO_CLOSE int tree =
		source < 0 ? -1 : clone_tree(source, AT_RECURSIVE, attributes[share->kind]);
	int r = 0;

	if (tree < 0)
		return error_errno("cannot show %s", share->source);
	if (identity->own_uid && share->kind != SHARE_SYSTEM && share->kind != SHARE_COPY)
		r = lend_to_box(tree, share, identity, idmap);
	return r < 0 ? r : fd_take(&tree);
}

/* Root's box gets a node of its own for a device, so that the host's mode does not matter. */
static bool is_made_anew(const struct share *share, const struct identity *identity)
{
	return share->kind == SHARE_BLANK || share->kind == SHARE_LINK ||
	       share->kind == SHARE_COVER ||
	       (share->kind == SHARE_DEVICE && identity->own_uid &&
		!S_ISDIR(share->status.st_mode) && path_beneath(share->place, "/dev"));
}

static int check_unchanged(const struct share *share, int tree)
{
	struct stat status;

	if (fstat(tree, &status) < 0 || !io_same_file(&status, &share->status))
		return error_set(ESTALE, "%s was replaced during the run", share->source);
	return 0;
}

int shares_open(const struct view *view, const struct identity *identity, int *trees)
{
	struct idmap idmap = {.namespace = -1};
	int r = 0;

	for (size_t i = 0; r >= 0 && i < view->count; i++) {
		trees[i] = -1;
		if (!is_made_anew(&view->shares[i], identity))
			r = trees[i] = open_share(&view->shares[i], identity, &idmap);
		if (trees[i] >= 0 && (view->pinned || view->shares[i].pinned))
			r = check_unchanged(&view->shares[i], trees[i]);
	}
	fd_close(&idmap.namespace);
	return MIN(r, 0);
}

static int open_place(int from, const char *path)
{
	return open_resolving(from, path, O_PATH, RESOLVE_NO_MAGICLINKS);
}

static int make_node(int parent, const char *name, mode_t mode, const struct share *share)
{
	if (S_ISLNK(mode))
		return symlinkat(share->source, parent, name);
	return S_ISDIR(mode) ? mkdirat(parent, name, 0555)
			     : mknodat(parent, name, mode, share->status.st_rdev);
}

/* Makes nothing in a user's directory. The mode's type is that of the last component. */
static int make_entry(const struct stage *stage, int parent, const char *name, mode_t mode,
		      const struct share *share)
{
	struct stat status;
	int r;

	if (fstat(parent, &status) < 0)
		return -1;
	if (status.st_dev != stage->own[0] && status.st_dev != stage->own[1]) {
		errno = ENOENT;
		return -1;
	}
	if (!stage->borrowed || (status.st_mode & S_IWUSR))
		return make_node(parent, name, mode, share);
	/* A tenant's init has no power over modes. */
	if (fchmodat(parent, ".", status.st_mode | S_IWUSR, 0) < 0)
		return -1;
	r = make_node(parent, name, mode, share);
	return fchmodat(parent, ".", status.st_mode, 0) < 0 ? -1 : r;
}

/* Opens the share's place, and makes what is missing of it. A link is made, and not opened. */
static int make_place(const struct stage *stage, const struct share *share, mode_t mode)
{
	AUTO_CLOSE int at = open_place(AT_FDCWD, share->place);
	char name[PATH_MAX];

	if (at >= 0 || errno != ENOENT)
		return fd_take(&at);
	at = open_place(AT_FDCWD, "/");
	for (const char *rest = share->place; at >= 0 && path_next(&rest, name);) {
		AUTO_CLOSE int parent = fd_take(&at);

		at = open_place(parent, name);
		if (at < 0 && errno == ENOENT &&
		    make_entry(stage, parent, name, *rest ? S_IFDIR : mode, share) == 0)
			at = open_place(parent, name);
	}
	return fd_take(&at);
}

/* Fails as the kernel does for a user, who may not see what such a mount covers. */
static int check_no_mount_below(int proc, int tree)
{
	AUTO_BUFFER struct buffer mounts = {0};
	struct statx status;
	char *rest, *line;

	if (statx(tree, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID, &status) < 0 ||
	    io_read_file(proc, "self/mountinfo", 64 * MIB, &mounts) < 0)
		return -1;
	for (rest = (char *)mounts.data; (line = strsep(&rest, "\n"));)
		if (strtoull(strchrnul(line, ' '), NULL, 10) == status.stx_mnt_id) {
			errno = EINVAL;
			return -1;
		}
	return 0;
}

/* A read-only mount still leads to the sockets and FIFOs in it. An overlay has copies instead. */
static int overlay(const struct stage *stage, const struct share *share, int tree)
{
	char options[96];
	struct statvfs system;

	snprintf(options, sizeof options, "lowerdir=self/fd/%d:self/fd/%d", tree, stage->empty);
	if ((!stage->borrowed || check_no_mount_below(stage->proc, tree) == 0) &&
	    fstatvfs(tree, &system) == 0 && fchdir(stage->proc) == 0 &&
	    mount("overlay", share->place, "overlay",
		  MS_RDONLY | MS_NOSUID | MS_NODEV | (system.f_flag & ST_NOEXEC ? MS_NOEXEC : 0),
		  options) == 0 &&
	    chdir("/") == 0)
		return 0;
	return error_set(errno,
			 "cannot show the working directory without its sockets and FIFOs: %s. Add "
			 "\"--ro .\" to show it as it is, or start in another directory",
			 errno == EINVAL
				 ? "a file system is mounted below it, or its own allows no overlay"
				 : strerror(errno));
}

static int attach_tree(const struct stage *stage, const struct share *share, int tree)
{
	AUTO_CLOSE int place =
		make_place(stage, share, S_ISDIR(share->status.st_mode) ? S_IFDIR : S_IFREG | 0444);

	if (place < 0 && errno == ENOENT)
		return error_set(
			ENOENT,
			"cannot show %s at %s: that lies in one of the host's directories, "
			"and does not exist. Make it there, or choose another place",
			share->source, share->place);
	if (place < 0 || move_mount(tree, "", place, "", ATTACH) < 0)
		return error_errno("cannot show %s at %s", share->source, share->place);
	return share->kind == SHARE_DEFAULT ? overlay(stage, share, tree) : 0;
}

/* A file is covered by a device that may not be opened, so that no write seems to succeed. */
static int attach_cover(const struct stage *stage, const struct share *share)
{
	AUTO_CLOSE int place = open_place(AT_FDCWD, share->place);
	AUTO_CLOSE int cover = -1;
	struct stat status;

	if (place < 0 && (errno == ENOENT || errno == ENOTDIR))
		return 0;
	if (place < 0 || fstat(place, &status) < 0 ||
	    (cover = clone_tree(S_ISDIR(status.st_mode) ? stage->empty : stage->null, 0, INERT)) <
		    0 ||
	    move_mount(cover, "", place, "", ATTACH) < 0)
		return error_errno("cannot hide %s", share->place);
	return 0;
}

static int attach(const struct stage *stage, const struct share *share, int tree)
{
	AUTO_CLOSE int made = -1;

	if (tree >= 0)
		return attach_tree(stage, share, tree);
	if (share->kind == SHARE_COVER)
		return attach_cover(stage, share);
	made = make_place(stage, share,
			  share->kind == SHARE_LINK ? S_IFLNK
						    : (share->status.st_mode & S_IFMT) | 0666);
	/* A link may dangle, or be there already. */
	if (made >= 0 || (share->kind == SHARE_LINK && (errno == ENOENT || errno == EEXIST)))
		return 0;
	return error_errno("cannot make %s in the box", share->place);
}

static int replace_with_copy(int *tree, const struct view *view, const struct share *share,
			     const struct identity *identity, int scratch)
{
	AUTO_CLOSE int original = fd_take(tree);
	AUTO_CLOSE int copy = -1;
	int r = identity_empower(identity, POWER_NONE);

	if (r < 0 || (r = copy = workdir_copy(view, share, identity, original, scratch)) < 0 ||
	    (r = identity_empower(identity, POWER_BUILD)) < 0)
		return r;
	*tree = clone_tree(copy, 0, INERT & ~MOUNT_ATTR_RDONLY);
	return *tree < 0 ? error_errno("cannot show the copy of %s", share->source) : 0;
}

/* On the scratch file system, since mount points may be made there. */
static int make_blank(int scratch, size_t number)
{
	AUTO_CLOSE int blank = -1;
	char name[32];
	int tree;

	snprintf(name, sizeof name, "blank-%zu", number);
	if (mkdirat(scratch, name, 0555) < 0 || (blank = open_place(scratch, name)) < 0 ||
	    (tree = clone_tree(blank, 0, INERT & ~MOUNT_ATTR_RDONLY)) < 0)
		return error_errno("cannot make an empty directory");
	return tree;
}

int shares_attach(const struct view *view, const struct identity *identity, const int *trees,
		  int scratch, int proc)
{
	AUTO_CLOSE int empty = -1;
	AUTO_CLOSE int null = -1;
	struct stat root_status, scratch_status;
	struct stage stage;
	int r = 0;

	if (view->count == 0)
		return 0;
	if ((empty = open_place(AT_FDCWD, "/var/empty")) < 0 ||
	    (null = open_place(AT_FDCWD, "/dev/null")) < 0 || fstat(empty, &root_status) < 0 ||
	    fstat(scratch, &scratch_status) < 0)
		return error_errno("cannot use the box's root");
	stage = (struct stage){
		empty, null, {root_status.st_dev, scratch_status.st_dev}, proc, identity->borrowed};
	for (size_t i = 0; r >= 0 && i < view->count; i++) {
		AUTO_CLOSE int tree = trees[i];

		if (view->shares[i].kind == SHARE_COPY)
			r = replace_with_copy(&tree, view, &view->shares[i], identity, scratch);
		else if (view->shares[i].kind == SHARE_BLANK)
			r = tree = make_blank(scratch, i);
		if (r >= 0)
			r = attach(&stage, &view->shares[i], tree);
	}
	return MIN(r, 0);
}
