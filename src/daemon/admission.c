/* Whether a job can ever fit its tenant's quota. */
#include <fnmatch.h>

#include "base/strv.h"
#include "base/units.h"
#include "daemon/daemon.h"
#include "model/policy.h"

#define SEE " (see \"stint status\")"

static int check_limits(struct request *request, const struct quota *quota)
{
	struct stint_spec *spec = &request->spec;

	if (spec->memory_bytes > quota->memory_bytes)
		return error_set(EDQUOT, "--memory %s is above your quota: memory = %s" SEE,
				 SIZE(spec->memory_bytes), SIZE(quota->memory_bytes));
	if (spec->pids > quota->pids)
		return error_set(EDQUOT, "--pids %u is above your quota: pids = %u" SEE, spec->pids,
				 quota->pids);
	if (spec->cpu_time_ns / quota->cores > quota->time_ns)
		return error_set(
			EDQUOT, "--cpu-time %s is above your quota: time = %s, on cores = %u" SEE,
			DURATION(spec->cpu_time_ns), DURATION(quota->time_ns), quota->cores);
	/* A worker's is only for its set-up. */
	if (spec->time_ns > quota->time_ns && !request->worker.seat && !request->is_judge)
		return error_set(EDQUOT, "--time %s is above your quota: time = %s" SEE,
				 DURATION(spec->time_ns), DURATION(quota->time_ns));
	return 0;
}

static int check_rights(const struct stint_spec *spec, const struct plan *plan,
			const struct quota *quota)
{
	const char *policy = spec->policy ?: spec->gpu ? "gpu" : "default";

	if (spec->no_sandbox)
		policy = POLICIES_NO_SANDBOX;
	else if (plan->filter.size > 0 || streq(policy, POLICY_LEARNING))
		policy = POLICIES_FILES;
	if (quota->policies && !strv_contains(quota->policies, policy))
		return error_set(EPERM, "your quota's policies do not include \"%s\"" SEE, policy);
	if (!quota->net && (spec->net || spec->no_sandbox))
		return error_set(EPERM, "--%s shares the network, and your quota has net = no" SEE,
				 spec->net ? "net" : "no-sandbox");
	if (quota->devices && spec->no_sandbox)
		return error_set(
			EPERM,
			"--no-sandbox shows every device, and your quota lists the devices" SEE);
	return 0;
}

/* The tenant can put anything at a path of its own namespace, so the box must find the daemon's
 * file. */
static int check_device(struct share *share, const struct quota *quota)
{
	char normal[PATH_MAX];

	FOR_EACH_STRING (pattern, quota->devices)
		if (path_join("/", share->source, normal) >= 0 &&
		    fnmatch(*pattern, normal, FNM_PATHNAME) == 0 &&
		    lstat(normal, &share->status) == 0) {
			share->pinned = true;
			return 0;
		}
	return error_set(EPERM, "your quota's devices do not include %s" SEE, share->source);
}

static void note_gpu(const struct share *share, cpu_set_t *gpus)
{
	char normal[PATH_MAX];
	const char *number = path_join("/", share->source, normal) < 0
				     ? NULL
				     : after_prefix(normal, "/dev/nvidia");

	if (number && *number && strspn(number, "0123456789") == strlen(number) &&
	    strlen(number) <= 3)
		CPU_SET(strtoul(number, NULL, 10), gpus);
}

static int check_devices(struct booking *booking, const struct quota *quota)
{
	const struct view *view = &booking->run->plan.blueprint.view;
	int r = 0;

	for (struct share *share = view->shares; r >= 0 && share < view->shares + view->count;
	     share++)
		if (share->kind == SHARE_DEVICE) {
			note_gpu(share, &booking->gpus);
			r = quota->devices ? check_device(share, quota) : 0;
		}
	return r;
}

static int plan_placement(struct booking *booking, uint32_t cores)
{
	const struct daemon *daemon = booking->tenant->daemon;
	struct stint_spec spec = booking->request->spec;

	spec.cores = cores;
	placement_free(&booking->placement);
	return placement_plan(&daemon->topology, &spec, &daemon->cpus, &daemon->own.nodes,
			      booking->request->caller.current_cpu, &booking->placement);
}

static int check_cores(struct booking *booking, const struct quota *quota)
{
	const struct request *request = booking->request;
	const struct placement *placement = &booking->placement;
	const uint32_t asked = request->spec.cores,
		       seats = request->worker.seat ? MAX(request->worker.seats, 1) : 1;
	int r = 0;

	if (asked != STINT_CORES_ALL && asked > quota->cores)
		return error_set(EDQUOT, "--cores %u is above your quota: cores = %u" SEE, asked,
				 quota->cores);
	if ((r = plan_placement(booking, asked)) >= 0 && asked == STINT_CORES_ALL &&
	    placement->wanted > quota->cores)
		r = plan_placement(booking, quota->cores);
	if (r < 0)
		return r;
	if (placement->exclusive && (uint64_t)placement->wanted * seats > quota->cores)
		return error_set(EDQUOT,
				 "it needs %ju cores, which is above your quota: cores = %u" SEE,
				 (uintmax_t)placement->wanted * seats, quota->cores);
	/* All of an invoker's workers must be there at once. */
	if (seats + (booking->run->company.expects != 0) > quota->boxes ||
	    seats > quota->cores * SHARERS_MAX)
		return error_set(
			EDQUOT,
			"it needs %u boxes at once, which is above your quota: boxes = %u, and %d to each of cores = %u" SEE,
			seats + (booking->run->company.expects != 0), quota->boxes, SHARERS_MAX,
			quota->cores);
	if (request->spec.memory_bytes > quota->memory_bytes / seats)
		return error_set(EDQUOT, "%u workers of %s are above your quota: memory = %s" SEE,
				 seats, SIZE(request->spec.memory_bytes),
				 SIZE(quota->memory_bytes));
	return 0;
}

int admission_check(struct booking *booking)
{
	const struct quota *quota = booking->quota;
	struct plan *plan = &booking->run->plan;
	int r;

	if ((r = check_limits(booking->request, quota)) < 0 ||
	    (r = check_rights(&booking->request->spec, plan, quota)) < 0 ||
	    (r = check_devices(booking, quota)) < 0)
		return r;
	return check_cores(booking, quota);
}
