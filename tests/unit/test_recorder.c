/* What a run would take minutes to reach: the recorder's bounds, and many damaged files. */
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/svg.h"
#include "recorder/rights.h"
#include "recorder/ring.h"
#include "recorder/symbols.h"
#include "recorder/timeline.h"
#include "refusal.h"

static void add_leaf(struct stacks *stacks, const char *thread, uint32_t offset)
{
	union {
		struct stack stack;
		char room[sizeof(struct stack) + sizeof(struct place)];
	} one = {.stack.depth = 1};

	memcpy(one.stack.thread, thread, strlen(thread));
	one.stack.places[0] = (struct place){offset, MAPPED_FIRST_FILE, 0};
	stacks_add(stacks, &one.stack);
}

static uint64_t estimate(const struct stacks *stacks, const char *thread)
{
	uint64_t sum = 0;

	for (const struct stack *stack = NULL; (stack = stacks_next(stacks, stack));)
		sum += streq(stack->thread, thread) ? stack->count * stacks->stride : 0;
	return sum;
}

UNIT_TEST(a_full_store_keeps_a_fair_share_of_every_phase)
{
	CLEANUP(stacks_free) struct stacks stacks = {0};

	assert_int_equal(stacks_begin(&stacks, MIB), 0);
	stacks.seed = 1;
	for (uint32_t i = 0; i < 300000; i++)
		add_leaf(&stacks, "early", i);
	for (uint32_t i = 0; i < 200000; i++)
		add_leaf(&stacks, "steady", i % 3);
	for (uint32_t i = 0; i < 100000; i++)
		add_leaf(&stacks, "late", i);
	assert_in_range(stacks.stride, 8, 32);
	assert_in_range(estimate(&stacks, "early"), 285000, 315000);
	assert_in_range(estimate(&stacks, "steady"), 190000, 210000);
	assert_in_range(estimate(&stacks, "late"), 95000, 105000);
}

static void give_birth(struct timeline *timeline, uint32_t thread)
{
	const struct event_life life = {.head = {.thread = thread, .kind = EVENT_BIRTH}};

	timeline_add(timeline, &life.head, 0);
}

UNIT_TEST(merging_keeps_the_sums_the_long_slices_and_the_end)
{
	AUTO_FREE struct timeline *timeline = calloc(1, sizeof *timeline);
	const int64_t turns = 1000000, nap = 5000000000;
	int64_t now = 1, sums[ACTIVITIES] = {0}, longest_exact = 0;

	give_birth(timeline, 0);
	for (int64_t i = 0; i < turns; i++) {
		const int64_t woke = now + (i == turns / 3 ? nap + 300 : 300);
		const struct event_turn turn = {
			{woke + 700, 0, EVENT_TURN, 0}, now, woke, woke + 200, 0};

		timeline_add(timeline, &turn.head, 0);
		now = turn.head.at;
	}
	timeline_conclude(timeline, &(struct recording_end){.started_ns = 1, .ended_ns = now});
	for (size_t i = 0; i < timeline->slice_count; i++) {
		const struct slice *slice = &timeline->slices[i];

		for (int j = 0; slice->lane == FIRST_THREAD_LANE && j < ACTIVITIES; j++)
			sums[j] += slice->spent[j];
		if (slice->merged == 1)
			longest_exact = MAX(longest_exact, slice->to - slice->from);
		else
			assert_true(i + TIMELINE_EXACT_SLICES < timeline->slice_count &&
				    slice->to - slice->from <= timeline->grain);
	}
	assert_int_equal(sums[ACTIVITY_RUNNING], 500 * turns);
	assert_int_equal(sums[ACTIVITY_WAITING], 200 * turns);
	assert_int_equal(sums[ACTIVITY_SLEEPING], 300 * turns + nap);
	assert_int_equal(longest_exact, nap + 300);
	assert_in_range(timeline->grain, 1, 200000);
	assert_contains(timeline->remarks.lines[0], "were merged");
}

UNIT_TEST(threads_past_the_last_lane_are_counted_and_on_their_cpus)
{
	AUTO_FREE struct timeline *timeline = calloc(1, sizeof *timeline);
	const struct event_turn turn = {{900, TIMELINE_THREADS + 2, EVENT_TURN, 0}, 10, 20, 30, 0};

	for (uint32_t i = 0; i < TIMELINE_THREADS + 5; i++)
		give_birth(timeline, i);
	timeline_add(timeline, &turn.head, 3);
	timeline_conclude(timeline, &(struct recording_end){.started_ns = 1, .ended_ns = 1000});
	assert_int_equal(timeline->slice_count, 1);
	assert_int_equal(timeline->slices[0].lane, 3);
	assert_contains(timeline->remarks.lines[0], "The last 5 threads");
}

static void map(struct spaces *spaces, uint64_t inode, uint64_t start, uint64_t size)
{
	spaces_change(spaces,
		      &(struct space_change){SPACE_MAPPED, .pid = 1, .start = start, .size = size,
					     .inode = inode, .path = "/nowhere"});
}

static void expect_place(struct spaces *spaces, uint32_t pid, uint64_t address, uint64_t inode,
			 uint32_t offset)
{
	const struct place place = space_locate(spaces_find(spaces, pid), address);

	assert_int_equal(spaces->mapped.files[place.file].inode, inode);
	assert_int_equal(place.offset, offset);
}

UNIT_TEST(a_mapping_splits_an_older_one_in_its_own_process)
{
	AUTO_FREE struct spaces *spaces = calloc(1, sizeof *spaces);

	mapped_begin(&spaces->mapped, -1);
	map(spaces, 70, 1000, 1000);
	spaces_change(spaces, &(struct space_change){SPACE_FORKED, .pid = 2, .parent = 1});
	map(spaces, 80, 1200, 100);
	expect_place(spaces, 1, 1199, 70, 199);
	expect_place(spaces, 1, 1200, 80, 0);
	expect_place(spaces, 1, 1300, 70, 300);
	expect_place(spaces, 1, 2000, 0, 0);
	expect_place(spaces, 2, 1200, 70, 200);

	spaces_change(spaces, &(struct space_change){SPACE_FORKED, .pid = 2, .parent = 2});
	spaces_change(spaces, &(struct space_change){SPACE_LEFT, .pid = 2});
	assert_non_null(spaces_find(spaces, 2));
	spaces_change(spaces, &(struct space_change){SPACE_LEFT, .pid = 2});
	assert_null(spaces_find(spaces, 2));
	spaces_free(spaces);
	assert_int_equal(spaces->bytes, 0);
}

UNIT_TEST(files_that_were_never_sampled_take_no_room)
{
	AUTO_FREE struct spaces *spaces = calloc(1, sizeof *spaces);

	mapped_begin(&spaces->mapped, -1);
	for (uint64_t inode = 1; inode <= 2 * MAPPED_FILES_MAX; inode++)
		map(spaces, inode, 1000, 1000);
	expect_place(spaces, 1, 1001, 2 * MAPPED_FILES_MAX, 1);
	assert_false(spaces->mapped.overflowed || spaces->incomplete);
	spaces_free(spaces);
}

/* Of offsets spread over the file. */
static int count_names(const struct buffer *contents)
{
	AUTO_FREE struct mapped *mapped = calloc(1, sizeof *mapped);
	AUTO_CLOSE int fd = memfd_create("damaged", MFD_CLOEXEC);
	CLEANUP(stacks_free) struct stacks stacks = {0};
	CLEANUP(symbols_free) struct symbols *symbols = NULL;
	int named = 0;

	assert_int_equal(io_write_all(fd, contents->data, contents->size), 0);
	mapped->count = MAPPED_FIRST_FILE + 1;
	mapped->files[MAPPED_FIRST_FILE] = (struct mapped_file){
		.path = (char[]){"damaged"}, .inode = 1, .fd = fd, .copied = true};
	assert_int_equal(stacks_begin(&stacks, MIB), 0);
	for (uint32_t offset = 0; offset < contents->size; offset += 257)
		add_leaf(&stacks, "", offset);
	assert_int_equal(symbols_read(mapped, &stacks, &symbols), 0);
	for (const struct stack *stack = NULL; (stack = stacks_next(&stacks, stack));) {
		const struct function function = symbols_find(symbols, stack->places[0]);

		assert_in_range(strlen(function.name), 1, SYMBOL_BYTES_MAX - 1);
		named += function.named;
	}
	return named;
}

UNIT_TEST(a_damaged_file_harms_only_its_reader)
{
	AUTO_BUFFER struct buffer whole = {0};
	unsigned seed = 1;

	assert_int_equal(io_read_file(AT_FDCWD, "/proc/self/exe", 64 * MIB, &whole), 0);
	assert_true(count_names(&whole) > 20);
	for (int round = 0; round < 60; round++) {
		AUTO_BUFFER struct buffer damaged = {0};

		buffer_put(&damaged, whole.data,
			   round % 10 ? whole.size : rand_r(&seed) % whole.size + 1);
		/* The headers and the tables are near the ends. */
		for (int i = 0; i < 40; i++) {
			const size_t at =
				rand_r(&seed) % MIN(damaged.size, (size_t)64 << round % 12);

			damaged.data[round % 2 ? at : damaged.size - 1 - at] =
				(uint8_t)rand_r(&seed);
		}
		count_names(&damaged);
	}
}

/* glibc's qsort asks, and takes whatever is on its stack for the answer if the call fails. */
UNIT_TEST(the_confined_recorder_can_learn_the_size_of_the_memory)
{
	const long pages = sysconf(_SC_PHYS_PAGES);
	const pid_t child = fork();
	int status = -1;

	if (child == 0)
		_exit(rights_renounce(open("/proc", O_PATH)) < 0 ||
		      sysinfo(&(struct sysinfo){0}) < 0 || sysconf(_SC_PHYS_PAGES) != pages);
	waitpid(child, &status, 0);
	assert_int_equal(status, 0);
}

struct made_ring {
	struct perf_event_mmap_page page;
	struct __attribute__((packed)) made_record {
		struct perf_event_header header;
		uint32_t size;
		struct event_turn turn;
		uint32_t padding;
	} records[64];
};

static void expect_in_order(void *latest, const struct event *event, int cpu)
{
	assert_int_equal(event->at, ++*(int64_t *)latest);
	assert_int_equal(event->thread, cpu);
}

UNIT_TEST(the_rings_of_many_cpus_are_merged_by_time_up_to_an_instant)
{
	enum {
		CPUS = 384,
		EVENTS = 5000
	};
	AUTO_FREE struct made_ring *made = calloc(CPUS, sizeof *made);
	AUTO_FREE struct ring *rings = calloc(CPUS, sizeof *rings);
	int64_t latest = 0;
	const struct ring_reader reader = {.on_event = expect_in_order, .data = &latest};
	unsigned seed = 1;

	for (int cpu = 0; cpu < CPUS; cpu++) {
		made[cpu].page.data_offset = offsetof(struct made_ring, records);
		rings[cpu] = (struct ring){
			.cpu = cpu, .page = &made[cpu].page, .size = sizeof made->records};
	}
	for (int64_t at = 1; at <= EVENTS; at++) {
		const uint32_t cpu = rand_r(&seed) % (CPUS / 2) * 2;
		struct made_ring *ring = &made[cpu];

		ring->records[ring->page.data_head / sizeof(struct made_record)] =
			(struct made_record){
				.header = {PERF_RECORD_SAMPLE, 0, sizeof(struct made_record)},
				.turn.head = {at, cpu, EVENT_TURN, 0}};
		ring->page.data_head += sizeof(struct made_record);
	}
	assert_true(rings_merge(rings, CPUS, 3000, &reader));
	assert_int_equal(latest, 2999);
	assert_false(rings_merge(rings, CPUS, EVENTS + 1, &reader));
	assert_int_equal(latest, EVENTS);
	for (int cpu = 0; cpu < CPUS; cpu++)
		assert_int_equal(made[cpu].page.data_tail, made[cpu].page.data_head);
}

UNIT_TEST(a_label_is_cut_between_characters)
{
	AUTO_BUFFER struct buffer svg = {0};

	svg_label(&svg, (struct svg_label){.room = 4.5 * SVG_CHARACTER_WIDTH}, "é<é&é");
	svg_label(&svg, (struct svg_label){.room = 4.5 * SVG_CHARACTER_WIDTH}, "éééé");
	assert_contains((char *)svg.data, ">é&#60;é…</text>");
	assert_contains((char *)svg.data, ">éééé</text>");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_store_keeps_a_fair_share_of_every_phase),
		cmocka_unit_test(merging_keeps_the_sums_the_long_slices_and_the_end),
		cmocka_unit_test(threads_past_the_last_lane_are_counted_and_on_their_cpus),
		cmocka_unit_test(a_mapping_splits_an_older_one_in_its_own_process),
		cmocka_unit_test(files_that_were_never_sampled_take_no_room),
		cmocka_unit_test(a_damaged_file_harms_only_its_reader),
		cmocka_unit_test(the_confined_recorder_can_learn_the_size_of_the_memory),
		cmocka_unit_test(the_rings_of_many_cpus_are_merged_by_time_up_to_an_instant),
		cmocka_unit_test(a_label_is_cut_between_characters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
