/* The subcommands. Each gets its own name as argv[0], and gives the exit status. */
#pragma once

int command_host(int argc, char **argv);
int command_policy(int argc, char **argv);
int command_run(int argc, char **argv);
