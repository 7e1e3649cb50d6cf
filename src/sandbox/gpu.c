#include "sandbox/gpu.h"

#include <glob.h>
#include <stdio.h>

#include "base/error.h"
#include "base/strv.h"
#include "host/gpus.h"

static int add_present(struct view *view, enum share_kind kind, const char *const *paths)
{
	char real[PATH_MAX];
	int r = 0;

	FOR_EACH_STRING (path, paths)
		if (r >= 0 && realpath(*path, real))
			r = view_add(view, kind, real, *path);
	return r;
}

/* /sys/bus/pci/devices has only links, and CUDA follows one to learn its GPU's NUMA node. */
static int add_pci_devices(struct view *view)
{
	CLEANUP(globfree) glob_t links = {0};
	char real[PATH_MAX];
	int r = 0;

	if (glob("/sys/bus/pci/drivers/nvidia/*:*", 0, NULL, &links) == GLOB_NOSPACE)
		return error_no_memory();
	for (size_t i = 0; r >= 0 && i < links.gl_pathc; i++)
		if (realpath(links.gl_pathv[i], real))
			r = view_add(view, SHARE_SYSTEM, real, real);
	return r;
}

int gpu_show(const char *number, struct view *view)
{
	static const char *const shared_nodes[] = {"/dev/nvidiactl", "/dev/nvidia-uvm", NULL};
	static const char *const tools[] = {"/dev/nvidia-uvm-tools", NULL};
	/* The driver's state, and the topology by which CUDA places its buffers. */
	static const char *const facts[] = {
		"/sys/module/nvidia",       "/sys/module/nvidia_uvm",     "/sys/bus/pci/devices",
		"/sys/devices/system/node", "/sys/devices/system/memory", NULL};
	char path[GPU_NODE_SIZE];
	int r, node = gpu_find_node(strtol(number, NULL, 10), path);

	if (node < 0)
		return node;
	/* CUDA would make them with a set-uid helper, which a box cannot run. */
	FOR_EACH_STRING (shared, shared_nodes)
		if (access(*shared, F_OK) < 0)
			return error_set(ENODEV,
					 "%s is missing. Run \"nvidia-modprobe -u -c0\" first",
					 *shared);
	if ((r = view_add(view, SHARE_DEVICE, path, path)) < 0 ||
	    (r = add_present(view, SHARE_DEVICE, shared_nodes)) < 0 ||
	    (r = add_present(view, SHARE_DEVICE, tools)) < 0 ||
	    (r = add_present(view, SHARE_SYSTEM, facts)) < 0 || (r = add_pci_devices(view)) < 0)
		return r;
	return node;
}
