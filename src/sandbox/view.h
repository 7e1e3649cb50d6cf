/* The plan of what a box sees of the file system. Making it mounts nothing. */
#pragma once

#include <stint/spec.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/path.h"

enum share_kind {
	SHARE_SYSTEM,  /* read-only, with a stranger's rights */
	SHARE_DEFAULT, /* the working directory: read-only, and without its sockets and FIFOs */
	SHARE_RO,
	SHARE_RW,
	SHARE_COPY, /* writable, in the scratch space */
	SHARE_DEVICE,
	SHARE_BLANK, /* an empty directory, in which other shares may lie */
	SHARE_LINK,  /* the source is the link's text */
	SHARE_COVER, /* hides what is at its place */
};

struct share {
	enum share_kind kind;
	char *source; /* on the host; absolute, and free of links */
	char *place;  /* in the box */
	struct stat status;
	bool pinned; /* it must still be the file that has this status */
};

struct view {
	bool sandboxed; /* if not, everything shows, and there are no shares */
	bool net;
	bool pinned; /* each share must still be the very file that was planned */
	char *root;  /* replaces the host's system files, or NULL */
	char *cwd;   /* the caller's, or NULL if it has no path */
	char *start;
	/* In the order of mounting: parents before what lies in them, and covers last. */
	struct share *shares;
	size_t count;
};

/* Either may be NULL. */
struct view_caller {
	const char *home;
	const char *pwd; /* the working directory as a shell names it, maybe through links */
};

/* Relative paths start from this process's working directory. view_free also follows a failure. */
int view_plan(const struct stint_spec *spec, struct view_caller caller, struct view *view);
int view_add(struct view *view, enum share_kind kind, const char *source, const char *place);
/* Keeps a file read-only wherever a writable share shows it. */
int view_protect(struct view *view, const char *real);
/* Covers what the spec hides, and these real paths, wherever they show. No share may be added after
 * this. */
int view_finish(const struct stint_spec *spec, const char *const *secrets, struct view *view);
void view_free(struct view *view);

enum origin {
	ORIGIN_NONE,
	ORIGIN_SYSTEM,
	ORIGIN_SHARE,
};

/* Which of the host's paths shows at an absolute path of the box, going by names alone. */
enum origin view_origin(const struct view *view, const char *place, char source[PATH_MAX]);
/* Whether the host's path shows at the same path. */
bool view_shows(const struct view *view, const char *path);
bool view_has(const struct view *view, enum share_kind kind);

/*
 * Whether a box can be built ahead from it. It cannot if it holds on to a name in one of the
 * host's directories: removing that name there would take a cover or a mount away.
 */
bool view_keeps(const struct view *view);
/* Equal bytes mean that a box built from one view serves for the other. */
void view_pack(const struct view *view, struct buffer *to);
void view_pack_share(const struct share *share, struct buffer *to);
