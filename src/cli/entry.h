/* What each of the command line's programs does around its work. */
#pragma once

/* Gives the exit status. */
int cli_enter(int (*work)(int argc, char **argv), int argc, char **argv);
