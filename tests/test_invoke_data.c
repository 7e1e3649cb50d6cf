/* Bytes into and out of a worker, and code that is loaded into one. */
#include "support/functions.h"

#include <sys/mman.h>
#include <sys/resource.h>

/* A sanitizer's own start needs more. */
#ifdef __SANITIZE_ADDRESS__
#define STRICTEST "default"
#else
#define STRICTEST "strict"
#endif

static void fill(unsigned char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i += 1 + i / 4096)
		bytes[i] = (unsigned char)(i * 131 + size);
}

static void expect_echo(stint_invoker *invoker, size_t size)
{
	AUTO_FREE unsigned char *bytes = calloc(size + 1, 1);
	struct stint_result *result = result_new();

	fill(bytes, size);
	expect_success(stint_invoke(invoker, "echo", bytes, size, 0, result));
	expect_result(result, STINT_OK);
	assert_int_equal(result->data_size, size);
	expect_true(size == 0 ? !result->data : memcmp(result->data, bytes, size) == 0);
	stint_result_release(result);
}

TEST(bytes_arrive_whole_at_every_size)
{
	static const size_t sizes[] = {0, 1, 63, 4097, MIB, 20 * MIB, 3, 9 * MIB, 0};
	stint_invoker *invoker = invoker_open(NULL, NULL);

	for (size_t i = 0; i < LENGTH(sizes); i++)
		expect_echo(invoker, sizes[i]);
}

TEST(a_gibibyte_goes_each_way_and_its_memory_comes_back)
{
	skip_unless(keyed_number(file_text("/proc/meminfo"), "MemAvailable") > 6000000 &&
			    rounds(2) == 2,
		    "needs 6 GB and a fast machine");
	stint_invoker *invoker = invoker_open(NULL, NULL);

	expect_echo(invoker, GIB);
	expect_echo(invoker, 1);
	expect_between(keyed_number(file_text("/proc/self/status"), "RssShmem"), 0, 8192);
}

TEST(more_than_the_limit_is_refused)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);

	assert_int_equal(stint_invoke(invoker, "echo", "", GIB + 1, 0, result_new()), -E2BIG);
	expect_result(invoke(invoker, "size_output", GIB + 1, 0), STINT_FAILED);
}

TEST(an_output_holds_nothing_of_the_call_before)
{
	stint_invoker *invoker = invoker_open(NULL, NULL);

	invoke(invoker, "echo", -1, 0);
	assert_int_equal(number_of(invoke(invoker, "size_output", sizeof(int64_t), 0)), 0);
}

/* Adds a page at a time, and fails if the output is moved for more than a few of them. */
static int append_pages(stint_call *call, void *data)
{
	const char *output = NULL;
	int moves = 0;

	(void)data;
	for (size_t size = 4 * KIB; size <= 4 * MIB; size += 4 * KIB) {
		char *grown = stint_call_output(call, size);

		if (!grown)
			return -1;
		moves += grown != output;
		grown[size - 1] = 'x';
		output = grown;
	}
	return moves > 20 || output[4 * KIB - 1] != 'x';
}

TEST(an_output_that_grows_in_the_callers_process_is_seldom_copied)
{
	expect_result(invoke(invoker_open(NULL, OPTIONS(.kind = STINT_WORKER_NONE)), "append_pages",
			     0, 0),
		      STINT_OK);
}

TEST(a_low_limit_on_files_is_an_error_and_no_signal)
{
	stint_supervisor *supervisor = supervisor_open();
	struct rlimit before;
	stint_invoker *invoker;
	int r;

	getrlimit(RLIMIT_FSIZE, &before);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){GIB, before.rlim_max});
	r = stint_invoker_new(supervisor, NULL, &invoker);
	setrlimit(RLIMIT_FSIZE, &before);
	assert_int_equal(r, -EFBIG);
	expect_contains(stint_last_error(), "ulimit -f");
}

static void unlock_memory(void *unused)
{
	(void)unused;
	munlockall();
}

/* Under mlockall, only a privileged process has. */
static bool has_room(size_t size)
{
	void *room = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return room != MAP_FAILED && munmap(room, size) == 0;
}

TEST(a_caller_that_locks_its_memory_does_not_fill_the_mailbox)
{
	const int64_t before = keyed_number(file_text("/proc/self/status"), "RssShmem");
	stint_invoker *invoker;

	defer(unlock_memory, NULL);
	skip_unless(mlockall(MCL_FUTURE) == 0 && has_room(4 * GIB),
		    "the host refuses it outside a box too");
	invoker = invoker_open(NULL, OPTIONS(.no_spare = true));
	expect_echo(invoker, 16 * MIB);
	expect_echo(invoker, 1);
	expect_between(keyed_number(file_text("/proc/self/status"), "RssShmem") - before, 0, 4096);
}

/* The kernel would fill in every hole of each, to write it out. */
TEST(a_callers_core_dump_leaves_out_the_mailboxes)
{
	invoker_open(NULL, NULL);
	expect_equal(shell_ok("awk '/^Size/ { large = $2 > 2 ^ 21 } /^VmFlags.* sh / && large "
			      "{ print / dd/ }' /proc/%d/smaps",
			      getpid()),
		     "1\n1\n");
}

TEST(a_later_versions_field_is_refused_only_if_it_is_set)
{
	stint_invoker *invoker = invoker_open(NULL, OPTIONS(.kind = STINT_WORKER_NONE));
	struct {
		struct stint_invocation known;
		uint64_t unknown;
	} later = {.known = {.size = sizeof later, .name = "echo"}};

	expect_success(stint_invoke_with(invoker, &later.known, result_new()));
	later.unknown = 1;
	assert_int_equal(stint_invoke_with(invoker, &later.known, result_new()), -E2BIG);
}

static unsigned char *shared_new(stint_invoker *invoker, size_t size, bool writable)
{
	void *buffer;

	expect_success(stint_shared_new(invoker, size, writable, &buffer));
	return buffer;
}

static struct stint_result *echo_between(stint_invoker *invoker, const void *from, void *to,
					 size_t size)
{
	struct stint_result *result = result_new();

	expect_success(
		stint_invoke_with(invoker,
				  INVOCATION(.name = "echo", .input = from, .input_size = size,
					     .output = to, .output_capacity = size),
				  result));
	return result;
}

TEST(shared_buffers_serve_each_worker_and_can_be_replaced)
{
	stint_invoker *invoker = invoker_open(SPEC(.policy = STRICTEST), NULL);

	for (size_t round = 1; round <= 4; round++) {
		const size_t size = round * MIB;
		unsigned char *from = shared_new(invoker, size + 8, false),
			      *to = shared_new(invoker, size + 16, true);

		fill(from, size + 8);
		assert_ptr_equal(echo_between(invoker, from + 8, to + 16, size)->data, to + 16);
		assert_memory_equal(from + 8, to + 16, size);
		if (round == 2)
			invoke(invoker, "retire", 0, 0);
		stint_shared_free(invoker, from);
		stint_shared_free(invoker, to);
	}
}

TEST(a_buffer_is_the_same_memory_and_is_writable_only_on_request)
{
	stint_invoker *invoker = invoker_open(SPEC(.stderr_path = "/dev/null"), NULL);
	unsigned char *open = shared_new(invoker, 1, true), *sealed = shared_new(invoker, 1, false);
	struct stint_result *result = result_new();
	char private[8];

	expect_success(stint_invoke(invoker, "spoil_input", open, 1, 0, result_new()));
	assert_int_equal(*open, 'x');
	expect_success(stint_invoke(invoker, "spoil_input", sealed, 1, 0, result));
	assert_int_not_equal(result->verdict, STINT_OK);
	assert_int_equal(*sealed, 0);
	for (int i = 0; i < 3; i++)
		assert_int_equal(stint_invoke_with(invoker,
						   INVOCATION(.name = "echo",
							      .output = i == 0   ? sealed
									: i == 1 ? (void *)private
										 : open,
							      .output_capacity = i == 2 ? 2 : 1),
						   result_new()),
				 -EINVAL);
}

/* Each of its processes keeps changing the output. */
static int keep_writing(stint_call *call, void *data)
{
	volatile uint64_t *count = stint_call_output(call, sizeof *count);

	(void)data;
	if (fork() == 0)
		setsid();
	for (;;)
		++*count;
	return 0;
}

TEST(nothing_writes_to_a_shared_output_once_its_call_has_timed_out)
{
	stint_invoker *invoker = invoker_open(SPEC(.cores = STINT_CORES_ALL), NULL);
	volatile uint64_t *count = (uint64_t *)shared_new(invoker, sizeof *count, true);
	struct stint_result *result = result_new();

	for (int i = 0; i < rounds(20); i++) {
		expect_success(stint_invoke_with(
			invoker,
			INVOCATION(.name = "keep_writing", .timeout_ns = MS(5),
				   .output = (void *)count, .output_capacity = sizeof *count),
			result));
		*count = 0;
		expect_result(result, STINT_TIME);
		stint_result_release(result);
		sleep_ns(MS(1));
		assert_int_equal(*count, 0);
	}
}

static int compile(const char *source)
{
	file_write("kernel.c", format("#include <stint.h>\n#include <stdlib.h>\n%s\n", source));
	shell_ok("rm -f kernel.so; cc -shared -fPIC -I$BUILD/include -o kernel.so kernel.c");
	return keep_fd(open("kernel.so", O_RDONLY | O_CLOEXEC));
}

static int compile_giving(int number)
{
	return compile(format(
		"static long base; int kernel_init(stint_call *c, void *d) { base = %d; return 0; }\n"
		"int kernel(stint_call *c, void *d) { *(long *)stint_call_output(c, 8) = base; return 0; }\n"
		"int kernel_check(stint_call *c, void *d) { return base == 2; }",
		number));
}

TEST(objects_with_the_same_symbol_stay_apart_and_outlive_a_worker)
{
	static const enum stint_worker_kind kinds[] = {STINT_WORKER_STOCK, STINT_WORKER_SELF,
						       STINT_WORKER_NONE};

	need_program("/usr/bin/cc");
	const int objects[] = {compile_giving(0), compile_giving(1), compile_giving(2)};

	for (size_t k = 0; k < LENGTH(kinds); k++) {
		stint_invoker *invoker = invoker_open(NULL, OPTIONS(.kind = kinds[k]));

		for (int i = 0; i < 3; i++)
			expect_success(stint_invoker_load(invoker, format("variant %d", i),
							  objects[i], "kernel"));
		for (int life = 0; life < 2; life++) {
			assert_int_equal(number_of(invoke(invoker, "variant 1", 0, 0)), 1);
			assert_int_equal(number_of(invoke(invoker, "variant 0", 0, 0)), 0);
			expect_result(invoke(invoker, "variant 2", 0, 0), STINT_WRONG);
			stint_invoker_kill(invoker);
		}
		assert_int_equal(stint_invoker_load(invoker, "variant 0", objects[1], "kernel"),
				 -EEXIST);
	}
}

TEST(a_symbol_of_a_library_that_the_object_needs_is_not_the_objects)
{
	need_program("/usr/bin/cc");
	stint_invoker *invoker = invoker_open(NULL, NULL);
	const int object = compile(
		"int sem(stint_call *c, void *d) { *(long *)stint_call_output(c, 8) = atol(getenv(\"NONE\") ?: \"7\"); return 0; }");

	/* libc has sem_init and qsort. */
	expect_success(stint_invoker_load(invoker, "sem", object, NULL));
	assert_int_equal(number_of(invoke(invoker, "sem", 0, 0)), 7);
	assert_int_equal(stint_invoker_load(invoker, "qsort", object, NULL), -ENOENT);
}

TEST(an_unloaded_object_gives_back_its_name_and_its_memory)
{
	need_program("/usr/bin/cc");
	need_cgroup("memory");
	stint_invoker *invoker =
		invoker_open(SPEC(.memory_bytes = 96 * MIB), OPTIONS(.kind = STINT_WORKER_STOCK));
	const int object = compile(
		"static char room[16 << 20]; int kernel(stint_call *c, void *d) { for (int i = 0; i < 16 << 20; i += 4096) room[i]++; return room[0] != 1; }");

	for (int i = 0; i < 10; i++) {
		expect_success(stint_invoker_load(invoker, "kernel", object, NULL));
		expect_result(invoke(invoker, "kernel", 0, 0), STINT_OK);
		expect_success(stint_invoker_unload(invoker, "kernel"));
	}
	assert_int_equal(stint_invoker_unload(invoker, "kernel"), -ENOENT);
	assert_int_equal(stint_invoke(invoker, "kernel", NULL, 0, 0, result_new()), -ENOENT);
}

TEST(an_object_that_cannot_be_loaded_is_an_error_and_spoils_nothing)
{
	need_program("/usr/bin/cc");
	stint_invoker *invoker = invoker_open(SPEC(.time_ns = slow_ms(1000)), NULL);
	const int good = compile_giving(1);

	assert_int_equal(stint_invoker_load(invoker, "new",
					    keep_fd(open("kernel.c", O_RDONLY | O_CLOEXEC)),
					    "kernel"),
			 -ENOEXEC);
	assert_int_equal(stint_invoker_load(invoker, "new", good, "absent"), -ENOENT);
	expect_contains(stint_last_error(), "absent");
	assert_int_equal(stint_invoker_load(invoker, "echo", good, "kernel"), -EEXIST);
	assert_int_equal(stint_invoker_load(invoker, "new", -1, "kernel"), -EBADF);
	FOR_EACH_STRING (body, WORDS("abort();", "for (;;);"))
		assert_int_equal(
			stint_invoker_load(
				invoker, "new",
				compile(format("__attribute__((constructor)) void f(void) { %s }",
					       *body)),
				"f"),
			-ENOEXEC);
	expect_success(stint_invoker_load(invoker, "new", good, "kernel"));
	assert_int_equal(number_of(invoke(invoker, "new", 0, 0)), 1);
}

int main(int argc, char **argv)
{
	stint_register("append_pages", append_pages, NULL, NULL);
	stint_register("keep_writing", keep_writing, NULL, NULL);
	functions_register(argc, argv);
	return tests_main();
}
