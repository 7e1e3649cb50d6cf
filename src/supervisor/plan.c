#include "supervisor/plan.h"

#include <fcntl.h>

#include "base/strv.h"
#include "model/defaults.h"
#include "model/environment.h"
#include "model/policy.h"
#include "sandbox/gpu.h"

/* Without a sandbox the program starts in the request's directory, so that one is replaced. */
static int enter_host_directory(struct request *request, const char *path)
{
	AUTO_CLOSE int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0)
		return error_errno("--chdir: %s", path);
	fd_close(&request->directory);
	request->directory = fd_take(&directory);
	return 0;
}

static int plan_view(const struct request *request, struct view *view)
{
	int r = view_plan(&request->spec, (struct view_caller){request->home, request->pwd}, view);
	char input[PATH_MAX];
	struct stat status;

	FOR_EACH_STRING (path, request->tainted)
		if (r >= 0 && view_shows(view, *path))
			r = view_add(view, SHARE_BLANK, *path, *path);
	if (r < 0 || !view_has(view, SHARE_RW))
		return r;
	if (fstat(request->streams[STDIN_FILENO], &status) < 0)
		return error_errno("cannot examine stdin");
	/* A file that has lost its name shows nowhere. */
	if (!S_ISREG(status.st_mode) ||
	    !realpath(path_of_fd(request->streams[STDIN_FILENO]).text, input))
		return 0;
	return view_protect(view, input);
}

/* A judge may be a script for the very interpreter that runs the program. */
static int finish_view(const struct request *request, struct plan *plan)
{
	AUTO_STRV char **secrets = NULL;
	char program[PATH_MAX] = "";

	if (request->secrets && !realpath(plan->program.source, program))
		program[0] = '\0';
	FOR_EACH_STRING (path, request->secrets)
		if (!streq(*path, program) && strv_append(&secrets, *path) < 0)
			return error_no_memory();
	return view_finish(&request->spec, strv_const(secrets), &plan->blueprint.view);
}

int plan_box(struct request *request, bool foreground, struct plan *plan)
{
	const struct stint_spec *spec = &request->spec;
	struct blueprint *blueprint = &plan->blueprint;
	int r = streams_plan(request, &plan->streams);

	if (r < 0 || (r = plan_view(request, &blueprint->view)) < 0)
		return r;
	plan->gpu = spec->gpu ? gpu_show(spec->gpu, &blueprint->view) : -1;
	if (spec->gpu && plan->gpu < 0)
		return error_wrap(plan->gpu, "--gpu");
	if (!spec->no_sandbox)
		r = identity_choose(&blueprint->identity);
	else if (spec->chdir)
		r = enter_host_directory(request, spec->chdir);
	if (r < 0)
		return r;
	/* With the caller's uid, a sandboxed program could signal the caller's process group. */
	blueprint->share_session = foreground && plan->streams.terminal &&
				   (spec->no_sandbox || blueprint->identity.own_uid);
	plan->program_error = command_find(spec, request->command[0],
					   environment_get(request->environment, "PATH"),
					   &blueprint->view, &plan->program);
	if (plan->program_error < 0 && plan->program_error != -ENOENT &&
	    plan->program_error != -EACCES)
		return plan->program_error;
	blueprint->view.pinned = request->papers;
	plan->return_scratch = spec->collect || request->papers;
	r = finish_view(request, plan);
	plan->may_be_prepared = !foreground && view_keeps(&blueprint->view);
	return r;
}

static int refuse(const char *what, const struct cgroups_feature *feature)
{
	return error_set(ENOTSUP, "cannot limit %s: %s", what, feature->why_not);
}

/* The kernel counts a uid's tasks in each user namespace apart. There, init's are among them. */
static uint64_t task_rlimit(const struct plan *plan)
{
	uint64_t inits =
		plan->blueprint.identity.own_uid ? 0 : 1 + streams_relay_count(&plan->streams);

	return plan->terms.limits.pids + inits;
}

int plan_limits(const struct request *request, const struct yard *yard, struct plan *plan)
{
	const struct cgroups_support *support = cgroups_support(yard->cgroups);
	const struct stint_spec *spec = &request->spec;
	const struct stint_spec whole =
		defaults_apply(*spec, (struct means){.memory_bytes = support->memory_bytes});
	struct stint_enforced_by *by = &plan->enforced_by;
	struct terms *terms = &plan->terms;

	*by = (struct stint_enforced_by){
		.time = STINT_BY_INIT,
		.cpu_time = support->tree.by ? STINT_BY_INIT : STINT_BY_NOTHING,
		.memory = support->memory.by,
		.pids = support->pids.by
				?: spec->no_sandbox ? STINT_BY_NOTHING
						    : STINT_BY_RLIMIT,
		.cpus = support->cpus.by ?: STINT_BY_AFFINITY,
	};
	if (spec->memory_bytes && !by->memory)
		return refuse("memory", &support->memory);
	if (spec->cpu_time_ns && !by->cpu_time)
		return refuse("CPU time", &support->tree);
	if (spec->pids && !by->pids)
		return refuse("processes", &support->pids);
	if ((spec->trace || spec->profile) &&
	    (!yard->watch || support->tree.by != STINT_BY_CGROUP2))
		return error_set(ENOTSUP, "--%s needs BPF: %s", spec->trace ? "trace" : "profile",
				 !yard->watch ? yard->no_watch.message
				 : support->tree.by
					 ? "it knows a box by its cgroup2 directory. Mount cgroup2"
					 : support->tree.why_not);

	terms->limits.memory_bytes = whole.memory_bytes;
	terms->limits.pids = whole.pids;
	terms->disk_bytes = whole.disk_bytes;
	terms->memory_by = by->memory;
	terms->stack_bytes = spec->stack_bytes;
	terms->counters = spec->counters;
	terms->task_rlimit = by->pids == STINT_BY_RLIMIT ? task_rlimit(plan) : 0;
	if (spec->no_sandbox || plan->filter.size > 0)
		return 0;
	return policy_load(spec, support->cpus.by ? 0 : FILTER_FIX_PLACEMENT, &plan->filter);
}

void plan_free(struct plan *plan)
{
	view_free(&plan->blueprint.view);
	visit_free(&plan->blueprint.visit);
	command_file_free(&plan->program);
	buffer_free(&plan->filter);
}

static void pack_visit(const struct blueprint *blueprint, struct buffer *to)
{
	const struct visit *visit = &blueprint->visit;
	struct stat mounts = {0}, network = {0};

	if (!visit->active)
		return;
	to->failed |= fstat(visit->mounts, &mounts) < 0 ||
		      (visit->network >= 0 && fstat(visit->network, &network) < 0);
	buffer_put(to,
		   (uint64_t[]){mounts.st_ino, network.st_ino, visit->umask,
				blueprint->identity.gid, visit->group_count},
		   5 * sizeof(uint64_t));
	buffer_put(to, visit->groups, visit->group_count * sizeof *visit->groups);
}

void plan_pack(const struct plan *plan, struct buffer *to)
{
	const struct terms *terms = &plan->terms;
	const uint64_t numbers[] = {plan->blueprint.share_session,
				    terms->limits.memory_bytes,
				    terms->limits.pids,
				    terms->disk_bytes,
				    terms->stack_bytes,
				    terms->task_rlimit,
				    terms->counters,
				    plan->filter.size};

	buffer_put(to, numbers, sizeof numbers);
	buffer_put(to, plan->filter.data, plan->filter.size);
	pack_visit(&plan->blueprint, to);
	view_pack(&plan->blueprint.view, to);
}
