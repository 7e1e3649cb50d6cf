/* Boxes of one plan, one after another, which may pass their root on to each other. */
#include "support/support.h"

#define JOBS 12

static void write_jobs(const char *script)
{
	const char *lines = "";

	for (int i = 0; i < JOBS; i++)
		lines = format("%s{\"id\": \"%d\", \"command\": [\"sh\", \"-ec\", \"%s\"]}\n",
			       lines, i, script);
	file_write("jobs", lines);
}

TEST(each_box_has_its_own_names_processes_and_scratch_space)
{
	write_jobs("test $(id -un):$(id -gn) = box:box; test $(wc -l </etc/passwd) = 3; "
		   "test -z $(ls -A /tmp)$(ls -A /dev/shm); touch /tmp/mark /dev/shm/mark; "
		   "read pid rest </proc/self/stat; test $pid = $$; test $$ -le 3; "
		   "if touch /mark || touch /etc/passwd || touch /dev/mark; then exit 1; fi");
	shell_ok("$STINT batch -j 1 jobs");
}

TEST(a_box_of_a_series_sees_the_mounts_of_a_single_run)
{
	const char *list = "cut -d' ' -f5,6 /proc/self/mountinfo | sort";

	shell_ok("mkdir -p data/secret");
	write_jobs(format("%s >/a/b/seen-$(date +%%N)", list));
	shell_ok("$STINT batch -j 1 --rw data:/a/b --hide data/secret jobs");
	shell_ok(
		"echo '{\"id\": \"alone\", \"command\": [\"sh\", \"-c\", \"'\"%s\"' >/a/b/wanted\"]}' | "
		"$STINT batch --rw data:/a/b --hide data/secret -",
		list);
	expect_contains(file_text("data/wanted"), "/a/b/secret ro");
	shell_ok("for seen in data/seen-*; do cmp data/wanted $seen || exit; done");
}

/* The outer root is a decoy, with all that a box would need to start in it. */
TEST(a_series_in_a_chroot_neither_sees_nor_changes_the_root_outside)
{
	skip_unless(geteuid() == 0, "needs root");
	write_jobs("test ! -e /inner; test $(id -un) = box");
	file_write("script",
		   "here=$PWD; mkdir outer; mount -t tmpfs -o mode=755 none outer; cd outer\n"
		   "mkdir -p inner etc proc tmp dev/pts dev/shm; echo outer >etc/passwd\n"
		   "for top in usr bin sbin lib lib64; do ln -s inner/$top $top; done\n"
		   "PATH=$PATH:/usr/sbin; pivot_root . inner\n"
		   "chroot /inner $STINT batch -j 1 $here/jobs >&2\n"
		   "cat /etc/passwd\n");
	expect_equal(shell_ok("unshare -m sh -e script"), "outer\n");
}

TEST(every_box_of_a_series_sees_an_unbindable_mount_in_its_share)
{
	skip_unless(geteuid() == 0, "needs root");
	write_jobs("test -e /data/inner/above");
	file_write("script", "mkdir -p data/inner; mount -t tmpfs none data/inner\n"
			     "touch data/inner/above; mount --make-unbindable data/inner\n"
			     "$STINT batch -j 1 --ro data:/data jobs\n");
	shell_ok("unshare -m sh -e script");
}

/* Some kernels number namespaces by CPU, and let only a later one be mounted. */
TEST(a_share_may_hold_the_file_of_a_mount_namespace)
{
	skip_unless(geteuid() == 0, "needs root");
	write_jobs("test ! -s /data/kept");
	file_write("script", "mkdir data; touch data/kept; unshare --mount=data/kept true\n"
			     "$STINT batch -j 3 --ro data:/data jobs\n");
	shell_ok("taskset -c %d unshare -m sh -e script", last_cpu());
}

TEST(a_series_needs_no_power_over_modes_or_roots)
{
	skip_unless(geteuid() == 0, "needs root");
	write_jobs("test $(id -un) = box");
	shell_ok("setpriv --inh-caps -all --bounding-set -dac_override $STINT batch -j 1 jobs");
	shell_ok("setpriv --inh-caps -all --bounding-set -sys_chroot $STINT batch -j 1 jobs");
}

TEST(what_is_mounted_in_a_share_stays_in_the_box)
{
	skip_unless(geteuid() == 0, "needs root");
	shell_ok("mkdir outer");
	/* The working directory is shown through an overlay on top of it. */
	file_write("script", "mount --bind outer outer; mount --make-shared outer; cd outer\n"
			     "$STINT bench -N --no-cutoff -r 12 true >&2\n"
			     "grep -c /outer /proc/self/mountinfo\n");
	expect_equal(shell_ok("unshare -m sh -e script"), "1\n");
}

TEST(a_long_series_comes_to_see_a_replaced_system_file)
{
	skip_unless(geteuid() == 0, "needs root");
	file_write(
		"script",
		"mount -t tmpfs -o mode=755 none /etc; mkdir /etc/ssl; echo old >/etc/ssl/openssl.cnf\n"
		"$STINT bench -N --no-cutoff -r 3000 --show-output -i 'cat /etc/ssl/openssl.cnf' >out &\n"
		"until [ $(grep -c old out) -ge 8 ]; do sleep 0.01; done\n"
		"echo new >/etc/ssl/draft; mv /etc/ssl/draft /etc/ssl/openssl.cnf\n"
		"until grep -q new out; do kill -0 $!; sleep 0.01; done; kill $!; wait\n");
	shell_ok(": >out; unshare -m sh -e script");
}

int main(void)
{
	return tests_main();
}
