/* Undoing what an interactive program leaves on the terminal. A shell cannot know that it died. */
#pragma once

#include <stint/spec.h>
#include <sys/types.h>
#include <termios.h>

struct terminal {
	int fd; /* -1 unless the program reads from and writes to the terminal, in the foreground */
	struct termios modes;
};

void terminal_save(const struct stint_spec *spec, struct terminal *terminal);

/* Takes back the foreground from a group that has gone, and the modes from a killed program. */
void terminal_restore(struct terminal *terminal, bool killed);
