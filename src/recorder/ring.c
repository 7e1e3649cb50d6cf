#include "recorder/ring.h"

#include <limits.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/error.h"

/* After a sample's header, and the size of its raw data. */
#define RAW_OFFSET (sizeof(struct perf_event_header) + sizeof(uint32_t))

struct task_record {
	uint32_t pid, parent;
};

struct mapping_record {
	uint32_t pid, tid;
	uint64_t start, size, offset;
	uint64_t device, inode, generation;
	uint32_t protection, flags;
	char path[PATH_MAX + 1];
};

int ring_map(struct ring *ring, int fd, int cpu, size_t size)
{
	void *page = mmap(NULL, size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED) {
		fd_close(&fd);
		return error_errno("cannot map a perf ring");
	}
	*ring = (struct ring){.fd = fd, .cpu = cpu, .page = page, .size = size};
	return 0;
}

void ring_unmap(struct ring *ring)
{
	munmap(ring->page, ring->size + getpagesize());
	fd_close(&ring->fd);
}

/* From the record at the tail, which may wrap around. */
static void copy_out(const struct ring *ring, size_t skipped, void *to, size_t size)
{
	const char *data = (char *)ring->page + ring->page->data_offset;
	size_t at = (ring->tail + skipped) & (ring->size - 1), first = MIN(size, ring->size - at);

	memcpy(to, data + at, first);
	memcpy((char *)to + first, data, size - first);
}

static void look_ahead(struct ring *ring)
{
	struct perf_event_header header;

	ring->next_at = NEVER;
	if (ring->tail == ring->head)
		return;
	copy_out(ring, 0, &header, sizeof header);
	/* An event starts with its instant, and a change ends with it. */
	ring->next_at = 0;
	if (ring->of_changes)
		copy_out(ring, header.size - sizeof(uint64_t), &ring->next_at, sizeof(uint64_t));
	else if (header.type == PERF_RECORD_SAMPLE)
		copy_out(ring, RAW_OFFSET, &ring->next_at, sizeof(uint64_t));
}

static size_t size_needed(const struct event *event)
{
	const struct event_sample *sample = (const struct event_sample *)event;

	if (event->kind == EVENT_SAMPLE)
		return offsetof(struct event_sample, addresses) +
		       sample->depth * sizeof *sample->addresses;
	return event->kind == EVENT_TURN ? sizeof(struct event_turn) : sizeof(struct event_life);
}

static void pass_event(struct ring *ring, size_t size, const struct ring_reader *reader)
{
	static union {
		struct event head;
		struct event_sample largest;
	} event;

	size = MIN(size, sizeof event);
	copy_out(ring, RAW_OFFSET, &event, size);
	if (size < size_needed(&event.head))
		return;
	ring->throttled_in_box |= event.head.kind == EVENT_SAMPLE;
	reader->on_event(reader->data, &event.head, ring->cpu);
}

/* The sample that was one too many follows the record of its stop, if it is of the box. */
static void note_throttling(struct ring *ring, const struct perf_event_header *header)
{
	uint64_t at;

	copy_out(ring, sizeof *header, &at, sizeof at);
	if (header->type == PERF_RECORD_UNTHROTTLE && ring->throttled_at && ring->throttled_in_box)
		ring->unsampled_ns += at - ring->throttled_at;
	ring->throttled_at = header->type == PERF_RECORD_THROTTLE ? at : 0;
	ring->throttled_in_box = false;
}

static void pass_change(const struct ring *ring, const struct perf_event_header *header,
			const struct ring_reader *reader)
{
	static union {
		struct task_record task;
		struct mapping_record mapping;
	} record;
	struct space_change change = {.at = ring->next_at};

	copy_out(ring, sizeof *header, &record,
		 MIN(header->size - sizeof *header,
		     offsetof(struct mapping_record, path[PATH_MAX])));
	change.pid = record.task.pid;
	if (header->type == PERF_RECORD_FORK) {
		change.kind = SPACE_FORKED;
		change.parent = record.task.parent;
	} else if (header->type == PERF_RECORD_EXIT) {
		change.kind = SPACE_LEFT;
	} else if (header->type == PERF_RECORD_COMM &&
		   (header->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		change.kind = SPACE_REPLACED;
	} else if (header->type == PERF_RECORD_MMAP2) {
		change.kind = SPACE_MAPPED;
		change.start = record.mapping.start;
		change.size = record.mapping.size;
		change.offset = record.mapping.offset;
		change.device = record.mapping.device;
		change.inode = record.mapping.inode;
		change.generation = record.mapping.generation;
		change.path = record.mapping.path;
	} else if (header->type == PERF_RECORD_LOST) {
		change.kind = SPACE_MISSED;
	} else {
		return;
	}
	reader->on_change(reader->data, &change);
}

static void pass_record(struct ring *ring, const struct ring_reader *reader)
{
	struct perf_event_header header;

	copy_out(ring, 0, &header, sizeof header);
	if (ring->of_changes)
		pass_change(ring, &header, reader);
	else if (header.type == PERF_RECORD_SAMPLE)
		pass_event(ring, header.size - RAW_OFFSET, reader);
	else if (header.type == PERF_RECORD_THROTTLE || header.type == PERF_RECORD_UNTHROTTLE)
		note_throttling(ring, &header);
	ring->tail += header.size;
	look_ahead(ring);
}

/* Restores a binary heap, with the earliest record first, in which only this ring is too high. */
static void sift_down(struct ring **heap, size_t count, size_t at)
{
	struct ring *ring = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1]->next_at < heap[child]->next_at;
		if (ring->next_at <= heap[child]->next_at)
			break;
		heap[at] = heap[child];
	}
	heap[at] = ring;
}

/*
 * What caused a record was in its own ring before that record's instant, and so is seen here if
 * `until` is not later than this call.
 */
bool rings_merge(struct ring *rings, size_t count, uint64_t until, const struct ring_reader *reader)
{
	struct ring *heap[RINGS_MAX];
	bool left = false;

	for (size_t i = count; i-- > 0;) {
		rings[i].head = __atomic_load_n(&rings[i].page->data_head, __ATOMIC_ACQUIRE);
		look_ahead(&rings[i]);
		heap[i] = &rings[i];
		sift_down(heap, count, i);
	}
	while (count > 0 && heap[0]->next_at < until) {
		pass_record(heap[0], reader);
		sift_down(heap, count, 0);
	}
	for (size_t i = 0; i < count; i++) {
		__atomic_store_n(&rings[i].page->data_tail, rings[i].tail, __ATOMIC_RELEASE);
		left |= rings[i].tail != rings[i].head;
	}
	return left;
}
