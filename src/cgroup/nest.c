#include "cgroup/nest.h"

#include <stdio.h>

#include "base/error.h"
#include "base/io.h"
#include "cgroup/internal.h"

static int enter_directory(const struct nest *nest, enum controller controller)
{
	const struct place *outer = &nest->outside->parents[controller];
	struct place *inner = &nest->inside->parents[controller];

	inner->mount_length = outer->mount_length;
	if (snprintf(inner->path, sizeof inner->path, "%s/%s", outer->path, nest->group.name) >=
	    PATH_MAX)
		return error_set(ENAMETOOLONG, "the cgroup %s lies too deep", outer->path);
	/* Not a duplicate, which a sweep would move in. */
	inner->dir = openat(group_directory(&nest->group, controller), ".",
			    O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (inner->dir < 0 || fchmod(inner->dir, 0700) < 0)
		return error_errno("cannot use the cgroup %s", inner->path);
	return 0;
}

static int furnish(struct nest *nest)
{
	const struct cgroups *outside = nest->outside;
	struct cgroups *inside = nest->inside;
	unsigned on_v2 = 0;
	int r = 0;

	*inside = (struct cgroups){.wanted = outside->wanted,
				   .discovered = true,
				   .nested = true,
				   .support = outside->support};
	memcpy(inside->home, outside->home, sizeof inside->home);
	for (enum controller c = 0; c < CONTROLLERS; c++)
		inside->parents[c].dir = -1;
	for (enum controller c = 0; r >= 0 && c < CONTROLLERS; c++) {
		if (nest->group.by[c] != STINT_BY_NOTHING && nest->group.home[c] == c)
			r = enter_directory(nest, c);
		on_v2 |= (unsigned)(c != CONTROLLER_TREE && nest->group.by[c] == STINT_BY_CGROUP2)
			 << c;
	}
	buffer_printf(&inside->membership, "%s", (const char *)outside->membership.data ?: "");
	if (r < 0 || (r = buffer_check(&inside->membership)) < 0)
		return r;
	return delegate_switch(inside->parents[CONTROLLER_TREE].dir, '+', on_v2);
}

int nest_open(struct cgroups *outside, struct nest *ret)
{
	struct nest nest = {outside, malloc(sizeof *nest.inside), {.id = 0}};
	int r = nest.inside ? group_create(outside, &nest.group) : error_no_memory();

	if (r < 0) {
		free(nest.inside);
		return r;
	}
	r = furnish(&nest);
	if (r < 0)
		nest_close(&nest);
	else
		*ret = nest;
	return r;
}

int nest_limit(struct nest *nest, uint64_t memory_bytes, uint32_t pids)
{
	int r = group_limit(nest->outside, &nest->group,
			    &(struct group_limits){memory_bytes, pids, .holds_many = true});

	nest->inside->support.memory_bytes = cgroups_memory_ceiling(nest->inside);
	return r;
}

int nest_reserve(struct nest *nest, const cpu_set_t *cpus)
{
	static const cpu_set_t any_node;
	const int dir = group_directory(&nest->group, CONTROLLER_CPUS);
	char text[CPUS_TEXT_MAX];
	int r = group_place(nest->outside, &nest->group, cpus, &any_node);

	if (r < 0 || nest->group.by[CONTROLLER_CPUS] != STINT_BY_CGROUP2)
		return r;
	/* From Linux 6.7 on, this does where the cgroups above have set the CPUs aside. */
	io_write_text_at(dir, "cpuset.cpus.exclusive", cpus_format(cpus, text));
	if (io_write_text_at(dir, "cpuset.cpus.partition", "root") >= 0 &&
	    io_read_text_at(dir, "cpuset.cpus.partition", text, sizeof text) >= 0 &&
	    streq(text, "root"))
		return 1;
	io_write_text_at(dir, "cpuset.cpus.partition", "member");
	return 0;
}

void nest_close(struct nest *nest)
{
	if (!nest->inside)
		return;
	cgroups_close(nest->inside);
	group_remove(&nest->group);
	*nest = (struct nest){0};
}
