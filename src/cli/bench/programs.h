/* A box shows the program that it executes. Behind a shell, that is not the one that was meant. */
#pragma once

#include <stint/spec.h>

/*
 * Gives the spec's read-only shares, and after them each executable file that the line names and
 * that the box would lack. It reads the line as words, and expands only a leading "~/" or "$HOME/".
 */
int programs_share(const struct stint_spec *spec, const char *line, char ***ret_ro);
