/* The policies of policy/, built into the programs. */
#pragma once

struct builtin_policy {
	const char *name;
	const char *text;
};

/* Ends with a NULL name. The build generates it. */
extern const struct builtin_policy builtin_policies[];
