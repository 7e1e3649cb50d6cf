/* A client that is silent, flooding or malformed, or that makes its own orders, harms only itself.
 */
#include "daemon/tenants.h"

#include <fcntl.h>
#include <sys/pidfd.h>

#include "model/service.h"
#include "sandbox/view.h"

static struct run *client_start(const char *arguments)
{
	return client_start_as(ADA, arguments);
}

static const char *client(const char *arguments)
{
	struct run *run = finish(client_start(arguments));

	expect_status(run, 0);
	return run->out;
}

static int64_t peak_bytes(const struct run *daemon)
{
	return keyed_number(file_text(format("/proc/%d/status", daemon->pid)), "VmHWM") *
	       (int64_t)KIB;
}

TEST(another_version_or_an_unknown_message_is_refused)
{
	daemon_start("");
	expect_contains(client(format("message %d:%d", SERVICE_STATUS, SERVICE_VERSION + 1)),
			"version");
	expect_contains(client(format("message %d:%d", SERVICE_RUN, SERVICE_VERSION + 1)),
			"version");
	expect_contains(client(format("message %d:%d", SERVICE_REPORT, SERVICE_VERSION)),
			"refused");
	expect_contains(client(format("message %d:%d", SERVICE_RUN, SERVICE_VERSION)), "refused");
	expect_contains(client(format("message %d:%d", SERVICE_CANCEL, SERVICE_VERSION)),
			"refused");
	box_ok_as(ADA, "true");
}

TEST(each_garbled_order_gets_an_answer)
{
	const int count = rounds(150);
	const char *answers;
	int seen = 0;

	daemon_start("[default]\ntime = 1s\nmemory = 64M");
	answers = client(format("garble %d /bin/true", count));
	for (const char *at = answers; (at = strchr(at, '\n')); at++)
		seen++;
	expect_at_least(seen, count);
	expect_lacks(answers, "has died");
	assert_int_equal(job_count(0), 0);
	box_ok_as(BEN, "true");
}

TEST(a_hand_made_share_shows_nothing_that_the_tenant_could_not_open)
{
	const char *look = "/bin/sh -c 'cat /mnt /mnt/file; echo x >/mnt; echo x >/mnt/file' 2>&1";
	const char *here = getenv("PWD");

	daemon_start("");
	shell_ok(
		"mkdir -p closed/inner open public && chmod 700 closed && ln -s closed/inner link && "
		"echo secret | tee closed/inner/file >open/file && chmod 600 open/file && "
		"echo visible >public/file");
	expect_contains(client(format("share %d:%s/public/ %s", SHARE_RO, here, look)), "visible");
	for (int kind = SHARE_SYSTEM; kind <= SHARE_COVER; kind++)
		FOR_EACH_STRING (path, WORDS("closed/inner/", "link/", "open/", "open/file"))
			expect_lacks(client(format("share %d:%s/%s %s", kind, here, *path, look)),
				     "secret");
	expect_equal(shell_ok("cat closed/inner/file open/file"), "secret\nsecret\n");
}

TEST(a_hand_made_order_reaches_nothing_of_inits)
{
	daemon_start("");
	FOR_EACH_STRING (path, WORDS("/proc/self/fd/", "/proc/self/root/", "/proc/1/root/"))
		expect_lacks(client(format("share %d:%s /bin/true", SHARE_RW, *path)),
			     "verdict: ok");
	expect_lacks(client("program /proc/1/exe /bin/true --help"), "stintd");
}

TEST(a_device_is_what_the_host_has_at_its_path)
{
	daemon_start("[default]\ndevices = /dev/null");
	expect_lacks(client("device /dev/zero /bin/sh -c 'od -An -N4 -tx4 /dev/given'"),
		     "00000000");
	for (int kind = SHARE_SYSTEM; kind <= SHARE_DEVICE; kind++)
		expect_lacks(client(format("share %d:/dev/ /bin/sh -c 'od -An -N4 -tx4 /mnt/zero'",
					   kind)),
			     "00000000");
}

TEST(a_filter_cannot_pass_for_a_built_in_policy)
{
	const char *attempt =
		format("filter %s /bin/sh -c 'unshare -U echo escaped'", policy_file(""));

	daemon_start("[default]\npolicies = default");
	expect_lacks(client(attempt), "escaped");
	expect_lacks(
		client(format(
			"filter %s /bin/sh -c 'uname || echo denied'",
			policy_file("{\"names\": [\"uname\"], \"action\": \"SCMP_ACT_ERRNO\"}"))),
		"denied");
}

static struct run *companion_of_first_job(const char *command)
{
	return client_start(format("companion %s %s", strchr(first_job(ADA), '-') + 1, command));
}

TEST(a_false_companion_does_not_jump_the_queue)
{
	daemon_start_on_one_core("[default]\nboxes = 1");
	holder_as(ADA, "");
	await_output(companion_of_first_job("/bin/true"), "queued");
}

TEST(a_companion_counts_as_a_box_after_its_program)
{
	struct run *program;

	daemon_start("[default]\nboxes = 2");
	program = client_start("expect-company - $PAYLOAD wait");
	await_output(program, "ready");
	await_output(companion_of_first_job("$PAYLOAD wait"), "ready");
	terminate(program);
	WAIT_UNTIL(job_count(ADA) == 1);
	holder_as(ADA, "");
	waiter_as(ADA, "$PAYLOAD wait");
}

TEST(an_order_whose_streams_never_come_can_be_cancelled)
{
	struct run *silent;

	daemon_start_on_one_core("");
	silent = client_start("no-streams - /bin/true");
	WAIT_UNTIL(job_count(ADA) == 1);
	shell_ok("%s $STINT cancel %s", as(0), first_job(ADA));
	box_ok_as(BEN, "true");
	expect_lacks(finish(silent)->out, "verdict: ok");
}

TEST(a_descriptor_that_comes_with_a_question_is_not_kept)
{
	struct run *daemon = daemon_start("");

	shell_ok("echo >handed");
	await_output(client_start("descriptor - <handed"), "ready");
	box_ok_as(BEN, "true");
	expect_lacks(shell_ok("ls -l /proc/%d/fd", daemon->pid), "handed");
}

/* A box's init has copies of all connections at first, and must not be the one to close it. */
TEST(a_descriptor_that_was_sent_is_closed_though_another_process_has_the_connection)
{
	struct run *daemon = daemon_start(""), *sender;
	int process, reader;

	shell_ok("mkfifo handed");
	reader = open("handed", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	sender = client_start("descriptor - 0>handed");
	await_output(sender, "ready");
	WAIT_UNTIL(shell("grep -q 'scm_fds:.1' /proc/%d/fdinfo/*", daemon->pid)->status == 0);
	process = pidfd_open(daemon->pid, 0);
	const int copy = pidfd_getfd(
		process,
		atoi(shell_ok("cd /proc/%d/fdinfo && grep -l 'scm_fds:.1' *", daemon->pid)), 0);

	expect_true(copy >= 0);
	terminate(sender);
	WAIT_UNTIL(read(reader, &(char){0}, 1) == 0);
	close(copy);
	close(process);
	close(reader);
}

TEST(a_question_cannot_have_parts_without_end)
{
	daemon_start("");
	expect_contains(client("dribble -"), "only its last part");
}

TEST(answers_that_are_not_read_do_not_pile_up)
{
	struct run *hoarder;

	daemon_start("[default]\nboxes = 1");
	holder_as(ADA, "");
	for (int i = 0; i < 20; i++)
		box_start_as(ADA, "true $(head -c 400 /dev/zero | tr '\\0' '\\1')");
	WAIT_UNTIL(job_count(ADA) == 21);
	hoarder = client_start("hoard -");
	await_output(hoarder, "have not been read");
	assert_int_equal(job_count(0), 21);
	terminate(hoarder);
	WAIT_UNTIL(shell("%s $STINT status", as(ADA))->status == 0);
}

TEST(silent_and_unfinished_questions_cost_others_nothing)
{
	struct run *daemon = daemon_start("");

	await_output(client_start(format("unfinished %d:0", rounds(3000))), "ready");
	box_ok_as(BEN, "true");
	await_output(client_start(format("unfinished %d:500", rounds(20))), "ready");
	await_output(client_start("unfinished 1:2000"), "ready");
	box_ok_as(BEN, "true $(head -c 100000 /dev/zero | tr '\\0' x)");
	/* A sanitizer holds on to what is freed. */
	if (!strstr(file_text(format("/proc/%d/maps", daemon->pid)), "libasan"))
		expect_between(peak_bytes(daemon), 1, 64 * MIB);
}

TEST(a_flood_of_questions_keeps_no_one_out)
{
	daemon_start("");
	for (int i = 0; i < 3; i++)
		await_output(client_start("pester -"), "ready");
	for (int i = 0; i < 5; i++)
		box_ok_as(BEN, "true");
}

int main(void)
{
	return tenants_main(tests_main);
}
