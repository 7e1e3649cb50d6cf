/* Showing that it is the box that stops something. */
#include "support.h"

const char *const *guarded_policies(void)
{
	const char **policies = keep(calloc(3, sizeof *policies));

	policies[0] = "default";
	policies[1] = policy_file("");
	return policies;
}

void expect_box_refuses(const char *options, const char *command)
{
	FOR_EACH_STRING (policy, guarded_policies()) {
		struct run *run = box("--policy %s %s %s", *policy, options, command);

		expect_equal(string(run, "verdict"), "exit");
		expect_failure(run);
	}
}

void expect_guard(const char *options, const char *command)
{
	expect_box_refuses(options, command);
	skip_unless(shell("exec %s", command)->status == 0,
		    "the host refuses it outside a box too");
}
