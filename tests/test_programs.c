/* Debian's compilers and runtimes work under the default policy and view. */
#include "support/support.h"

static const char c_source[] = "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n";

/* No denied call means that nothing had to fall back. */
static const char *works(const char *arguments)
{
	struct run *run = box("%s", arguments);

	expect_verdict(run, "ok", 0);
	expect_equal(field_line(run, "denied"), "{}\n");
	return run->out;
}

static void expect_compiled(const char *compiler)
{
	works(format("--rw . %s", compiler));
	expect_equal(shell_ok("stat -c %%u hello"), format("%u\n", geteuid()));
	expect_equal(works("./hello"), "hello\n");
}

TEST(gcc_by_its_bare_name)
{
	need_program("/usr/bin/gcc");
	file_write("hello.c", c_source);
	expect_compiled("gcc -O2 -o hello hello.c");
	expect_compiled("cc -static -o hello hello.c");
}

TEST(gxx_with_threads_and_exceptions)
{
	need_program("/usr/bin/g++");
	file_write("hello.cc", "#include <cstdio>\n#include <thread>\n"
			       "int main() { std::thread([] { try { throw \"hello\"; }\n"
			       "catch (const char *text) { std::puts(text); } }).join(); }\n");
	expect_compiled("/usr/bin/g++ -pthread -o hello hello.cc");
}

TEST(make_in_parallel)
{
	need_program("/usr/bin/make");
	file_write("hello.c", c_source);
	file_write("Makefile", "hello: hello.o a.o b.o\na.c b.c:\n\techo 'static int x;' >$@\n");
	expect_compiled("--cores all /usr/bin/make -j4");
}

TEST(a_linker_may_preallocate)
{
	works("fallocate -l 1M /tmp/output");
	assert_int_equal(
		atoi(works("sh -c 'fallocate -l 4096 /dev/shm/file; wc -c </dev/shm/file'")), 4096);
}

TEST(python_with_processes_and_an_event_loop)
{
	need_program("/usr/bin/python3");
	file_write("hello.py",
		   "import asyncio, getpass, multiprocessing, os, pty, subprocess, tempfile\n"
		   "with multiprocessing.Pool(2) as pool, tempfile.TemporaryFile():\n"
		   "    print(sum(pool.map(abs, [-1, -2])), flush=True)\n"
		   "asyncio.run(asyncio.sleep(0))\n"
		   "getpass.getuser()\n"
		   "subprocess.run(['echo', 'hello'], check=True)\n");
	expect_equal(works("/usr/bin/python3 hello.py"), "3\nhello\n");
}

TEST(java_in_256_mebibytes)
{
	need_program("/usr/bin/javac");
	need_cgroup("memory");
	file_write("Hello.java", "class Hello { public static void main(String[] words) {\n"
				 "System.out.println(\"hello\"); } }\n");
	works("-m 256M --rw . /usr/bin/javac Hello.java");
	expect_equal(works("-m 256M /usr/bin/java Hello"), "hello\n");
}

TEST(java_collects_its_garbage_within_the_memory_limit)
{
	need_program("/usr/bin/javac");
	need_cgroup("memory");
	file_write("Churn.java",
		   "class Churn { static Object kept; public static void main(String[] words) {\n"
		   "for (int i = 0; i < 600000; i++) kept = new byte[1000];\n"
		   "System.out.println(Runtime.getRuntime().maxMemory() >> 20); } }\n");
	works("--rw . /usr/bin/javac Churn.java");
	expect_between(atoi(works("-m 96M /usr/bin/java Churn")), 1, 96);
}

TEST(node_with_files_and_a_child)
{
	need_program("/usr/bin/node");
	file_write("hello.js",
		   "require('fs').promises.readFile('hello.js').then(() =>\n"
		   "process.stdout.write(require('child_process').execSync('echo hello')))\n");
	expect_equal(works("/usr/bin/node hello.js"), "hello\n");
}

TEST(go_builds_and_runs)
{
	need_program("/usr/bin/go");
	file_write("hello.go",
		   "package main\nimport \"os\"\n"
		   "func main() { c := make(chan string); go func() { c <- \"hello\\n\" }()\n"
		   "os.Stdout.WriteString(<-c) }\n");
	expect_compiled("--cores all /usr/bin/go build hello.go");
}

TEST(rust_builds_and_runs)
{
	need_program("/usr/bin/rustc");
	file_write("hello.rs",
		   "fn main() { std::thread::spawn(|| println!(\"hello\")).join().unwrap() }\n");
	expect_compiled("/usr/bin/rustc hello.rs");
}

TEST(perl_forks)
{
	need_program("/usr/bin/perl");
	expect_equal(works("/usr/bin/perl -MPOSIX -e 'if (fork) { wait; print `echo hello` }'"),
		     "hello\n");
}

TEST(bash_pipelines_and_substitutions)
{
	file_write("hello.sh", "set -euo pipefail\n"
			       "diff <(seq 3) <(printf '3\\n1\\n2\\n' | sort) >/dev/stderr\n"
			       "tar cz hello.sh | tar xz -C /tmp\n"
			       "awk '{ print $2 }' <<<'say hello' | timeout 600 xargs echo\n");
	expect_equal(works("/usr/bin/bash hello.sh"), "hello\n");
}

TEST(sqlite_with_a_write_ahead_log)
{
	need_program("/usr/bin/sqlite3");
	works("--rw . /usr/bin/sqlite3 data \"pragma journal_mode=wal; create table t(x); insert into t values ('hello'); pragma journal_mode=delete\"");
	expect_equal(works("/usr/bin/sqlite3 data 'select x from t'"), "hello\n");
}

int main(void)
{
	return tests_main();
}
