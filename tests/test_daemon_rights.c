/* A tenant gets nothing that its own uid could not, and learns nothing of another. */
#include "daemon/tenants.h"

#include <netinet/in.h>
#include <sys/stat.h>

/* Ben's, in a directory that only he may enter, and in one that anybody may. */
static void make_secrets(void)
{
	shell_ok("mkdir -m 700 closed && mkdir open && echo secret | tee closed/file >open/file && "
		 "cp /bin/echo closed/program && chmod 600 open/file && chown -R %d:%d closed open",
		 BEN, BEN);
}

TEST(the_program_has_the_tenants_ids_and_no_capability)
{
	const char *status;

	daemon_start("");
	status = box_ok_as(CLEO, "cat /proc/self/status");
	expect_contains(status, format("Uid:\t%d\t%d\t%d\t%d\n", CLEO, CLEO, CLEO, CLEO));
	expect_contains(status, format("Gid:\t%d\t%d\t%d\t%d\n", CLEO, CLEO, CLEO, CLEO));
	expect_contains(status, format("Groups:\t%d", STAFF));
	expect_contains(status, "CapPrm:\t0000000000000000");
	expect_contains(status, "NoNewPrivs:\t1");
	expect_equal(box_ok_as(ADA, "$PAYLOAD descriptors"), "3\n");
	expect_equal(box_ok_as(ADA, "--no-sandbox $PAYLOAD descriptors"), "3\n");
	expect_contains(box_ok_as(ADA, "--no-sandbox cat /proc/self/status"),
			"CapPrm:\t0000000000000000");
}

TEST(no_option_reads_what_the_tenant_cannot)
{
	static const char *const attempts[] = {
		"cat open/file",
		"cat closed/file",
		"--ro closed/file:/tmp/file cat /tmp/file",
		"--ro open:/tmp/open cat /tmp/open/file",
		"--rw open/file:/tmp/file cat /tmp/file",
		"--chdir closed cat file",
		"--workdir open cat file",
		"--workdir closed cat file",
		"--stdin open/file cat",
		"closed/program secret",
		"--no-sandbox cat closed/file",
		"--expect open/file echo guess",
		"--policy open/file true",
	};

	daemon_start("");
	make_secrets();
	for (size_t i = 0; i < LENGTH(attempts); i++) {
		struct run *run = box_as(ADA, attempts[i]);

		expect_true(run->status != 0);
		expect_lacks(run->out, "secret");
		expect_lacks(run->err, "\"secret");
		/* The control. */
		run = box_as(BEN, attempts[i]);
		expect_contains(format("%s%s", run->out, run->err), "secret");
	}
}

TEST(a_file_that_keeps_a_workdir_from_being_copied_is_named)
{
	daemon_start("");
	shell_ok("mkdir -p dir/a/b && touch dir/a/b/closed && chmod 600 dir/a/b/closed");
	expect_refused_as(ADA, "--workdir dir", "/dir/a/b/closed: Permission denied");
}

TEST(no_option_writes_what_the_tenant_cannot)
{
	static const char *const attempts[] = {
		"--rw open sh -c 'echo x >open/new'",
		"--rw open sh -c 'echo x >open/file'",
		"--rw open rm -f open/file",
		"--stdout open/file echo x",
		"--workdir empty --collect made:open/file sh -c 'echo x >made'",
		"--trace open/new.json true",
		"--profile open/new.svg true",
		"--ro empty:$PWD/open/new --rw open true",
	};

	daemon_start("");
	make_secrets();
	shell_ok("mkdir empty");
	for (size_t i = 0; i < LENGTH(attempts); i++) {
		expect_true(box_as(ADA, attempts[i])->status != 0);
		expect_equal(shell_ok("ls open; cat open/file"), "file\nsecret\n");
	}
}

TEST(groups_count_and_new_files_are_the_tenants)
{
	struct stat status;

	daemon_start("");
	shell_ok("install -d -m 770 -g %d team", STAFF);
	expect_true(box_as(ADA, "--rw team touch team/file")->status != 0);
	shell_ok("umask 027; %s $STINT run --rw team touch team/file", as(CLEO));
	assert_return_code(stat("team/file", &status), errno);
	assert_int_equal(status.st_uid, CLEO);
	assert_int_equal(status.st_mode & 0777, 0640);
}

TEST(paths_are_those_of_the_tenants_mount_namespace)
{
	const char *cover = "mount -t tmpfs -o mode=755 cover place && echo inner >place/file";

	daemon_start("");
	shell_ok("mkdir place && echo outer | tee place/file >place/covered");
	expect_equal(shell_ok("unshare -m sh -c \"%s && %s $STINT run --ro . sh -c 'cat place/*'\"",
			      cover, as(ADA)),
		     "inner\n");
	expect_lacks(
		shell("unshare -m sh -c \"%s && %s $STINT run ls place\"", cover, as(ADA))->out,
		"covered");
	/* A mount that is read-only for the tenant stays so. */
	shell_ok("chmod 777 place");
	expect_true(shell("unshare -m sh -c \"mount --bind -o ro place place && "
			  "%s $STINT run --rw place touch place/new\"",
			  as(ADA))
			    ->status != 0);
	expect_true(!file_exists("place/new"));
}

TEST(root_of_a_user_namespace_is_only_its_owner)
{
	const char *inside = format("%s unshare -Urm", as(ADA));

	daemon_start("");
	make_secrets();
	skip_unless(shell("%s true", inside)->status == 0, "the host refuses it outside a box too");
	expect_lacks(shell("%s $STINT run cat open/file", inside)->out, "secret");
	shell_ok("%s $STINT run --rw . touch made", inside);
	expect_equal(shell_ok("stat -c %%u made"), format("%d\n", ADA));
}

TEST(the_network_is_the_tenants_own)
{
	struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	const int server = keep_fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
	socklen_t size = sizeof address;
	const char *probe;

	daemon_start("");
	assert_return_code(bind(server, (struct sockaddr *)&address, size), errno);
	assert_return_code(getsockname(server, (struct sockaddr *)&address, &size), errno);
	assert_return_code(listen(server, 4), errno);
	probe = format("$PAYLOAD connect_loopback %d", ntohs(address.sin_port));
	box_ok_as(ADA, format("--net %s", probe));
	expect_failure(box_as(ADA, probe));
	expect_failure(shell("unshare -n %s $STINT run --net %s", as(ADA), probe));
	expect_failure(shell("unshare -n %s $STINT run --no-sandbox %s", as(ADA), probe));
}

TEST(the_daemons_variables_and_another_tenants_job_are_out_of_sight)
{
	const char *seen;

	setenv("OF_THE_DAEMON", "1", 1);
	daemon_start("");
	unsetenv("OF_THE_DAEMON");
	finish(box_start_as(BEN, "sh -c 'echo marker >/tmp/marker; echo marker >/dev/shm/marker'"));
	seen = box_as(ADA,
		      "--keep-env sh -c 'env; ls /tmp /dev/shm; cat /proc/*/cmdline /proc/*/environ'")
		       ->out;
	expect_contains(seen, "PATH=");
	expect_lacks(seen, "OF_THE_DAEMON");
	expect_lacks(seen, "marker");
}

TEST(a_tenant_cannot_read_the_init_of_its_box)
{
	struct run *daemon = daemon_start(""), *holder = holder_as(ADA, "");
	const pid_t init = init_of(daemon);

	expect_failure(shell("%s kill -0 %d", as(BEN), init));
	expect_failure(shell("%s ls /proc/%d/fd", as(ADA), init));
	expect_failure(shell("%s cat /proc/%d/maps", as(ADA), init));
	expect_verdict(terminate(holder), "cancelled", 128 + SIGTERM);
}

TEST(the_sockets_permissions_say_who_may_connect)
{
	daemon_start("");
	shell_ok("chgrp %d " DAEMON_SOCKET " && chmod 660 " DAEMON_SOCKET, STAFF);
	expect_refused_as(ADA, "", "group");
	box_ok_as(CLEO, "true");
}

int main(void)
{
	return tenants_main(tests_main);
}
