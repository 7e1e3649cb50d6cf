/* The programs in examples/, and a Python host. */
#include "support/support.h"

static const char *example(const char *name)
{
	skip_unless(getenv("STINT_TEST_SOURCE"), "needs the source tree");
	skip_unless(!*shell("ldd $BUILD/lib/libstint.so | grep asan")->out,
		    "a sanitized library needs a sanitized host");
	return format("%s/examples/%s", getenv("STINT_TEST_SOURCE"), name);
}

static void build(const char *compiler, const char *name)
{
	shell_ok(
		"%s -Wall -Wextra -Wpedantic -Werror -I$BUILD/include -o example %s -L$BUILD/lib -Wl,-rpath,$BUILD/lib -lstint",
		compiler, example(name));
}

TEST(the_c_example_of_calls_works_as_c_and_as_cpp)
{
	FOR_EACH_STRING (compiler, WORDS("gcc -std=c11", "g++ -std=c++20 -x c++")) {
		build(*compiler, "invoke.c");
		expect_equal(shell_ok("./example | cut -d' ' -f1,2"),
			     "twice: 42\nhang: time\ncrash: signal\ntwice: 42\n");
	}
}

TEST(the_c_example_of_a_command_works)
{
	build("gcc -std=c11", "run.c");
	expect_contains(shell_ok("./example echo hello"), "hello");
}

TEST(the_python_example_works)
{
	expect_equal(
		shell_ok("%s $BUILD/lib/libstint.so | cut -d'(' -f1", example("invoke.py")),
		"twice: ok: 42\nhang: time: it ran past the limit of 500 ms\ntwice: failed: ValueError\ntwice: ok: 8\n");
}

TEST(a_python_host_can_fork_during_a_call)
{
	file_write(
		"host.py",
		"import os, threading, time, invoke\n"
		"invoker, answers = invoke.Invoker(invoke.__file__), []\n"
		"thread = threading.Thread(target=lambda: answers.append(invoker.call('hang', b'', 1)))\n"
		"thread.start()\n"
		"time.sleep(0.2)\n"
		"if os.fork() == 0:\n"
		"    invoker.close()\n"
		"    print(invoke.Invoker(invoke.__file__).call('twice', b'1', 0), flush=True)\n"
		"    os._exit(0)\n"
		"print(os.wait()[1])\n"
		"thread.join()\n"
		"print(answers[0][0], invoker.call('twice', b'2', 0))\n"
		"invoker.close()\n");
	expect_equal(shell_ok("PYTHONPATH=%s /usr/bin/python3 -B host.py $BUILD/lib/libstint.so",
			      example("")),
		     "('ok', b'2')\n0\ntime ('ok', b'4')\n");
}

int main(void)
{
	return tests_main();
}
