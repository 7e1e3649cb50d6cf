/* Finding the file that a command names, and making sure that the box sees it. */
#pragma once

#include "sandbox/view.h"

struct command_file {
	char *path;   /* to execute, in the box */
	char *source; /* the same file on the host */
	char *alone;  /* where it lies, if the box does not see its neighbours; else empty */
};

/*
 * `search` is PATH, or NULL. Gives -ENOENT if there is none, and -EACCES if none is executable.
 * command_file_free also follows a failure.
 */
int command_find(const struct stint_spec *spec, const char *name, const char *search,
		 struct view *view, struct command_file *ret);
void command_file_free(struct command_file *file);
