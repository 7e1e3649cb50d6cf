/* --gpu, on stand-in nodes in a /dev of the test's own. */
#include "support/support.h"

#include <sys/syscall.h>

/* Each is /dev/zero under another name, and closed to all but root. */
static struct run *with_nodes(const char *nodes, const char *script)
{
	skip_unless(geteuid() == 0, "needs root");
	file_write("script", script);
	return shell(
		"unshare -m sh -ec 'mount -t tmpfs -o dev,mode=755 none /dev; mknod -m 666 /dev/null c 1 3; for node in %s; do mknod -m 600 /dev/$node c 1 5; done; . ./script'",
		nodes);
}

#define ALL_NODES "nvidia1 nvidia4 nvidiactl nvidia-uvm"

TEST(a_box_gets_its_gpu_and_no_other)
{
	struct run *run = with_nodes(
		ALL_NODES,
		"export CUDA_VISIBLE_DEVICES=7\n"
		"for gpu in '--gpu 0' '--gpu 1 --keep-env' ''; do\n"
		"$STINT run $gpu sh -c 'for node in /dev/nvidia*; do [ -e $node ] && true <>$node && echo $node; done; echo $CUDA_VISIBLE_DEVICES' | LC_ALL=C sort | xargs\n"
		"done\n");

	expect_equal(
		run->out,
		"/dev/nvidia-uvm /dev/nvidia1 /dev/nvidiactl 0\n/dev/nvidia-uvm /dev/nvidia4 /dev/nvidiactl 0\n\n");
}

TEST(the_link_to_a_gpus_pci_device_leads_somewhere_and_those_to_others_do_not)
{
	struct run *run = with_nodes(
		ALL_NODES,
		"mount -t tmpfs none /sys/bus; mkdir -p /sys/bus/pci/devices /sys/bus/pci/drivers/nvidia\n"
		"ln -s ../../../devices/virtual/mem/zero /sys/bus/pci/devices/0000:00:06.0\n"
		"ln -s ../../../devices/virtual/mem/null /sys/bus/pci/devices/0000:00:07.0\n"
		"ln -s ../../../../devices/virtual/mem/zero /sys/bus/pci/drivers/nvidia/0000:00:06.0\n"
		"$STINT run --gpu 0 sh -c 'cat /sys/bus/pci/devices/*/dev'\n");

	expect_equal(run->out, "1:5\n");
}

TEST(a_gpu_brings_its_policy_unless_another_is_named)
{
	const char *script =
		"for options in '--gpu 0' '--gpu 0 --policy default'; do\n"
		"$STINT run -q $options --report - --stdout /dev/null $PAYLOAD call $NUMBER 0 0 0 0 | grep -o '\"denied\": {[^}]*}'\n"
		"done\n";

	expect_equal(
		with_nodes(ALL_NODES, format("NUMBER=%d\n%s", SYS_process_vm_readv, script))->out,
		"\"denied\": {}\n\"denied\": {\"process_vm_readv\": 1}\n");
}

TEST(a_gpu_is_held_by_one_box_at_a_time_and_ends_with_its_holder)
{
	struct run *run =
		with_nodes(ALL_NODES, "mkfifo told\n"
				      "$STINT run --gpu 0 $PAYLOAD wait >told & holder=$!\n"
				      "read -r ready <told\n"
				      "$STINT run --gpu 0 echo waiter &\n"
				      "$STINT run --gpu 1 echo other\n"
				      "sleep 0.3; echo killing; kill -KILL $holder; wait $!\n");

	expect_no_processes();
	expect_equal(run->out, "other\nkilling\nwaiter\n");
}

TEST(a_gpu_that_is_not_there_is_refused_with_the_fix)
{
	expect_contains(with_nodes(ALL_NODES, "$STINT run --gpu 2 true")->err, "no GPU 2");
	expect_contains(with_nodes("nvidia0 nvidiactl", "$STINT run --gpu 0 true")->err,
			"nvidia-modprobe");
	expect_status(shell("$STINT run --gpu first true"), 125);
}

int main(void)
{
	return tests_main();
}
