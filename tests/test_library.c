/* stint_run and its non-blocking form. */
#include "support/support.h"

#include <linux/capability.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static const char *output_of(stint_supervisor *supervisor, const char *const *command,
			     struct stint_spec *spec)
{
	spec->stdout_fd = keep_fd(capture_open());
	expect_ending(library_run(supervisor, command, spec), STINT_OK);
	return fd_text(spec->stdout_fd);
}

/* Returns once the program is running. */
static stint_job *start_waiter(stint_supervisor *supervisor, struct stint_spec *spec)
{
	spec->stdout_fd = keep_fd(capture_open());
	stint_job *job = library_start(supervisor, PAYLOAD("wait"), spec);

	WAIT_UNTIL(*fd_text(spec->stdout_fd));
	return job;
}

static bool is_readable(int fd, int64_t timeout_ns)
{
	return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ns / MS(1)) == 1;
}

TEST(what_the_program_did_is_a_verdict)
{
	stint_supervisor *supervisor = supervisor_open();
	struct stint_report *report = library_run(supervisor, PAYLOAD("exit", "3"), NULL);

	expect_ending(report, STINT_EXIT);
	assert_int_equal(report->exit_code, 3);
	assert_int_equal(report->signal, STINT_UNKNOWN);
	expect_equal(report->command[2], "3");
	assert_int_equal(report->placement.cpu_count, 1);
	expect_ending(library_run(supervisor, WORDS("true"), NULL), STINT_OK);
	expect_ending(library_run(supervisor, SCRIPT("kill -9 $$"), NULL), STINT_SIGNAL);
	expect_ending(library_run(supervisor, PAYLOAD("wait"), SPEC(.time_ns = MS(20))),
		      STINT_TIME);
	expect_ending(library_run(supervisor, PAYLOAD("spin"),
				  SPEC(.cpu_time_ns = MS(20), .time_ns = MS(600000))),
		      STINT_CPU_TIME);
	expect_ending(library_run(supervisor, WORDS("yes"),
				  SPEC(.max_output_bytes = 100, .stdout_path = "out")),
		      STINT_OUTPUT);
}

TEST(what_stint_could_not_do_is_an_errno_and_a_message)
{
	stint_supervisor *supervisor = supervisor_open();
	struct stint_report *report = report_new();

	assert_int_equal(
		stint_run(supervisor, WORDS("true"), SPEC(.ro = WORDS("missing/path")), report),
		-ENOENT);
	expect_contains(stint_last_error(), "missing/path");
	assert_int_equal(library_run(supervisor, WORDS("no-such-program"), NULL)->exit_status, 127);
	assert_int_equal(stint_run(supervisor, WORDS(NULL), NULL, report), -EINVAL);
	assert_int_equal(stint_run(supervisor, WORDS("true"), &(struct stint_spec){0}, report),
			 -EINVAL);
	expect_contains(stint_last_error(), "STINT_INIT");
	assert_int_equal(stint_run(supervisor, WORDS("true"), SPEC(.stdin_fd = 999), report),
			 -EBADF);
	assert_int_equal(report->verdict, STINT_ERROR);
	expect_ending(library_run(supervisor, WORDS("true"), NULL), STINT_OK);
}

TEST(an_unknown_supervisor_is_refused)
{
	struct stint_options options = STINT_INIT(stint_options, .supervisor = "elsewhere");
	stint_supervisor *supervisor = NULL;

	expect_between(stint_open(&options, &supervisor), -4095, -1);
	expect_contains(stint_last_error(), "elsewhere");
	assert_null(supervisor);
}

TEST(a_report_gives_json_and_can_be_released_twice)
{
	struct stint_report *report = library_run(supervisor_open(), WORDS("true"), NULL);
	char *json;

	expect_success(stint_report_json(report, &json));
	file_write("report", keep(json));
	expect_equal(json_string_value(json_object_get(json_file("report"), "verdict")), "ok");
	stint_report_release(report);
	assert_null(report->command);
	stint_report_release(NULL);
	stint_job_free(NULL);
	stint_close(NULL);
}

TEST(the_working_directory_is_shown_only_on_request)
{
	stint_supervisor *supervisor = supervisor_open();
	const char *const *command = WORDS("test", "-e", format("%s/answer", getenv("PWD")));

	file_write("answer", "");
	expect_ending(library_run(supervisor, command, NULL), STINT_EXIT);
	expect_ending(library_run(supervisor, command, SPEC(.show_cwd = true)), STINT_OK);
	expect_ending(library_run(supervisor, command, NULL), STINT_EXIT);
}

TEST(paths_and_variables_are_the_callers_at_the_time_of_the_call)
{
	stint_supervisor *supervisor = supervisor_open();

	shell_ok("mkdir later; echo file >later/in");
	assert_return_code(chdir("later"), errno);
	setenv("SET_LATER", "variable", 1);
	expect_equal(output_of(supervisor, SCRIPT("cat - /data/in; echo $SET_LATER"),
			       SPEC(.stdin_path = "in", .ro = WORDS(".:/data"),
				    .env = WORDS("SET_LATER"))),
		     "file\nfile\nvariable\n");
}

TEST(a_pipe_ends_when_the_program_does)
{
	stint_supervisor *supervisor;
	char text[8];
	int ends[2];

	/* Open, and inheritable, when the supervisor starts. */
	assert_return_code(pipe2(ends, O_NONBLOCK), errno);
	supervisor = supervisor_open();
	library_run(supervisor, WORDS("echo", "hi"), SPEC(.stdout_fd = ends[1]));
	assert_return_code(close(ends[1]), errno);
	assert_int_equal(read(keep_fd(ends[0]), text, sizeof text), 3);
	WAIT_UNTIL(read(ends[0], text, sizeof text) == 0);
}

TEST(a_long_command_line_arrives_whole)
{
	const char **command = keep(calloc(10005, sizeof *command));

	memcpy(command, (const char *[]){"sh", "-c", "echo $#", "sh"}, 4 * sizeof *command);
	for (int i = 4; i < 10004; i++)
		command[i] = "an argument of some fifty bytes, one of very many";
	expect_equal(output_of(supervisor_open(), command, SPEC()), "10000\n");
}

TEST(a_job_can_be_polled_and_cancelled)
{
	stint_job *job = start_waiter(supervisor_open(), SPEC());
	uint64_t before = clock_now();

	assert_int_equal(stint_wait(job, 0, report_new()), -EAGAIN);
	assert_int_equal(stint_wait(job, MS(20), report_new()), -EAGAIN);
	expect_at_least(clock_now() - before, MS(20));
	expect_true(!is_readable(stint_job_fd(job), 0));
	expect_success(stint_cancel(job));
	expect_true(is_readable(stint_job_fd(job), slow_ms(20000)));
	expect_ending(library_wait(job), STINT_CANCELLED);
}

TEST(cancelling_an_ended_job_changes_nothing)
{
	stint_job *job = library_start(supervisor_open(), WORDS("true"), NULL);

	expect_true(is_readable(stint_job_fd(job), slow_ms(20000)));
	expect_success(stint_cancel(job));
	expect_ending(library_wait(job), STINT_OK);
	expect_ending(library_wait(job), STINT_OK);
}

TEST(start_copies_its_arguments)
{
	char status[] = "5";
	stint_job *job = library_start(supervisor_open(), PAYLOAD("exit", status), NULL);

	status[0] = '6';
	assert_int_equal(library_wait(job)->exit_code, 5);
}

TEST(a_queued_job_starts_when_the_holder_is_freed)
{
	stint_supervisor *supervisor = supervisor_open();
	struct stint_spec *all =
		SPEC(.cores = STINT_CORES_ALL, .stdout_fd = keep_fd(capture_open()));
	stint_job *holder, *cancelled, *queued;

	expect_success(stint_start(supervisor, PAYLOAD("wait"), all, &holder));
	WAIT_UNTIL(*fd_text(all->stdout_fd));
	cancelled = library_start(supervisor, WORDS("true"), all);
	queued = library_start(supervisor, WORDS("true"), all);
	assert_int_equal(stint_wait(queued, slow_ms(100), report_new()), -EAGAIN);
	expect_success(stint_cancel(cancelled));
	expect_ending(library_wait(cancelled), STINT_CANCELLED);
	stint_job_free(holder);
	expect_ending(library_wait(queued), STINT_OK);
	expect_at_least(library_wait(queued)->queued_ns, 1);
}

TEST(close_returns_when_every_box_is_gone)
{
	struct stint_spec *spec = SPEC(.stdout_fd = keep_fd(capture_open()));
	stint_supervisor *supervisor;
	stint_job *job;

	expect_success(stint_open(NULL, &supervisor));
	expect_success(stint_start(supervisor, PAYLOAD("wait"), spec, &job));
	WAIT_UNTIL(*fd_text(spec->stdout_fd));
	stint_close(supervisor);
	assert_int_equal(child_of(getpid(), 0), 0);
	expect_ending(library_wait(job), STINT_CANCELLED);
	stint_job_free(job);
}

static atomic_int next_code, right_answers;

static void *run_several(void *supervisor)
{
	for (int i = 0; i < rounds(25); i++) {
		struct stint_report report = STINT_INIT(stint_report);
		int code = next_code++;
		char text[16];

		snprintf(text, sizeof text, "%d", code);
		right_answers += stint_run(supervisor, PAYLOAD("exit", text), NULL, &report) == 0 &&
				 report.exit_code == code;
		stint_report_release(&report);
	}
	return NULL;
}

TEST(threads_share_a_supervisor)
{
	stint_supervisor *supervisor = supervisor_open();
	pthread_t threads[8];

	for (size_t i = 0; i < LENGTH(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, run_several, supervisor), 0);
	for (size_t i = 0; i < LENGTH(threads); i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(right_answers, LENGTH(threads) * rounds(25));
}

static void *open_in_thread(void *unused)
{
	stint_supervisor *supervisor;

	return stint_open(NULL, &supervisor) == 0 ? supervisor : unused;
}

TEST(a_supervisor_outlives_the_thread_that_opened_it)
{
	pthread_t thread;
	void *supervisor;

	assert_int_equal(pthread_create(&thread, NULL, open_in_thread, NULL), 0);
	pthread_join(thread, &supervisor);
	assert_non_null(supervisor);
	sleep_ns(MS(50));
	expect_ending(library_run(supervisor, WORDS("true"), NULL), STINT_OK);
	stint_close(supervisor);
}

/* Sends so many descriptors, which stay on their way until the socket that it gives is closed. */
static int park_descriptors(int count)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(200 * sizeof(int))] = {0};
	const struct msghdr message = {.msg_iov = &(struct iovec){control, 1},
				       .msg_iovlen = 1,
				       .msg_control = control,
				       .msg_controllen = sizeof control};
	int pair[2];

	/* Each of them is descriptor 0. */
	*(struct cmsghdr *)control = (struct cmsghdr){
		.cmsg_len = sizeof control, .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
	expect_success(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, pair));
	for (; count > 0; count -= 200)
		assert_int_equal(sendmsg(pair[0], &message, 0), 1);
	close(pair[0]);
	return pair[1];
}

/* The kernel spares a thread that has capabilities. */
static void *run_without_capabilities(void *supervisor)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct stint_report report = STINT_INIT(stint_report);
	bool good = syscall(SYS_capset, &header, (struct __user_cap_data_struct[2]){0}) == 0 &&
		    stint_run(supervisor, WORDS("true"), NULL, &report) == 0;

	stint_report_release(&report);
	return good ? supervisor : NULL;
}

TEST(a_job_waits_while_the_users_sockets_hold_too_many_descriptors)
{
	stint_supervisor *supervisor = supervisor_open();
	const int parked = park_descriptors(400);
	struct rlimit before;
	pthread_t thread;
	void *outcome;

	getrlimit(RLIMIT_NOFILE, &before);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, before.rlim_max});
	assert_int_equal(pthread_create(&thread, NULL, run_without_capabilities, supervisor), 0);
	sleep_ns(MS(50));
	close(parked);
	pthread_join(thread, &outcome);
	setrlimit(RLIMIT_NOFILE, &before);
	assert_non_null(outcome);
}

struct burst {
	stint_supervisor *supervisor;
	stint_job *jobs[60];
	atomic_size_t started;
};

static void *start_burst(void *data)
{
	struct burst *burst = data;

	while (burst->started < LENGTH(burst->jobs) &&
	       stint_start(burst->supervisor, WORDS("true"), NULL, &burst->jobs[burst->started]) ==
		       0)
		burst->started++;
	return NULL;
}

TEST(a_burst_of_jobs_keeps_few_descriptors_on_their_way)
{
	struct burst burst = {.supervisor = supervisor_open()};
	const pid_t supervisor = child_of(getpid(), 0);
	pthread_t thread;
	size_t unread;

	expect_true(signal_descendant(supervisor, SIGSTOP));
	assert_int_equal(pthread_create(&thread, NULL, start_burst, &burst), 0);
	sleep_ns(MS(100));
	unread = burst.started;
	signal_descendant(supervisor, SIGCONT);
	pthread_join(thread, NULL);
	for (size_t i = 0; i < burst.started; i++)
		stint_job_free(burst.jobs[i]);
	assert_int_equal(burst.started, LENGTH(burst.jobs));
	assert_in_range(unread, 0, 45);
}

TEST(jobs_that_wait_for_piped_answers_hold_up_no_other)
{
	stint_supervisor *supervisor = supervisor_open();
	stint_job *jobs[30];
	int writers[LENGTH(jobs)];

	shell_ok("printf '#!/bin/sh\\necho a\\n' >say; chmod +x say");

	for (size_t i = 0; i < LENGTH(jobs); i++) {
		int ends[2];

		expect_success(pipe2(ends, O_CLOEXEC));
		writers[i] = ends[1];
		jobs[i] = library_start(supervisor, WORDS("./say"),
					SPEC(.expect = format("/dev/fd/%d", ends[0])));
		close(ends[0]);
	}
	expect_ending(library_run(supervisor, WORDS("true"), NULL), STINT_OK);
	stint_cancel(jobs[0]);
	expect_ending(library_wait(jobs[0]), STINT_CANCELLED);
	close(writers[0]);
	for (size_t i = 1; i < LENGTH(jobs); i++) {
		assert_int_equal(write(writers[i], i % 2 ? "a" : "b", 1), 1);
		close(writers[i]);
		expect_ending(library_wait(jobs[i]), i % 2 ? STINT_OK : STINT_WRONG);
	}
}

TEST(only_a_caller_with_a_cache_loads_its_libraries)
{
	const struct stint_cache_options here = STINT_INIT(stint_cache_options, .directory = ".");
	stint_cache *cache;

	expect_lacks(file_text("/proc/self/maps"), "libsqlite3");
	expect_lacks(file_text("/proc/self/maps"), "libsnappy");
	expect_success(stint_cache_open(&here, &cache));
	stint_cache_close(cache);
	expect_contains(file_text("/proc/self/maps"), "libsqlite3");
}

TEST(the_callers_signals_are_left_alone)
{
	const char *state = format("grep -E '^Sig(Ign|Cgt)' /proc/%d/status", getpid());
	const char *before = shell_ok("%s", state);

	library_run(supervisor_open(), WORDS("true"), NULL);
	expect_equal(shell_ok("%s", state), before);
}

TEST(no_file_ipc_object_or_socket_carries_over)
{
	stint_supervisor *supervisor = supervisor_open();
	const char *script =
		"ls -A /dev/shm /dev/mqueue 2>&1; ipcs; cat /proc/net/tcp /proc/net/unix /proc/net/dev;"
		"mkdir /tmp/left /dev/shm/left && ipcmk -M 4096 -S 1 -Q && /payload serve_self 4000";
	struct stint_spec *spec = SPEC(.ro = WORDS(format("%s:/payload", getenv("PAYLOAD"))));
	const char *first = output_of(supervisor, SCRIPT(script), spec);

	for (int i = 0; i < rounds(10); i++)
		expect_equal(output_of(supervisor, SCRIPT(script), spec), first);
}

/* How many of twelve boxes in a row get a network that an earlier one had. */
static int networks_met_again(const char *mark)
{
	stint_supervisor *supervisor = supervisor_open();
	const char *seen = "";
	int count = 0;

	for (int i = 0; i < 12; i++) {
		const char *network = output_of(supervisor, PAYLOAD("mark_network", mark), SPEC());

		count += strstr(seen, network) != NULL;
		seen = format("%s%s", seen, network);
	}
	return count;
}

TEST(only_an_untouched_network_is_used_again)
{
	assert_int_equal(networks_met_again("packet"), 0);
	if (file_exists("/proc/net/if_inet6"))
		assert_int_equal(networks_met_again("label"), 0);
	if (geteuid() == 0)
		expect_at_least(networks_met_again("nothing"), 1);
}

TEST(a_light_run_after_a_heavy_one_has_its_own_figures)
{
	need_cgroup("memory");
	stint_supervisor *supervisor = supervisor_open();
	struct stint_spec *spec = SPEC(.memory_bytes = 48 * MIB);

	for (int i = 0; i < 3; i++) {
		expect_ending(library_run(supervisor,
					  PAYLOAD("burn", "1", "1",
						  format("%d", (int)(slow_ms(50) / MS(1)))),
					  spec),
			      STINT_OK);
		expect_ending(library_run(supervisor, PAYLOAD("hog", "128", "0"), spec),
			      STINT_MEMORY);
		assert_int_equal(library_run(supervisor, PAYLOAD("bpf_map"), spec)->denied_count,
				 1);
		struct stint_report *light = library_run(supervisor, WORDS("true"), spec);

		expect_ending(light, STINT_OK);
		expect_between(light->cpu_ns, 1, slow_ms(40));
		expect_between(light->memory.peak_bytes, 1, 16 * MIB);
		assert_int_equal(light->memory.oom_kills, 0);
		assert_int_equal(light->denied_count, 0);
	}
}

TEST(a_prepared_box_takes_each_runs_own_spec)
{
	stint_supervisor *supervisor = supervisor_open();
	const char *rule = "{\"names\": [\"uname\"], \"action\": \"SCMP_ACT_ERRNO\"}";
	const char *const *network = WORDS("readlink", "/proc/self/ns/net");
	const char *hosts = shell_ok("readlink /proc/self/ns/net");

	for (int i = 0; i < 3; i++) {
		expect_equal(output_of(supervisor, network, SPEC(.net = true)), hosts);
		assert_string_not_equal(output_of(supervisor, network, SPEC()), hosts);
		expect_equal(output_of(supervisor, network, SPEC(.no_sandbox = true)), hosts);
		expect_equal(output_of(supervisor, SCRIPT("ulimit -s"), SPEC(.stack_bytes = MIB)),
			     "1024\n");
		expect_equal(output_of(supervisor, SCRIPT("ulimit -s"), SPEC()), "8192\n");
		/* The same path, with other contents. */
		expect_ending(
			library_run(supervisor, WORDS("uname"), SPEC(.policy = policy_file(rule))),
			STINT_EXIT);
		expect_ending(
			library_run(supervisor, WORDS("uname"), SPEC(.policy = policy_file(""))),
			STINT_OK);
	}
}

int main(void)
{
	return tests_main();
}
