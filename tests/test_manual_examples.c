/*
 * Runs the examples of the man pages, the README and docs/. One that no rule below claims is a
 * script that must succeed, so a new example is run unless someone says why it cannot be.
 */
#include <fnmatch.h>
#include <glob.h>

#include "daemon/tenants.h"

enum kind {
	SCRIPT,
	TENANTS_SCRIPT,
	PROGRAM,
	FRAGMENT, /* of C, which test_manual_fragments includes */
	INPUT,    /* of the command in the rule */
	NOT_RUN,
};

static const struct rule {
	const char *name,
		*text; /* patterns for PAGE-N and for the example; the first match counts */
	enum kind kind;
	const char *detail; /* a part of its output; the command for an input; why it is not run */
} rules[] = {
	{"*", "*make deps*", NOT_RUN, "CI builds and tests so, and test_install installs"},
	{"*", "make @(check|bench)*", NOT_RUN, "it takes minutes"},
	{"*", "*systemctl enable*", NOT_RUN, "it changes the host; vm_stintd starts the units"},
	{"*", "\\[Service]*", NOT_RUN, "it needs systemd, and changes the host"},
	{"hosts.md-*", "*cgroup.procs*", NOT_RUN,
	 "it changes cgroups; vm_unmanaged runs the fixes"},
	{"stint.7-*", "*apparmor_parser*", NOT_RUN, "it needs Ubuntu's AppArmor"},
	{"*", "*sudo *", NOT_RUN, "it acts on the whole host"},
	{"*", "podman *", NOT_RUN, "it needs an engine and an image"},
	{"*", "*examples/autotune/*", NOT_RUN, "it takes seconds, and test_tune runs that program"},
	{"stint-bench.1-*", "*95% interval*", NOT_RUN, "it is output"},
	{"stint_task.3-*", "task 1: deadlock*", NOT_RUN, "it is output"},

	{"stint-policy.5-*", "{*", INPUT,
	 "stint policy check input && stint run --policy input true"},
	{"stint-jobs.5-*", "{*", INPUT,
	 "head -1 input | stint batch | jq -e '.stdout == \"42\\n\"'"},
	{"*", "\\[stintd]*", INPUT,
	 "sed -i s/2-15/$(stint host --json | jq .current_cpu)/ input\n"
	 "$BUILD/bin/stintd --check-config --config input"},

	{"stint.3-*", "*int main(*", PROGRAM, "time\n"},
	{"stint_invoke.3-*", "*int main(*", PROGRAM, "42\n"},
	{"stint_pipeline.3-*", "*int main(*", PROGRAM, "81"},
	{"*", "*int main(*", PROGRAM, ""},
	{"@(*.3|*.md-c)-*", "*", FRAGMENT, NULL},

	{"*", "*@(stint status|journalctl)*", TENANTS_SCRIPT, ""},
	{"README.md-console-*", "*", SCRIPT, "stint: time: wall time limit of 250 ms reached"},
	{"recipes.md-*", "*race.json*", SCRIPT, "kernel-128"},
	{"stint-batch.1-*", "$ cat *", SCRIPT, "3 jobs"},
	{"*", "*", SCRIPT, ""},
};

static const struct rule *rule_for(const char *name, const char *text)
{
	const struct rule *rule = rules;

	while (fnmatch(rule->name, name, FNM_EXTMATCH) || fnmatch(rule->text, text, FNM_EXTMATCH))
		rule++;
	return rule;
}

static void for_each_example(enum kind kind, void (*try)(const char *path, const char *detail))
{
	const struct rule *rule;
	const char **paths;
	size_t tried = 0;
	glob_t found;

	skip_unless(getenv("STINT_TEST_SOURCE"), "needs the source tree");
	assert_int_equal(glob(format("%s/gen/manual/*", getenv("BUILD")), 0, NULL, &found), 0);
	paths = keep(calloc(found.gl_pathc + 1, sizeof *paths));
	for (size_t i = 0; i < found.gl_pathc; i++)
		paths[i] = format("%s", found.gl_pathv[i]);
	globfree(&found);
	FOR_EACH_STRING (path, paths) {
		rule = rule_for(strrchr(*path, '/') + 1, file_text(*path));
		if (rule->kind != kind)
			continue;
		print_message("%s\n", strrchr(*path, '/') + 1);
		try(*path, rule->detail);
		tried++;
	}
	expect_at_least(tried, 1);
}

/* Gives the output of a script that starts among fresh copies of the furniture. */
static const char *run_furnished(const char *user, const char *script)
{
	if (!file_exists("furniture"))
		shell_ok(
			"mkdir furniture && cd furniture && $STINT_TEST_SOURCE/tests/manual/furnish");
	file_write("script", script);
	return shell_ok("rm -rf room && cp -a furniture room && chmod 777 room && cd room && "
			"%s env HOME=$OLDPWD/home PATH=$PWD/bin:$PATH XDG_CACHE_HOME= EDITOR=true "
			"bash -e -o pipefail ../script 2>&1",
			user);
}

/* In a transcript, `$ cat FILE` shows a file to make, and other output is left out. */
static const char *script_of(const char *path)
{
	if (*file_text(path) != '$')
		return file_text(path);
	return shell_ok("sed -n '/^$ /!{x; /./{x; p; b}; x; b}; x; /./p; z; x; s/^$ //; "
			"s/^cat \\(.*\\)/cat >\\1 <<\\\\END/; p; /END$/{s/.*/END/; h}' %s",
			path);
}

/* An example that shows a verdict ends with that verdict's status. */
static void try_script(const char *path, const char *output)
{
	const char *script = script_of(path);

	if (after_prefix(output, "stint: time"))
		script = format("{ %s} && exit 1; [ $? = 124 ]", script);
	expect_contains(run_furnished("", script), output);
}

TEST(the_scripts_work)
{
	need_bpf();
	need_cgroup("memory");
	need_program("/usr/bin/jq");
	for_each_example(SCRIPT, try_script);
}

static void try_as_tenant(const char *path, const char *output)
{
	const char *script = format("cp ../audit .\n%s", script_of(path));

	expect_contains(run_furnished(as(ADA), script), output);
}

TEST(the_scripts_for_a_shared_host_work)
{
	const char *stint = format("%s", getenv("STINT"));
	struct run *daemon;

	need_bpf();
	need_program("/usr/bin/jq");
	daemon = daemon_start("");
	box_ok_as(ADA, "true");
	file_write("audit", fd_text(daemon->err_fd));
	for_each_example(TENANTS_SCRIPT, try_as_tenant);
	setenv("STINT", stint, 1);
}

TEST(the_demo_works)
{
	skip_unless(getenv("STINT_TEST_SOURCE"), "needs the source tree");
	expect_contains(shell_ok("$STINT_TEST_SOURCE/examples/demo"), "cut off");
}

static void try_program(const char *path, const char *output)
{
	shell_ok("cc -std=c11 -Wall -Wpedantic -Werror -I$BUILD/include -o example -xc %s "
		 "-L$BUILD/lib -Wl,-rpath,$BUILD/lib -lstint",
		 path);
	expect_contains(shell_ok("./example"), output);
}

TEST(the_programs_work)
{
	skip_unless(!*shell("ldd $BUILD/lib/libstint.so | grep asan")->out,
		    "a sanitized library needs a sanitized host");
	for_each_example(PROGRAM, try_program);
}

static void try_input(const char *path, const char *command)
{
	run_furnished("", format("cp %s input\n%s", path, command));
}

TEST(the_files_are_accepted)
{
	need_program("/usr/bin/jq");
	for_each_example(INPUT, try_input);
}

static void expect_included(const char *path, const char *unused)
{
	(void)unused;
	shell_ok("grep -F '#include \"manual%s\"' $STINT_TEST_SOURCE/tests/test_manual_fragments.c",
		 strrchr(path, '/'));
}

TEST(each_fragment_of_c_has_a_test)
{
	for_each_example(FRAGMENT, expect_included);
}

static void say_why(const char *path, const char *reason)
{
	expect_true(file_size(path) > 0 && *reason);
	print_message("  is not run: %s\n", reason);
}

TEST(the_rest_say_why_they_are_not_run)
{
	for_each_example(NOT_RUN, say_why);
}

int main(void)
{
	return tenants_main(tests_main);
}
