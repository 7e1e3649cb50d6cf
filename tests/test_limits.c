/* Limits on memory, processes, output, disk and stack. */
#include <sched.h>
#include <sys/socket.h>

#include "support/support.h"

#define AS_A_USER "unshare --map-user=1000 --map-group=1000 "

#include <sys/stat.h>

TEST(a_hog_is_stopped_at_the_memory_limit)
{
	need_cgroup("memory");
	struct run *run = box("-m 32M $PAYLOAD hog 128 0");

	expect_verdict(run, "memory", 137);
	expect_at_least(number(run, "memory.oom_kills"), 1);
	expect_between(number(run, "memory.peak_bytes"), 28 * MIB, 34 * MIB);
}

TEST(a_childs_memory_kill_ends_the_tree)
{
	need_cgroup("memory");
	expect_verdict(box("-m 32M --ro $PAYLOAD sh -c '$0 hog 128 0; sleep 600' $PAYLOAD"),
		       "memory", 137);
	expect_verdict(box("-m 32M --ro $PAYLOAD sh -c '$0 hog 128 0; exit 0' $PAYLOAD"), "memory",
		       137);
	expect_verdict(box("-m 32M --no-sandbox $PAYLOAD hog 128 0"), "memory", 137);
}

TEST(a_buffer_the_size_of_the_limit_is_a_memory_kill_every_time)
{
	need_cgroup("memory");
	for (int i = 0; i < rounds(100); i++)
		expect_verdict(box("-m 20M dd if=/dev/zero of=/dev/null bs=20M count=1"), "memory",
			       137);
}

TEST(reserved_address_space_is_not_memory)
{
	need_cgroup("memory");
	box_ok("-m 16M $PAYLOAD reserve_gibibytes 64");
}

TEST(peak_memory_is_what_the_program_touched)
{
	need_cgroup("memory");
	struct run *run = box("-m 128M $PAYLOAD hog 48 0");

	expect_verdict(run, "ok", 0);
	expect_between(number(run, "memory.peak_bytes"), 48 * MIB, 60 * MIB);
	expect_between(number(run, "memory.peak_rss_bytes"), 46 * MIB, 60 * MIB);
	assert_int_equal(number(run, "memory.oom_kills"), 0);
}

TEST(resident_peak_sums_the_tree)
{
	need_cgroup("memory");
	struct run *run = box("--ro $PAYLOAD sh -c '$0 hog 24 $1 & $0 hog 24 $1; wait' $PAYLOAD %d",
			      (int)(slow_ms(500) / MS(1)));

	expect_between(number(run, "memory.peak_rss_bytes"), 46 * MIB, 64 * MIB);
}

TEST(resident_peak_leaves_out_the_page_cache)
{
	need_cgroup("memory");
	skip_unless(!strstr(shell_ok("stat -f -c %%T ."), "tmpfs"), "needs a disk");
	struct run *run = box("--rw . dd if=/dev/zero of=big bs=64k count=768");

	expect_at_least(number(run, "memory.peak_bytes"), 32 * MIB);
	expect_between(number(run, "memory.peak_rss_bytes"), 1, 16 * MIB);
}

TEST(scratch_files_count_as_memory)
{
	need_cgroup("memory");
	expect_verdict(box("-m 16M --disk 1G dd if=/dev/zero of=/tmp/big bs=64k count=1024"),
		       "memory", 137);
}

static void remove_cgroup(void *path)
{
	WAIT_UNTIL(rmdir(path) == 0);
}

/* A cgroup with 64 MiB, beneath this process's own. Gives the command that enters it. */
static const char *limited_ancestor(void)
{
	const char *own = shell_ok("sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup | tr -d '\\n'");
	char *path = keep(strdup(format("/sys/fs/cgroup/memory%s/ancestor-%d", own, getpid())));

	skip_unless(*own && mkdir(path, 0755) == 0, "needs a writable cgroup v1 for memory");
	defer(remove_cgroup, path);
	shell_ok(
		"cd %s; for limit in memory.limit_in_bytes memory.memsw.limit_in_bytes; do [ ! -e $limit ] || echo 64M >$limit; done",
		path);
	return format("echo $$ >%s/cgroup.procs", path);
}

TEST(an_ancestors_tighter_limit_is_an_error_that_blames_it)
{
	struct run *run = shell("%s; $STINT run -m 1G $PAYLOAD hog 256 0", limited_ancestor());

	expect_status(run, 125);
	expect_contains(run->err, "limit");
}

TEST(memory_defaults_to_half_of_the_callers)
{
	struct run *run = shell(
		"%s; $STINT run $PAYLOAD hog 20 0 && echo fits && $STINT run $PAYLOAD hog 40 0",
		limited_ancestor());

	expect_equal(run->out, "fits\n");
	expect_status(run, 137);
}

TEST(pids_limit_counts_the_programs_tasks_only)
{
	need_cgroup("pids");
	struct run *run = box("--pids 5 $PAYLOAD threads 20");

	expect_verdict(run, "pids", 3);
	expect_equal(run->out, "5\n");
	box_ok("--pids 1 /bin/true");
}

TEST(pids_default_to_1024)
{
	need_cgroup("pids");
	expect_equal(box("$PAYLOAD threads 1100")->out, "1024\n");
}

TEST(a_program_that_copes_with_a_limit_is_ok)
{
	need_cgroup("pids");
	box_ok("--pids 5 --ro $PAYLOAD sh -c '$0 threads 20; true' $PAYLOAD");
	box_ok("--disk 1M sh -c 'head -c 2M /dev/zero >/tmp/big; true'");
}

TEST(output_before_the_limit_is_kept)
{
	struct run *run = box("-q --max-output 10000B seq 100000000");

	expect_verdict(run, "output", 153);
	assert_string_equal(run->out, shell_ok("seq 10000 | head -c 10000"));
}

TEST(output_limit_is_exact)
{
	assert_int_equal(strlen(box_ok("--max-output 1K printf %%1024s x")), 1024);
	expect_verdict(box("--max-output 1K printf %%1025s x"), "output", 153);
}

TEST(output_limit_counts_both_streams)
{
	expect_verdict(
		box("--max-output 1K --stdout out --stderr err sh -c 'printf %%600s x; printf %%600s x >&2'"),
		"output", 153);
	assert_int_equal(file_size("out") + file_size("err"), 1024);
}

TEST(output_limit_is_no_limit_on_file_sizes)
{
	box_ok("--max-output 1M truncate -s 2T /tmp/sparse");
	expect_verdict(box("--max-output 1M --stdout /dev/null yes"), "output", 153);
}

TEST(a_reader_that_never_reads_does_not_hold_up_the_deadline)
{
	assert_return_code(mkfifo("pipe", 0600), errno);
	keep_fd(open("pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
	expect_verdict(box("-t 100ms --max-output 1G yes >pipe"), "time", 124);
}

TEST(a_full_scratch_space_is_a_disk_verdict)
{
	expect_verdict(box("--disk 1M dd if=/dev/zero of=/tmp/big bs=64k count=32"), "disk", 1);
	expect_verdict(box("--disk 1M dd if=/dev/zero of=/dev/shm/big bs=64k count=32"), "disk", 1);
	box_ok("--disk 1M dd if=/dev/zero of=/tmp/big bs=64k count=8");
}

TEST(disk_defaults_to_the_memory_limit)
{
	need_cgroup("memory");
	expect_equal(box_ok("-m 48M sh -c 'echo $(($(stat -f -c \"%%b * %%S\" /tmp) >> 20))'"),
		     "48\n");
}

TEST(stack_is_8m_whatever_the_caller_has)
{
	expect_equal(shell_ok("ulimit -S -s 1024; $STINT run sh -c 'ulimit -s'"), "8192\n");
	expect_verdict(box("$PAYLOAD stack_mebibytes 16"), "signal", 128 + SIGSEGV);
	box_ok("--stack 32M $PAYLOAD stack_mebibytes 16");
}

/* The kernel holds all that a uid has in flight against the limit of whoever sends one more. */
TEST(a_user_with_many_descriptors_in_flight_can_start_a_box)
{
	union {
		struct cmsghdr head;
		char bytes[CMSG_SPACE(100 * sizeof(int))];
	} rights = {.bytes = ""};
	const struct msghdr message = {.msg_control = &rights, .msg_controllen = sizeof rights};
	int pair[2];

	skip_unless(shell(AS_A_USER "true")->status == 0, "the host refuses it outside a box too");
	assert_return_code(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair), errno);
	keep_fd(pair[0]);
	keep_fd(pair[1]);
	/* A hundred times descriptor 0. */
	rights.head = (struct cmsghdr){sizeof rights, SOL_SOCKET, SCM_RIGHTS};
	assert_return_code(sendmsg(pair[0], &message, 0), errno);
	expect_equal(shell_ok("ulimit -S -n 64; " AS_A_USER "$STINT run sh -c 'ulimit -n'"),
		     "64\n");
}

/* A process that has ended keeps its policy until it is reaped. */
TEST(init_frees_the_scratch_space_as_an_ordinary_task)
{
	struct run *run = box_start("-t 10m $PAYLOAD wait");
	pid_t init;
	int policy;

	await_output(run, "ready");
	init = child_of(run->pid, 0);
	kill(run->pid, SIGSTOP);
	signal_descendant(child_of(init, 0), SIGKILL);
	WAIT_UNTIL(process_is_dead(init));
	policy = sched_getscheduler(init);
	kill(run->pid, SIGCONT);
	expect_verdict(finish(run), "signal", 128 + SIGKILL);
	expect_true(policy >= 0 && (policy & ~SCHED_RESET_ON_FORK) != SCHED_FIFO);
}

int main(void)
{
	return tests_main();
}
