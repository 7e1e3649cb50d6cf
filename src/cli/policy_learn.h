/* stint policy learn */
#pragma once

/* Gets "learn" as argv[0], and gives the exit status. */
int policy_learn(int argc, char **argv);
