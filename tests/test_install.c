/* `make install` gives a working tree under any prefix, and `make uninstall` takes it away. */
#include "support/support.h"

#define PREFIX_NAME "odd prefix-1.0+x"

static const char example[] =
	"#include <stdio.h>\n"
	"#include <stint.h>\n"
	"int main(void)\n"
	"{\n"
	"	stint_supervisor *supervisor;\n"
	"	struct stint_spec spec = STINT_INIT(stint_spec, .time_ns = 20 * STINT_MSEC);\n"
	"	struct stint_report report = STINT_INIT(stint_report);\n"
	"	const char *const command[] = {\"sleep\", \"600\", NULL};\n"
	"	if (stint_open(NULL, &supervisor) < 0 || stint_run(supervisor, command, &spec, &report) < 0)\n"
	"		return puts(stint_last_error()), 1;\n"
	"	puts(stint_verdict_name(report.verdict));\n"
	"	stint_report_release(&report);\n"
	"	stint_close(supervisor);\n"
	"}\n";

static void make(const char *goal)
{
	shell_ok("make -s -j2 -C tree BUILD=build PREFIX=\"$PWD/" PREFIX_NAME "\" %s", goal);
}

static void expect_example_works(const char *compiler, const char *libraries)
{
	file_write(
		"Makefile",
		format("example: example.c\n\t%s -Wall -Wextra -Wpedantic -Werror $(CFLAGS) -o $@ $< $(shell pkg-config --cflags stint) %s\n",
		       compiler, libraries));
	shell_ok("PKG_CONFIG_PATH=\"$PWD/" PREFIX_NAME "/lib/pkgconfig\" make -s -B");
	expect_equal(shell_ok("./example"), "time\n");
}

static const char *cmake_finds(const char *version)
{
	file_write("CMakeLists.txt", format("cmake_minimum_required(VERSION 3.19)\n"
					    "project(example NONE)\n"
					    "find_package(stint %s QUIET)\n"
					    "if(stint_FOUND)\n"
					    "  get_target_property(library stint::stint LOCATION)\n"
					    "  file(SIZE ${library} size)\n"
					    "endif()\n"
					    "message(\"${stint_FOUND}\")\n",
					    version));
	return shell_ok("rm -rf cmake; cmake -B cmake -DCMAKE_PREFIX_PATH=\"$PWD/" PREFIX_NAME
			"\" 2>&1 >/dev/null");
}

static const char *completions(const char *shell_name, const char *line)
{
	return shell_ok("$STINT_TEST_SOURCE/tests/packaging/complete '" PREFIX_NAME "' %s '%s'",
			shell_name, line);
}

static void expect_completions(const char *shell_name)
{
	static const struct {
		const char *line, *offered;
	} cases[] = {
		{"stint b", "batch\nbench\n"},
		{"stint run --cp", "--cpu-time\n--cpuset\n"},
		{"stint bench -L level 1,9 --export-j", "--export-json\n"},
		{"stint cache list --old", "--older-than\n"},
		{"stint policy l", "learn\nlist\n"},
		{"stint run -q --policy str", "strict\n"},
		{"stint run --policy=str", "strict\n"},
		{"stint run -vt 1s --cores a", "all\n"},
		{"stint run --stdin example.", "example.c\n"},
		{"stint run --time example.", ""},
		{"stint batch -j 2 example.", "example.c\n"},
		{"stint run --time=1s -e A=b -- stintd --check", "--check-config\n"},
		{"stintd --sock", "--socket\n"},
	};

	for (size_t i = 0; i < LENGTH(cases); i++)
		expect_equal(completions(shell_name, cases[i].line), cases[i].offered);
}

TEST(a_staged_install_works_and_can_be_removed)
{
	skip_unless(getenv("STINT_TEST_SOURCE"), "needs the source tree");
	/* The prefix is compiled in, so this builds in a copy of the build folder. */
	shell_ok(
		"mkdir -p tree/build; cp -a $BUILD/obj $BUILD/gen tree/build; for part in Makefile bpf examples include man packaging policy src tests; do ln -s $STINT_TEST_SOURCE/$part tree; done");
	make("DESTDIR=\"$PWD/stage area\" install");
	expect_true(!file_exists(PREFIX_NAME));
	shell_ok("mv \"stage area$PWD/" PREFIX_NAME "\" .");
	expect_equal(shell_ok("find 'stage area' ! -type d"), "");

	expect_status(shell("'" PREFIX_NAME "/bin/stint' run -t 20ms sleep 600"), 124);
	FOR_EACH_STRING (page,
			 WORDS("1/stint.1", "1/stint-run.1", "3/stint_open.3", "3/stint_run.3"))
		expect_at_least(file_size(format(PREFIX_NAME "/share/man/man%s", *page)), 1);

	file_write("example.c", example);
	expect_example_works("gcc -std=c11", "$(shell pkg-config --libs stint)");
	expect_example_works("g++ -std=c++20 -x c++", "$(shell pkg-config --libs stint)");
	expect_example_works(
		"gcc -std=c11",
		"$(subst -lstint,-l:libstint.a,$(shell pkg-config --static --libs stint))");
	expect_lacks(shell_ok("readelf -d example | grep NEEDED"), "stint");

	expect_equal(cmake_finds("0.1"), "1\n");
	expect_equal(cmake_finds("1"), "0\n");
	expect_equal(cmake_finds("0...<0.1"), "0\n");
	FOR_EACH_STRING (shell_name, WORDS("bash", "zsh", "fish"))
		expect_completions(*shell_name);
	expect_equal(shell("grep -rIl '@[A-Z]*@' '" PREFIX_NAME "'")->out, "");

	make("uninstall");
	expect_equal(shell_ok("find '" PREFIX_NAME "' ! -type d"), "");
}

TEST(the_libraries_export_only_their_own_names)
{
	need_program("/usr/bin/nm");
	expect_contains(shell_ok("nm -D --defined-only $BUILD/lib/libstint.so"), "stint_run@@");
	expect_equal(shell("nm -D --defined-only $BUILD/lib/libstint.so | grep -vi ' stint_\\| A '")
			     ->out,
		     "");
	expect_equal(shell("nm -gA --defined-only $BUILD/lib/libstint.a | grep -v ' stint_\\|asan'")
			     ->out,
		     "");
}

/* A difference is a name to add to src/lib/libstint.map, or to take out of it. */
TEST(the_shared_library_exports_what_the_headers_declare)
{
	need_program("/usr/bin/nm");
	expect_equal(
		shell_ok(
			"nm -D --defined-only $BUILD/lib/libstint.so | grep -Po ' T \\K\\w+' | sort"),
		shell_ok("grep -Phrzo '(?m)^STINT_API[^(]*\\b\\K\\w+(?=\\()' $BUILD/include | "
			 "tr '\\0' '\\n' | sort"));
}

int main(void)
{
	return tests_main();
}
