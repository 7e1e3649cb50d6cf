#include "supervisor/order.h"

#include "model/filter.h"
#include "model/policy.h"

/* Beyond what the options' own limits can add up to. */
#define SHARES_MAX 8192

/* A spare sets up on cores that are not its tenant's, so that must be quick. */
#define SPARE_SHARES_MAX 64

static void pack_view(const struct plan *plan, struct buffer *to)
{
	const struct view *view = &plan->blueprint.view;
	buffer_put_u64(to, view->pinned);
	buffer_put_u64(to, plan->may_be_prepared);
	buffer_put_string(to, view->root);
	buffer_put_string(to, view->start);
	buffer_put_u64(to, view->count);
	for (const struct share *share = view->shares; share < view->shares + view->count; share++)
		view_pack_share(share, to);
}

static mode_t own_umask(void)
{
	const mode_t mask = umask(0);

	umask(mask);
	return mask;
}

void order_pack(const struct request *request, const struct plan *plan,
		struct order_company company, struct buffer *to)
{
	const struct stream_plan *streams = &plan->streams;
	const uint64_t numbers[] = {
		streams->relayed,  streams->counted,     streams->truncated,
		streams->terminal, streams->one_file,    streams->joined,
		streams->limit,    plan->return_scratch, (uint64_t)request->caller.current_cpu + 1,
		own_umask(),       request->is_judge};

	buffer_put_strv(to, request->command);
	buffer_put_strv(to, request->environment);
	spec_pack(&request->spec, to);
	buffer_put(to, &request->worker, sizeof request->worker);
	buffer_put(to, &company, sizeof company);
	buffer_put(to, numbers, sizeof numbers);
	buffer_put_string(to, plan->program.path);
	pack_view(plan, to);
	buffer_put_u64(to, plan->filter.size);
	buffer_put(to, plan->filter.data, plan->filter.size);
}

/* Fails the reader unless the path is short enough, and absolute if it has to be. */
static char *unpack_path(struct reader *from, bool absolute)
{
	const char *path = reader_string(from);
	char *copy = path ? strdup(path) : NULL;

	if (path && (!copy || strlen(path) >= PATH_MAX || (absolute && *path != '/')))
		from->failed = true;
	return copy;
}

static void unpack_share(struct reader *from, struct share *share)
{
	share->kind = (enum share_kind)reader_at_most(from, SHARE_COVER);
	share->status.st_dev = reader_u64(from);
	share->status.st_ino = reader_u64(from);
	share->status.st_rdev = reader_u64(from);
	share->status.st_uid = (uid_t)reader_u64(from);
	share->status.st_gid = (gid_t)reader_u64(from);
	share->status.st_mode = (mode_t)reader_u64(from);
	share->source = unpack_path(from, share->kind != SHARE_LINK);
	share->place = unpack_path(from, true);
	from->failed |= !share->source || !share->place;
}

static void unpack_view(struct reader *from, const struct stint_spec *spec, struct plan *plan)
{
	struct view *view = &plan->blueprint.view;
	size_t count;

	view->sandboxed = !spec->no_sandbox;
	view->net = spec->net;
	view->pinned = reader_at_most(from, true);
	plan->may_be_prepared = reader_at_most(from, true);
	view->root = unpack_path(from, true);
	view->start = unpack_path(from, true);
	count = reader_at_most(from, view->sandboxed ? SHARES_MAX : 0);
	view->shares = calloc(count + 1, sizeof *view->shares);
	from->failed |= !view->start || !view->shares;
	while (!from->failed && view->count < count)
		unpack_share(from, &view->shares[view->count++]);
	plan->may_be_prepared &=
		!from->failed && count <= SPARE_SHARES_MAX && !view_has(view, SHARE_COPY);
}

static void unpack_numbers(struct reader *from, struct request *request, struct plan *plan)
{
	struct stream_plan *streams = &plan->streams;

	streams->relayed = reader_u64(from) & OUTPUTS;
	streams->counted = reader_u64(from) & OUTPUTS;
	streams->truncated = reader_u64(from) & OUTPUTS;
	streams->terminal = (unsigned)reader_at_most(from, (1U << STREAMS) - 1);
	streams->one_file = reader_at_most(from, true);
	streams->joined = reader_at_most(from, streams->relayed == OUTPUTS);
	streams->limit = reader_at_most(from, INT64_MAX);
	plan->return_scratch = reader_at_most(from, !request->spec.no_sandbox);
	request->caller.current_cpu = (int)reader_at_most(from, CPU_SETSIZE) - 1;
	plan->blueprint.visit.umask = (mode_t)reader_at_most(from, ACCESSPERMS);
	request->is_judge = reader_at_most(from, true);
}

static int unpack(struct reader *from, struct request *request, struct plan *plan,
		  struct order_company *company)
{
	const void *filter;
	size_t size;
	int r;

	request_unpack_words(from, request);
	spec_unpack(from, &request->spec);
	reader_copy(from, &request->worker, sizeof request->worker);
	reader_copy(from, company, sizeof *company);
	unpack_numbers(from, request, plan);
	plan->program.path = unpack_path(from, false);
	unpack_view(from, &request->spec, plan);
	size = reader_at_most(from, POLICY_MAX_BYTES);
	filter = reader_bytes(from, size);
	from->failed |= !plan->program.path;
	if ((r = reader_finish(from)) < 0 || (r = request_check(request)) < 0)
		return r;
	/* Any other name is a path, which the daemon must never open. */
	if (request->spec.policy && !policy_builtin(request->spec.policy) && size == 0)
		return error_set(EPROTO, "an order names a policy file, and lacks its filter");
	buffer_put(&plan->filter, filter, size);
	return buffer_check(&plan->filter);
}

int order_unpack(struct buffer *bytes, size_t offset, struct request **ret_request,
		 struct plan *plan, struct order_company *ret_company)
{
	struct request *request = request_new();
	struct reader from = reader_of(bytes);
	int r;

	if (!request) {
		buffer_free(bytes);
		return error_no_memory();
	}
	request->storage = *bytes;
	*bytes = (struct buffer){0};
	reader_bytes(&from, offset);
	r = unpack(&from, request, plan, ret_company);
	if (r < 0)
		request_free(request);
	else
		*ret_request = request;
	return r;
}
