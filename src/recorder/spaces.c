#include "recorder/spaces.h"

#define SPACES_BYTES_MAX (32 * MIB)
#define REGIONS_MAX 8192

struct region {
	uint64_t start, end, offset;
	uint16_t file;
};

struct space {
	struct space *next;
	uint32_t pid, threads;
	size_t count;
	struct region regions[]; /* in order, and apart */
};

static struct space **link_to(struct spaces *spaces, uint32_t pid)
{
	struct space **link = &spaces->by_pid[pid % LENGTH(spaces->by_pid)];

	while (*link && (*link)->pid != pid)
		link = &(*link)->next;
	return link;
}

const struct space *spaces_find(struct spaces *spaces, uint32_t pid)
{
	return *link_to(spaces, pid);
}

static size_t bytes_for(size_t count)
{
	return sizeof(struct space) + count * sizeof(struct region);
}

static void remove_space(struct spaces *spaces, struct space **link)
{
	AUTO_FREE struct space *space = *link;

	if (!space)
		return;
	*link = space->next;
	spaces->bytes -= bytes_for(space->count);
	for (size_t i = 0; i < space->count; i++)
		mapped_release(&spaces->mapped, space->regions[i].file);
}

static void append(struct spaces *spaces, struct space *space, struct region region)
{
	if (region.start >= region.end)
		return;
	space->regions[space->count++] = region;
	spaces->mapped.files[region.file].users++;
}

/* Gives a process the regions of `old`, which may be NULL, with one more laid over them. */
static void rebuild(struct spaces *spaces, uint32_t pid, uint32_t threads, const struct space *old,
		    struct region added)
{
	const size_t count = old ? old->count : 0;
	struct space *space = count < REGIONS_MAX && spaces->bytes < SPACES_BYTES_MAX
				      ? malloc(bytes_for(count + 2))
				      : NULL;
	struct space **link = link_to(spaces, pid);

	if (!space) {
		spaces->incomplete = true;
		return;
	}
	*space = (struct space){.pid = pid, .threads = threads};
	for (size_t i = 0; i < count; i++) {
		struct region below = old->regions[i];

		below.end = MIN(below.end, added.start);
		append(spaces, space, below);
	}
	append(spaces, space, added);
	for (size_t i = 0; i < count; i++) {
		struct region above = old->regions[i];

		above.start = MAX(above.start, added.end);
		above.offset += above.start - old->regions[i].start;
		append(spaces, space, above);
	}
	remove_space(spaces, link);
	spaces->bytes += bytes_for(space->count);
	space->next = *link;
	*link = space;
}

static void add_mapping(struct spaces *spaces, const struct space *space,
			const struct space_change *change)
{
	const uint16_t file = mapped_add(&spaces->mapped, change);

	rebuild(spaces, change->pid, space ? space->threads : 1, space,
		(struct region){change->start, change->start + change->size, change->offset, file});
	mapped_release(&spaces->mapped, file);
}

void spaces_change(struct spaces *spaces, const struct space_change *change)
{
	struct space **link = link_to(spaces, change->pid);

	switch (change->kind) {
	case SPACE_FORKED:
		if (change->parent != change->pid)
			rebuild(spaces, change->pid, 1, spaces_find(spaces, change->parent),
				(struct region){0});
		else if (*link)
			(*link)->threads++;
		break;
	case SPACE_LEFT:
		if (*link && --(*link)->threads == 0)
			remove_space(spaces, link);
		break;
	case SPACE_REPLACED:
		remove_space(spaces, link);
		break;
	case SPACE_MAPPED:
		add_mapping(spaces, *link, change);
		break;
	case SPACE_MISSED:
		spaces->incomplete = true;
		break;
	}
}

static int compare_with_region(const void *address, const void *element)
{
	const struct region *region = element;

	return *(const uint64_t *)address < region->start
		       ? -1
		       : *(const uint64_t *)address >= region->end;
}

struct place space_locate(const struct space *space, uint64_t address)
{
	const struct region *region = space ? bsearch(&address, space->regions, space->count,
						      sizeof *region, compare_with_region)
					    : NULL;

	if (!region)
		return (struct place){.file = MAPPED_NOWHERE};
	if (region->file < MAPPED_FIRST_FILE)
		return (struct place){.file = region->file};
	return (struct place){(uint32_t)MIN(address - region->start + region->offset, UINT32_MAX),
			      region->file, 0};
}

void spaces_free(struct spaces *spaces)
{
	for (size_t i = 0; i < LENGTH(spaces->by_pid); i++)
		while (spaces->by_pid[i])
			remove_space(spaces, &spaces->by_pid[i]);
	mapped_free(&spaces->mapped);
}
