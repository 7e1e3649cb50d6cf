/* The manual covers the product. Each test also spoils a copy, to show that it would notice. */
#include "support/support.h"

static void expect_no_gaps_until(const char *kind, const char *spoil, const char *gaps)
{
	const char *check = format("$STINT_TEST_SOURCE/tests/manual/gaps %s .", kind);

	skip_unless(getenv("STINT_TEST_SOURCE"), "needs the source tree");
	shell_ok("for part in $STINT_TEST_SOURCE/*; do case $part in "
		 "*/man | */docs | *.md) cp -r $part .;; *) ln -s $part .;; esac; done");
	expect_equal(shell_ok("%s", check), "");
	expect_equal(shell_ok("%s && %s", spoil, check), gaps);
}

TEST(each_option_is_in_its_page)
{
	expect_no_gaps_until("options",
			     "sed -i 's/^\\*--unload/*--unplug/' man/stint-host.1.scd && "
			     "sed -i 's/^\\*-w\\*, //' man/stint-bench.1.scd && "
			     "sed -i s/max_output// man/stint-jobs.5.scd",
			     "man/stint-bench.1.scd lacks -w --warmup\n"
			     "man/stint-host.1.scd lacks --unload\n"
			     "man/stint-host.1.scd has --unplug, which is no option\n"
			     "man/stint-jobs.5.scd lacks max_output\n");
}

TEST(each_exported_function_is_named_declared_and_described)
{
	expect_no_gaps_until(
		"functions",
		"sed -i 's/, stint_close -/ -/; s/^int stint_open/long stint_open/' "
		"man/stint_open.3.scd && "
		"sed -i '/^const char .stint_version/d; /^.stint_last_error.()/d' man/stint.3.scd",
		"no page for stint_close\n"
		"man/stint.3.scd does not describe stint_last_error\n"
		"man/stint.3.scd does not declare stint_version\n"
		"man/stint_open.3.scd has a prototype that is not the header's\n");
}

TEST(each_public_field_and_constant_is_in_a_page)
{
	expect_no_gaps_until("members", "sed -i 's/show_cwd//; s/STINT_CORES_ALL//' man/*.3.scd",
			     "no page of section 3 has STINT_CORES_ALL\n"
			     "no page of section 3 has show_cwd\n");
}

TEST(the_overviews_lead_to_each_command_and_topic)
{
	expect_no_gaps_until("topics",
			     "sed -i '/^.batch.$/d' man/stint.1.scd && "
			     "cp man/stint_run.3.scd man/stint_new.3.scd && touch docs/new.md",
			     "man/stint.1.scd lacks batch\n"
			     "man/stint.3.scd lacks stint_new.3.scd\n"
			     "README.md lacks docs/new.md\n");
}

TEST(each_variable_of_the_environment_is_in_the_manual)
{
	expect_no_gaps_until("variables", "sed -i /STINT_BPF/d man/stint.1.scd",
			     "man/stint.1.scd lacks STINT_BPF\n");
}

TEST(each_link_leads_somewhere)
{
	expect_no_gaps_until(
		"links",
		"echo '*stint-run*(8) _src/no_such.c_' >>man/stint.7.scd && "
		"echo '[a](none.md) [b](hosts.md#none) [c](hosts.md#slurm)' >docs/new.md",
		"man/stint.7.scd refers to stint-run(8)\n"
		"man/stint.7.scd refers to src/no_such.c\n"
		"docs/new.md refers to none.md\n"
		"docs/new.md refers to hosts.md#none\n");
}

int main(void)
{
	return tests_main();
}
