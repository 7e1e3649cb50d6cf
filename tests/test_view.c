/* What a box sees of the file system and of the environment. */
#include "support/support.h"

/* Two directories side by side, each with a file; the test then works in the first. */
static const char *make_here_and_there(void)
{
	shell_ok("mkdir here there; echo near >here/file; echo far >there/file");
	assert_return_code(chdir("here"), errno);
	return format("%s/there", getenv("PWD"));
}

static void expect_hint(const struct run *run, const char *option)
{
	expect_between(run->status, 1, 127);
	expect_contains(string(run, "hint"), option);
	expect_contains(run->err, option);
}

TEST(the_working_directory_is_shown_read_only)
{
	make_here_and_there();
	expect_equal(box_ok("cat file"), "near\n");
	expect_equal(box_ok("pwd"), shell_ok("pwd -P"));
	expect_failure(box("touch new"));
	expect_failure(box("rm file"));
	expect_failure(box("cat ../there/file"));
	expect_equal(shell_ok("ls"), "file\n");
}

TEST(a_private_working_directory_is_readable)
{
	shell_ok("umask 077; echo private >file; cp /bin/cat program");
	expect_equal(box_ok("./program file"), "private\n");
}

TEST(root_home_and_tmp_are_not_shown_as_the_working_directory)
{
	const char *file = format("%s/file", getenv("PWD"));

	file_write(file, "");
	expect_status(shell("cd /; $STINT run test -e %s", file), 1);
	expect_status(shell("cd /tmp; $STINT run test -e %s", file), 1);
	expect_status(shell("HOME=$PWD $STINT run test -e %s", file), 1);
	expect_status(shell("$STINT run test -e %s", file), 0);
}

TEST(system_directories_are_read_only)
{
	expect_equal(
		box_ok("sh -c 'for path in / /usr /usr/bin /etc /dev; do [ ! -w $path ] || echo $path; done'"),
		"");
}

TEST(private_parts_of_the_host_are_absent)
{
	expect_equal(
		shell_ok(
			"cd /; $STINT run sh -c 'ls -d /etc/shadow /etc/ssh/* /etc/sudoers /root/.??* /home/*/ /var/log/* /run/*/ /sys/fs/cgroup/*/*/ 2>/dev/null; true'"),
		"");
}

TEST(the_user_and_localhost_have_names)
{
	expect_contains(box_ok("getent hosts localhost"), "localhost");
	box_ok("id -un");
}

TEST(dev_is_minimal_and_works)
{
	expect_equal(
		box_ok("sh -c 'for name in zero full random urandom; do head -c 4 /dev/$name; done | wc -c; echo >/dev/null; find /dev -type b -o -name kmsg -o -name mem'"),
		"16\n");
}

TEST(scratch_space_is_private_and_can_hold_programs)
{
	const char *name = format("scratch-%d", getpid());

	box_ok("sh -c 'for dir in /tmp /dev/shm; do cp /bin/true $dir/$0 || exit; done; /tmp/$0' %s",
	       name);
	expect_true(!file_exists(format("/tmp/%s", name)));
	expect_true(!file_exists(format("/dev/shm/%s", name)));
}

TEST(the_programs_own_file_is_shown_without_its_neighbours)
{
	const char *there = make_here_and_there();

	shell_ok("cp /bin/ls %s/list; ln -s list %s/link", there, there);
	expect_equal(box_ok("%s/list %s", there, there), "list\n");
	box_ok("../there/link /");
	shell_ok("PATH=%s:$PATH $STINT run list /", there);
}

TEST(a_script_runs_through_its_interpreter)
{
	const char *there = make_here_and_there();

	shell_ok("cd %s; printf '#!/bin/sh\\necho $1' >script; chmod +x script", there);
	expect_equal(box_ok("%s/script word", there), "word\n");
}

TEST(ro_shows_a_directory_or_a_file)
{
	const char *there = make_here_and_there();

	expect_equal(box_ok("--ro %s cat %s/file", there, there), "far\n");
	expect_equal(box_ok("--ro ../there:/deep/data cat /deep/data/file"), "far\n");
	expect_equal(box_ok("--ro ../there/file:/one cat /one"), "far\n");
	expect_failure(box("--ro ../there:/data touch /data/new"));
	expect_failure(box("--ro ../there/file:/one truncate -s 0 /one"));
}

TEST(rw_leaves_files_that_the_caller_owns)
{
	make_here_and_there();
	box_ok("--rw . --rw ../there:/out sh -c 'mkdir sub; echo 1 >sub/new; echo 2 >/out/file'");
	expect_equal(shell_ok("cat sub/new ../there/file"), "1\n2\n");
	expect_equal(shell_ok("stat -c %%u:%%g sub/new"), format("%u:%u\n", geteuid(), getegid()));
}

TEST(shares_nest_in_either_order)
{
	static const char *const orders[] = {"--rw . --ro sub", "--ro sub --rw ."};

	shell_ok("mkdir sub");
	for (size_t i = 0; i < LENGTH(orders); i++)
		box_ok("%s sh -c 'touch new && ! touch sub/new'", orders[i]);
	box_ok("--rw sub sh -c 'touch sub/new && ! touch other'");
}

TEST(a_mount_point_is_not_made_in_the_users_directory)
{
	const char *there = make_here_and_there();

	box("--rw . --ro %s:$PWD/point true", there);
	expect_equal(shell_ok("ls"), "file\n");
}

TEST(odd_characters_in_a_path_are_only_characters)
{
	shell_ok("mkdir 'a b,c=\\d' 'e:f'; echo odd | tee 'a b,c=\\d/file' >e:f/file");
	expect_equal(box_ok("--ro 'a b,c=\\d:/data' cat /data/file"), "odd\n");
	expect_equal(shell_ok("for dir in */; do (cd $dir; $STINT run cat file); done"),
		     "odd\nodd\n");
}

TEST(hide_covers_a_file_or_a_directory)
{
	const char *read_all = "sh -c 'cat answer answers/1 input; true'";

	shell_ok("mkdir answers; echo 42 | tee answer >answers/1; echo 1 >input");
	expect_equal(box_ok("%s", read_all), "42\n42\n1\n");
	expect_equal(box_ok("--hide answer --hide answers %s", read_all), "1\n");
	expect_equal(box_ok("--rw . --hide answer --hide answers %s", read_all), "1\n");
	expect_equal(box_ok("--hide /usr/include sh -c 'ls /usr/include; true'"), "");
}

TEST(hide_covers_every_place_where_the_file_shows)
{
	shell_ok("echo 42 >answer");
	expect_equal(box("--ro .:/data --hide answer cat answer /data/answer")->out, "");
}

TEST(a_write_to_something_hidden_is_not_thrown_away)
{
	shell_ok("mkdir answers; echo 42 >answer");
	expect_failure(box("--rw . --hide answer sh -c 'echo 0 >answer'"));
	expect_failure(box("--rw . --hide answers touch answers/new"));
	expect_equal(file_text("answer"), "42\n");
}

TEST(a_device_works_only_when_it_is_named)
{
	skip_unless(shell("mknod -m 666 zero c 1 5 && head -c 1 zero")->status == 0,
		    "needs to make a device");
	expect_failure(box("head -c 1 zero"));
	expect_failure(box("--rw . head -c 1 zero"));
	expect_equal(box_ok("--device $PWD/zero od -An -N1 -tx1 $PWD/zero"), " 00\n");
}

TEST(root_replaces_the_system)
{
	shell_ok(
		"mkdir root; echo other >root/marker; ldd /bin/cat | grep -o '/[^ ]*' | xargs cp --parents -t root /bin/cat; find root >before");
	expect_equal(box_ok("--root root /bin/cat /marker"), "other\n");
	expect_contains(box_ok("--root root cat /proc/self/status"), "NoNewPrivs:\t1");
	expect_verdict(box("--root root /bin/ls"), "error", 127);
	shell_ok("find root | cmp - before");
}

TEST(a_root_does_not_show_its_tmp)
{
	expect_equal(shell_ok("d=$(mktemp -d /tmp/stint-root.XXXXXX) && cd $d && cp /bin/pwd . && "
			      "chmod 755 . && $STINT run --root / ./pwd; s=$?; rm -r $d; exit $s"),
		     "/tmp\n");
}

TEST(chdir_names_a_directory_of_the_box)
{
	expect_equal(box_ok("--chdir /usr pwd"), "/usr\n");
	expect_equal(box_ok("--ro .:/data --chdir /data pwd"), "/data\n");
	expect_equal(box_ok("--no-sandbox --chdir /usr pwd"), "/usr\n");
}

TEST(no_sandbox_shows_the_host)
{
	make_here_and_there();
	expect_equal(box_ok("--no-sandbox sh -c 'touch ../there/new; id -u'"), shell_ok("id -u"));
	expect_true(file_exists("../there/new"));
}

TEST(a_write_to_the_working_directory_gets_a_hint)
{
	expect_hint(box("touch new"), "--rw");
}

TEST(a_toolchain_in_the_home_directory_gets_a_hint)
{
	shell_ok(
		"mkdir -p home/.pyenv/bin; cd home/.pyenv; echo true >library; printf '#!/bin/sh\\n. %%s/library' $PWD >bin/tool; chmod +x bin/tool");
	make_here_and_there();
	struct run *run = shell("export HOME=%s/home; PATH=$HOME/.pyenv/bin:$PATH $STINT run tool",
				getenv("PWD"));

	expect_failure(run);
	expect_contains(run->err, "--ro");
	expect_contains(run->err, ".pyenv");
}

TEST(a_virtual_environment_out_of_sight_gets_a_hint)
{
	shell_ok("mkdir -p venv/bin; ln -s /bin/false venv/bin/tool");
	make_here_and_there();
	expect_hint(box("../venv/bin/tool"), "/venv");
}

TEST(the_working_directory_keeps_the_name_that_the_shell_gave_it)
{
	shell_ok("mkdir real; echo text >real/file; ln -s real link");
	expect_equal(shell_ok("cd link; $STINT run cat $PWD/file"), "text\n");
}

TEST(a_project_in_usr_src_is_not_the_system)
{
	skip_unless(geteuid() == 0, "needs root");
	expect_equal(
		shell_ok(
			"unshare -m sh -c 'mount -t tmpfs none /usr/src && mkdir /usr/src/app && cd /usr/src/app && mkfifo -m 666 pipe && exec 3<>pipe && $STINT run sh -c \"ls; ! dd if=/dev/zero of=pipe count=1 oflag=nonblock conv=nocreat,notrunc\"'"),
		"pipe\n");
}

TEST(a_hidden_file_named_in_the_command_gets_a_hint)
{
	expect_hint(box("cat %s/file", make_here_and_there()), "--ro");
}

TEST(a_file_of_the_home_directory_in_a_shell_line_gets_a_hint)
{
	file_write("data", "");
	expect_contains(shell("HOME=$PWD $STINT run sh -c 'true && cat <data'")->err,
			"/data; to show");
	expect_contains(shell("HOME=$PWD $STINT bench 'cat data'")->out, "add --ro");
}

static const char *environment_with(const char *options)
{
	return shell_ok(
		"env -i STINT_RUNTIME_DIR=$STINT_RUNTIME_DIR PATH=/usr/bin HOME=/nowhere LANG=C LC_TIME=C TZ=UTC TERM=dumb TOKEN=secret $STINT run %s env >all && sort all",
		options);
}

TEST(only_harmless_variables_pass_by_default)
{
	expect_equal(environment_with(""),
		     "HOME=/tmp\nLANG=C\nLC_TIME=C\nPATH=/usr/bin\nTERM=dumb\nTZ=UTC\n");
}

TEST(env_passes_sets_and_overrides)
{
	expect_equal(
		environment_with(
			"-e TOKEN -e UNSET --env A=1 -e A=b=c -e EMPTY= -e HOME=/usr -e TZ=CET"),
		"A=b=c\nEMPTY=\nHOME=/usr\nLANG=C\nLC_TIME=C\nPATH=/usr/bin\nTERM=dumb\nTOKEN=secret\nTZ=CET\n");
}

TEST(keep_env_passes_everything)
{
	expect_contains(environment_with("--keep-env"), "TOKEN=secret\n");
	expect_lacks(environment_with("--keep-env -e TOKEN=other"), "secret");
}

/* As systemd-resolved sets it up. */
TEST(a_setting_may_be_a_link_that_climbs_to_the_root)
{
	skip_unless(geteuid() == 0, "needs root");
	shell_ok("mkdir -p ssl/certs; echo server >names; echo key >ssl/certs/one");
	file_write("script", "mount -t tmpfs -o mode=755 none /etc\n"
			     "ln -s ..$PWD/names /etc/resolv.conf; ln -s ..$PWD/ssl /etc/ssl\n"
			     "$STINT run --net cat /etc/resolv.conf /etc/ssl/certs/one\n");
	expect_equal(shell_ok("unshare -m sh -e script"), "server\nkey\n");
}

int main(void)
{
	return tests_main();
}
