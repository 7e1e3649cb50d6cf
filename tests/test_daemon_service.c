/* stintd as its administrator sees it: status, audit, reload, and its end. */
#include "daemon/tenants.h"

#include <sys/stat.h>

static void expect_box_gone(pid_t program, const char **cgroups)
{
	WAIT_UNTIL(process_is_dead(program));
	for (; *cgroups; cgroups++)
		WAIT_UNTIL(!file_exists(*cgroups));
}

TEST(status_shows_the_callers_jobs_and_root_all)
{
	const char *table;

	daemon_start_on_one_core(format("[user %d]\nmemory = 96M\npolicies = default\n", ADA));
	holder_as(ADA, "");
	waiter_as(BEN, "echo \"$(printf 'bens\\033[2J\\nline')\"");
	table = shell_ok("%s $STINT status", as(ADA));
	expect_contains(table, "96 MiB");
	expect_contains(table, "policies  default\n");
	expect_contains(table, "running");
	expect_contains(table, "payload wait");
	expect_lacks(table, "bens");
	expect_lacks(status_as(ADA)->out, format("%d", BEN));
	expect_contains(shell_ok("%s $STINT status", as(CLEO)), "No jobs");
	table = shell_ok("%s $STINT status", as(0));
	expect_contains(table, "payload wait");
	expect_contains(table, "queued #1");
	expect_contains(table, "echo bens\\x1b[2J\\x0aline\n");
}

TEST(cancel_ends_the_callers_jobs_and_roots_any)
{
	struct run *running, *waiting, *refused;

	daemon_start_on_one_core("");
	running = holder_as(ADA, "");
	waiting = waiter_as(BEN, "echo ran");
	refused = shell("%s $STINT cancel %s", as(CLEO), first_job(ADA));
	expect_status(refused, 125);
	expect_status(shell("%s $STINT cancel %s x", as(ADA), first_job(ADA)), 125);
	assert_int_equal(job_count(0), 2);

	/* One that does not exist spares no other. */
	expect_status(shell("%s $STINT cancel 999 %s", as(BEN), strchr(first_job(BEN), '-') + 1),
		      125);
	expect_equal(string(finish(waiting), "verdict"), "cancelled");
	expect_equal(waiting->out, "");
	shell_ok("%s $STINT cancel %s", as(0), first_job(ADA));
	expect_equal(string(finish(running), "verdict"), "cancelled");
	expect_true(running->status > 128);
}

TEST(status_and_cancel_name_what_is_wrong)
{
	expect_contains(shell("$STINT status --supervisor ./absent")->err, "cannot reach stintd");
	expect_contains(shell("$STINT status --supervisor ./absent")->err, "stintd.socket");
	expect_contains(shell("$STINT status --supervisor private")->err, "private");
	expect_contains(shell("$STINT cancel --supervisor ./absent")->err, "no job given");
	expect_contains(shell("$STINT cancel --supervisor ./absent 4294967297-1")->err,
			"is not a job");
	expect_contains(shell("$STINT cancel --supervisor ./absent 1 --json")->err,
			"before the first ID");
}

TEST(each_job_leaves_one_audit_line_that_it_cannot_forge)
{
	static const char forgery[] = "\"}\n{\"uid\":0,\"verdict\":\"ok\"}\r\033[2K\xff";
	struct run *daemon = daemon_start("[default]\nnet = no");
	const char *log;
	json_t *audit;

	file_write("forgery", forgery);
	box_as(ADA, "sh -c 'cat forgery >&2; exit 3' \"$(cat forgery)\"");
	box_as(BEN, "-t 20ms $PAYLOAD spin");
	box_as(BEN, "--net true \"$(cat forgery)\"");
	box_as(BEN, "true \"$(head -c 100000 /dev/zero | tr '\\0' '\\1')\"");
	audit = daemon_audit(terminate(daemon));
	assert_int_equal(json_array_size(audit), 4);
	assert_int_equal(json_integer_value(json_object_get(json_array_get(audit, 0), "uid")), ADA);
	expect_equal(text_at(audit, 0, "verdict"), "exit");
	expect_equal(text_at(audit, 1, "verdict"), "time");
	expect_equal(text_at(audit, 2, "verdict"), "error");
	expect_at_least(json_integer_value(json_object_get(json_array_get(audit, 1), "wall_ns")),
			MS(20));
	log = daemon->err;
	expect_contains(log, "cat forgery");
	assert_null(strpbrk(log, "\r\033\xff"));
	/* The journal starts a new record within a longer line. */
	expect_between(strlen(log), 1, 48 * KIB);
}

TEST(a_reload_keeps_running_jobs_and_a_bad_file_keeps_the_settings)
{
	struct run *daemon = daemon_start("[default]\nboxes = 1"), *holder = holder_as(ADA, "");
	struct run *waiter = waiter_as(ADA, "true");

	file_write(DAEMON_CONFIG, "[default]\nboxes = 2\nnet = no");
	kill(daemon->pid, SIGHUP);
	expect_verdict(finish(waiter), "ok", 0);
	expect_refused_as(ADA, "--net", "net");

	file_write(DAEMON_CONFIG, "[default]\nnet = yes\nboxs = 3");
	kill(daemon->pid, SIGHUP);
	WAIT_UNTIL(strstr(fd_text(daemon->err_fd), "stintd.conf:3: unknown key"));
	assert_int_equal(number(status_as(ADA), "quota.boxes"), 2);
	expect_refused_as(ADA, "--net", "net");
	expect_verdict(terminate(holder), "cancelled", 128 + SIGTERM);
}

TEST(a_reload_refuses_a_waiting_job_that_no_longer_fits)
{
	struct run *daemon = daemon_start("[default]\nboxes = 1"), *holder = holder_as(ADA, "");
	struct run *waiter = waiter_as(ADA, "--net echo ran");

	file_write(DAEMON_CONFIG, "[default]\nboxes = 1\nnet = no");
	kill(daemon->pid, SIGHUP);
	WAIT_UNTIL(!boolean(status_as(ADA), "quota.net"));
	terminate(holder);
	expect_status(finish(waiter), 125);
	expect_equal(waiter->out, "");
}

TEST(check_config_needs_no_rights_and_starts_nothing)
{
	struct run *run;

	file_write("good", "[default]\nmemory = 1G\n");
	file_write("bad", "[default]\n\nmemory = 1,5G\n");
	shell_ok("$BUILD/bin/stintd --check-config --config good --socket socket");
	run = shell("$BUILD/bin/stintd --check-config --config bad");
	expect_true(run->status != 0);
	expect_contains(run->err, "bad:3: memory");
	expect_true(shell("$BUILD/bin/stintd --check-config --config absent")->status != 0);
	expect_true(shell("$BUILD/bin/stintd --foreground --config bad --socket socket")->status !=
		    0);
	expect_true(!file_exists("socket"));
}

TEST(a_group_that_cannot_be_meant_is_refused)
{
	skip_unless(geteuid() == 0, "needs root");
	FOR_EACH_STRING (group, WORDS("4294967296", "-1", "''", "rooot")) {
		struct run *run = shell(
			"timeout 60 $BUILD/bin/stintd --socket own.sock --config /dev/null --group %s",
			*group);

		expect_status(run, 125);
		expect_contains(run->err, "--group");
	}
}

TEST(a_second_daemon_takes_no_socket_and_no_file)
{
	const char *start = "$BUILD/bin/stintd --foreground --config " DAEMON_CONFIG " --socket";

	daemon_start("");
	expect_true(shell("%s " DAEMON_SOCKET, start)->status != 0);
	box_ok_as(ADA, "true");
	file_write("file", "precious");
	expect_true(shell("%s file", start)->status != 0);
	expect_equal(file_text("file"), "precious");
}

TEST(a_client_that_dies_loses_its_boxes_and_its_place)
{
	struct run *daemon = daemon_start_on_one_core(""), *holder = holder_as(ADA, "");
	struct run *waiter = waiter_as(BEN, "--rw . touch ran");
	const pid_t program = deepest_descendant(init_of(daemon));
	const char **cgroups = cgroups_of(program);

	kill(waiter->pid, SIGKILL);
	WAIT_UNTIL(job_count(BEN) == 0);
	kill(holder->pid, SIGKILL);
	expect_box_gone(program, cgroups);
	box_ok_as(CLEO, "true");
	expect_true(!file_exists("ran"));
	assert_int_equal(json_array_size(daemon_audit(daemon)), 3);
}

TEST(limits_hold_and_the_core_comes_back_while_the_client_is_stopped)
{
	struct run *holder;

	daemon_start_on_one_core("");
	holder = holder_as(ADA, format("-t %s", slow_option(300)));
	kill(holder->pid, SIGSTOP);
	box_ok_as(BEN, "true");
	kill(holder->pid, SIGCONT);
	expect_verdict(finish(holder), "time", 124);
}

TEST(a_box_whose_init_was_stopped_can_be_cancelled)
{
	struct run *daemon = daemon_start_on_one_core(""), *holder = holder_as(ADA, "");
	const pid_t init = init_of(daemon), program = deepest_descendant(init);

	shell_ok("%s kill -STOP %d", as(ADA), init);
	shell_ok("%s $STINT cancel %s", as(0), first_job(ADA));
	box_ok_as(BEN, "true");
	WAIT_UNTIL(process_is_dead(program));
	expect_contains(finish(holder)->err, "stopped");
}

TEST(a_box_whose_init_was_killed_is_gone)
{
	struct run *daemon = daemon_start_on_one_core(""), *holder = holder_as(ADA, "");
	const pid_t init = init_of(daemon), program = deepest_descendant(init);
	const char **cgroups = cgroups_of(program);

	shell_ok("%s kill -KILL %d", as(ADA), init);
	expect_verdict(finish(holder), "error", 125);
	expect_box_gone(program, cgroups);
	box_ok_as(BEN, "true");
}

TEST(a_reader_that_never_reads_cannot_keep_a_core)
{
	daemon_start_on_one_core("");
	shell_ok("mkfifo -m 666 pipe");
	keep_fd(open("pipe", O_RDWR | O_CLOEXEC));
	box_start_as(ADA, format("-t %s --max-output 1G yes >pipe", slow_option(200)));
	WAIT_UNTIL(job_count(ADA) == 1);
	box_ok_as(BEN, "true");
}

TEST(sigterm_lets_running_jobs_end_and_refuses_the_rest)
{
	struct run *daemon = daemon_start_on_one_core(""), *running, *waiting;

	running = box_start_as(ADA,
			       "--rw . sh -c 'echo ready; until [ -e go ]; do sleep 0.01; done'");
	await_output(running, "ready");
	waiting = waiter_as(BEN, "echo ran");
	kill(daemon->pid, SIGTERM);
	expect_status(finish(waiting), 125);
	expect_contains(waiting->err, "stintd");
	expect_refused_as(ADA, "", "stintd");
	file_write("go", "");
	expect_verdict(finish(running), "ok", 0);
	expect_status(finish(daemon), 0);
	expect_true(!file_exists(DAEMON_SOCKET));
}

TEST(a_second_sigterm_cancels)
{
	struct run *daemon = daemon_start_on_one_core(""), *running = holder_as(ADA, "");
	struct run *waiting = waiter_as(BEN, "true");

	kill(daemon->pid, SIGTERM);
	finish(waiting);
	expect_status(terminate(daemon), 0);
	expect_equal(string(finish(running), "verdict"), "cancelled");
}

TEST(after_sigkill_the_boxes_die_and_a_restart_cleans_up)
{
	struct run *daemon = daemon_start_on_one_core(""), *running = holder_as(ADA, "");
	struct run *waiting = waiter_as(BEN, "true");
	const pid_t program = deepest_descendant(init_of(daemon));
	const char **cgroups = cgroups_of(program);

	kill(daemon->pid, SIGKILL);
	finish(daemon);
	expect_status(finish(running), 125);
	expect_contains(running->err, "stintd has died");
	expect_status(finish(waiting), 125);
	WAIT_UNTIL(process_is_dead(program));
	expect_refused_as(ADA, "", "cannot reach stintd");

	daemon_start_on_one_core("");
	box_ok_as(ADA, "true");
	expect_box_gone(program, cgroups);
}

int main(void)
{
	return tenants_main(tests_main);
}
