#include "model/spec.h"

#include "base/error.h"
#include "model/options.h"

/* No version of the struct will be larger; a size beyond it was never set. */
#define SPEC_SIZE_MAX 4096

int spec_import(const struct stint_spec *theirs, struct stint_spec *ret)
{
	struct stint_spec spec = {0};
	int r;

	if (theirs) {
		if (theirs->size < sizeof theirs->size || theirs->size > SPEC_SIZE_MAX)
			return error_set(
				EINVAL,
				"the spec's size is %zu: initialise it with STINT_INIT(stint_spec)",
				theirs->size);
		for (size_t at = sizeof spec; at < theirs->size; at++)
			if (((const uint8_t *)theirs)[at])
				return error_set(
					E2BIG,
					"the spec sets a field that this libstint is too old to know");
		memcpy(&spec, theirs, MIN(theirs->size, sizeof spec));
	}
	spec.size = sizeof spec;
	r = spec_check(&spec);
	if (r >= 0)
		*ret = spec;
	return r;
}

static int check_stream(const char *name, const char *path, int fd)
{
	if (fd < 0)
		return error_set(EBADF, "%s_fd is %d: give a descriptor, or 0 to inherit", name,
				 fd);
	if (path && fd)
		return error_set(EINVAL, "%s_path and %s_fd are both set: choose one", name, name);
	return 0;
}

static int check_streams(const struct stint_spec *spec)
{
	int r = check_stream("stdin", spec->stdin_path, spec->stdin_fd);

	if (r >= 0)
		r = check_stream("stdout", spec->stdout_path, spec->stdout_fd);
	if (r >= 0)
		r = check_stream("stderr", spec->stderr_path, spec->stderr_fd);
	return r;
}

int spec_check(const struct stint_spec *spec)
{
	FOR_EACH_OPTION (row, spec_options) {
		int r = option_check(row, spec);

		if (r < 0)
			return r;
		if (spec->no_sandbox && (row->flags & OPTION_NEEDS_SANDBOX) &&
		    option_is_set(row, spec))
			return error_set(
				EINVAL,
				"--%s shapes the sandbox, and --no-sandbox makes none: leave one out",
				row->name);
	}
	if (spec->cpuset && (spec->cores || spec->smt))
		return error_set(EINVAL, "--%s and --cpuset both choose the CPUs: leave one out",
				 spec->cores ? "cores" : "smt");
	if (spec->collect && spec->collect[0] && !spec->workdir)
		return error_set(
			EINVAL,
			"--collect takes files from the copy that --workdir makes: add that");
	if (spec->interactor && (spec->stdout_path || spec->stdout_fd))
		return error_set(EINVAL,
				 "--stdout and --interactor both take the output: leave one out");
	return check_streams(spec);
}

uint64_t spec_wall_limit(const struct stint_spec *spec)
{
	return spec->time_ns || !spec->cpu_time_ns ? spec->time_ns
						   : 3 * spec->cpu_time_ns + STINT_SEC;
}

void spec_pack(const struct stint_spec *spec, struct buffer *to)
{
	FOR_EACH_OPTION (row, spec_options) {
		if (row->flags & OPTION_LOCAL)
			continue;
		if (row->kind == OPTION_TEXT)
			buffer_put_string(to, *option_text(row, spec));
		else if (row->kind == OPTION_LIST)
			buffer_put_strv(to, *option_list(row, spec));
		else
			buffer_put_u64(to, option_number(row, spec));
	}
}

static void unpack_number(struct reader *from, const struct option_row *row,
			  struct stint_spec *spec)
{
	uint64_t value = reader_u64(from);

	option_set_number(row, spec, value);
	if (option_number(row, spec) != value)
		from->failed = true;
}

void spec_unpack(struct reader *from, struct stint_spec *ret)
{
	*ret = (struct stint_spec)STINT_INIT(stint_spec);
	FOR_EACH_OPTION (row, spec_options) {
		if (row->flags & OPTION_LOCAL)
			continue;
		if (row->kind == OPTION_TEXT)
			*option_text(row, ret) = reader_string(from);
		else if (row->kind == OPTION_LIST)
			*option_list(row, ret) = reader_strv(from);
		else
			unpack_number(from, row, ret);
	}
}

void spec_unpacked_free(struct stint_spec *spec)
{
	options_free(spec_options, spec);
}
