/* The tuning cache, from one process: keys, failures, joins, and the identity of code. */
#include <dlfcn.h>
#include <sched.h>
#include <sys/mount.h>

#include "cache_support.h"

TEST(a_value_outlives_the_handle_and_every_part_of_the_key_counts)
{
	const struct stint_cache_key *key = KEY(.key = "512", .name = "tiled", .code = "v1");
	stint_cache *cache = NULL;

	expect_success(cache_try_open(&cache));
	expect_equal(held_at(cache, key), "nothing");
	expect_result(put_text(cache, key, "fast"), 1);
	stint_cache_close(cache);

	cache = cache_open();
	expect_equal(held_at(cache, key), "fast");
	expect_between(entry_at(cache, key)->stored_s, time(NULL) - 600, time(NULL));
	expect_equal(held_at(cache, KEY(.key = "1024", .name = "tiled", .code = "v1")), "nothing");
	expect_equal(held_at(cache, KEY(.key = "512", .name = "naive", .code = "v1")), "nothing");
	expect_equal(held_at(cache, KEY(.key = "512", .name = "tiled", .code = "v2")), "nothing");
	expect_equal(held_at(cache, KEY(.key = "512t", .name = "iled", .code = "v1")), "nothing");
	expect_result(stint_cache_forget(cache, key), 1);
	expect_result(stint_cache_forget(cache, key), 0);
	expect_equal(held_at(cache, key), "nothing");
}

TEST(another_device_placement_limit_or_environment_gets_no_old_answer)
{
	const char *cpu = format("%d", last_cpu());
	const struct stint_spec *const others[] = {
		SPEC(.cpuset = cpu),
		SPEC(.smt = true),
		SPEC(.memory_bytes = 64 * MIB),
		SPEC(.stack_bytes = MIB),
		SPEC(.env = WORDS("OMP_NUM_THREADS=2")),
		SPEC(.policy = "strict"),
		SPEC(.device = WORDS("/dev/dri/renderD129")),
		SPEC(.no_sandbox = true),
	};
	stint_cache *cache = cache_open();

	put_text(cache, KEY(.name = "a"), "plain");
	for (size_t i = 0; i < LENGTH(others); i++) {
		expect_equal(held_at(cache, KEY(.name = "a", .spec = others[i])), "nothing");
		expect_result(put_text(cache, KEY(.name = "a", .spec = others[i]), "other"), 1);
	}
	expect_equal(held_at(cache, KEY(.name = "a", .device = "TPU")), "nothing");
	expect_equal(held_at(cache, KEY(.name = "a",
					.spec = SPEC(.time_ns = STINT_SEC, .stdout_path = "log"))),
		     "plain");
	expect_equal(
		held_at(cache, KEY(.name = "a", .spec = SPEC(.cpuset = format("%s-%s", cpu, cpu)))),
		"other");
}

TEST(a_passed_variable_and_a_policy_file_count_by_their_content)
{
	const struct stint_cache_key *key =
		KEY(.name = "a", .spec = SPEC(.env = WORDS("TILE"), .policy = "./p"));
	stint_cache *cache = cache_open();

	setenv("TILE", "secret-8", 1);
	file_write("p", "{\"defaultAction\": \"SCMP_ACT_KILL\"}");
	put_text(cache, key, "old");
	expect_lacks(shell_ok(CACHE_COMMAND("list --json")), "secret-8");
	setenv("TILE", "16", 1);
	expect_equal(held_at(cache, key), "nothing");
	setenv("TILE", "secret-8", 1);
	expect_equal(held_at(cache, key), "old");
	file_write("p", "{\"defaultAction\": \"SCMP_ACT_ALLOW\"}");
	expect_equal(held_at(cache, key), "nothing");
}

static const char *fingerprint_of(const struct stint_cache_key *key)
{
	char *text = NULL;

	expect_success(stint_cache_fingerprint(key, &text));
	return keep(text);
}

TEST(the_fingerprint_names_the_kernel_and_follows_the_callers_cores)
{
	const struct stint_cache_key *all = KEY(.spec = SPEC(.cores = STINT_CORES_ALL));
	int cpus[CPU_SETSIZE];
	const int count = stint_thread_get_cpus(cpus, LENGTH(cpus));
	const char *wide = fingerprint_of(all), *narrow;

	expect_contains(wide, shell_ok("uname -rvm"));
	expect_contains(wide, format("placement: cores=%d ", need_cores(2)));
	expect_success(stint_thread_set_cpus(cpus, 1));
	narrow = fingerprint_of(all);
	expect_success(stint_thread_set_cpus(cpus, (size_t)count));
	expect_contains(narrow, "placement: cores=1 ");
}

TEST(a_gpu_that_cannot_be_identified_must_be_described)
{
	const struct stint_spec *spec = SPEC(.gpu = "200");
	char *text = NULL;

	expect_refusal(stint_cache_fingerprint(KEY(.spec = spec), &text), ENODEV, "key's device");
	expect_contains(fingerprint_of(KEY(.spec = spec, .device = "X100")), "device: X100\n");
}

/* In a child, with the test's own "dev" and "driver" in place of the host's. */
static int write_gpu_fingerprint(void)
{
	char *text = NULL;

	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
	    mount("driver", "/proc/driver", NULL, MS_BIND, NULL) < 0 ||
	    mount("dev", "/dev", NULL, MS_BIND, NULL) < 0)
		return EXIT_FAILURE;
	stint_cache_fingerprint(KEY(.spec = SPEC(.gpu = "0")), &text);
	dprintf(creat("fingerprint", 0600), "%s", text ?: stint_last_error());
	return EXIT_SUCCESS;
}

TEST(a_gpu_goes_by_the_card_behind_its_node)
{
	int status = -1;
	pid_t child;

	shell_ok("mkdir -p dev driver/nvidia/gpus/a driver/nvidia/gpus/b; >dev/nvidia3");
	file_write("driver/nvidia/version", "NVRM version: Module  580.1\nGCC version:  16\n");
	file_write("driver/nvidia/gpus/a/information", "Model: \t\t Small\nDevice Minor: \t 0\n");
	file_write(
		"driver/nvidia/gpus/b/information",
		"Model: \t\t Large 80GB\nIRQ:   \t\t 41\nVideo BIOS: \t 96.00\nDevice Minor: \t 3\n");
	child = fork();
	if (child == 0)
		_exit(write_gpu_fingerprint());
	waitpid(child, &status, 0);
	skip_unless(!WIFEXITED(status) || WEXITSTATUS(status) == 0, "needs root");
	expect_contains(file_text("fingerprint"),
			"\ngpu: Large 80GB 96.00\ndriver: Module  580.1\n");
}

TEST(running_out_of_time_counts_only_up_to_that_limit)
{
	const struct stint_cache_entry *late = ENTRY(.verdict = STINT_TIME, .message = "too slow");
	const struct stint_cache_key *short_key = KEY(.name = "a", .timeout_ns = MS(10));
	const struct stint_cache_key *long_key = KEY(.name = "a", .spec = SPEC(.time_ns = MS(50)));
	stint_cache *cache = cache_open();

	expect_result(stint_cache_put(cache, short_key, late), 1);
	expect_equal(held_at(cache, short_key), "time");
	expect_equal(entry_at(cache, short_key)->message, "too slow");
	expect_equal(held_at(cache, KEY(.name = "a", .timeout_ns = MS(5))), "time");
	expect_equal(held_at(cache, long_key), "nothing");
	expect_equal(held_at(cache, KEY(.name = "a")), "nothing");

	expect_result(stint_cache_put(cache, long_key, late), 1);
	expect_result(stint_cache_put(cache, short_key, late), 0);
	expect_result(entry_at(cache, short_key)->limit, MS(50));

	expect_result(put_text(cache, KEY(.name = "a"), "70 ms"), 1);
	expect_result(stint_cache_put(cache, long_key, late), 0);
	expect_equal(held_at(cache, short_key), "70 ms");
}

TEST(other_failures_keep_their_limit_and_displace_a_success)
{
	const struct stint_cache_key *key =
		KEY(.name = "a", .spec = SPEC(.memory_bytes = 64 * MIB, .cpu_time_ns = MS(20)));
	stint_cache *cache = cache_open();

	stint_cache_put(cache, key, ENTRY(.verdict = STINT_CPU_TIME));
	expect_result(entry_at(cache, key)->limit, MS(20));
	stint_cache_put(cache, key, ENTRY(.verdict = STINT_MEMORY));
	expect_result(entry_at(cache, key)->limit, 64 * MIB);
	expect_equal(held_at(cache, KEY(.name = "a", .spec = SPEC(.memory_bytes = 64 * MIB))),
		     "memory");
	expect_equal(held_at(cache, KEY(.name = "a", .spec = SPEC(.memory_bytes = GIB))),
		     "nothing");

	expect_result(put_text(cache, key, "fine"), 1);
	expect_result(stint_cache_put(cache, key, ENTRY(.verdict = STINT_WRONG)), 1);
	expect_result(stint_cache_put(cache, key, ENTRY(.verdict = STINT_WRONG)), 0);
	expect_result(stint_cache_put(cache, key, ENTRY(.verdict = STINT_CPU_TIME)), 0);
	expect_equal(held_at(cache, key), "wrong");
}

static int keep_shortest(struct stint_value *kept, const void *offered, size_t size, void *data)
{
	(void)data;
	return size < kept->size ? stint_value_set(kept, offered, size) : 0;
}

static int scribble(struct stint_value *kept, const void *offered, size_t size, void *result)
{
	memcpy(kept->data, offered, MIN(size, kept->size));
	return *(int *)result;
}

static int reenter(struct stint_value *kept, const void *offered, size_t size, void *cache)
{
	(void)kept, (void)offered, (void)size;
	return stint_cache_forget(cache, KEY(.name = "a"));
}

TEST(a_second_value_is_joined_by_the_callers_rule)
{
	const struct stint_cache_key *plain = KEY(.name = "a"),
				     *shortest = KEY(.name = "a", .join = keep_shortest);
	stint_cache *cache = cache_open();

	expect_result(put_text(cache, plain, "one"), 1);
	expect_result(put_text(cache, plain, "one"), 0);
	expect_result(put_text(cache, plain, "three"), 1);
	expect_result(put_text(cache, shortest, "eleven"), 0);
	expect_result(put_text(cache, shortest, "six"), 1);

	expect_result(
		put_text(cache, KEY(.name = "a", .join = scribble, .join_data = &(int){0}), "X"),
		0);
	expect_refusal(put_text(cache,
				KEY(.name = "a", .join = scribble, .join_data = &(int){-EDOM}),
				"X"),
		       EDOM, "join rule");
	expect_result(put_text(cache, KEY(.name = "a", .join = reenter, .join_data = cache), "X"),
		      -EDEADLK);
	expect_equal(held_at(cache, plain), "six");
	expect_result(
		put_text(cache, KEY(.name = "a", .join = scribble, .join_data = &(int){1}), "f"),
		1);
	expect_equal(held_at(cache, plain), "fix");
}

TEST(values_of_any_size_come_back_and_large_ones_are_compressed)
{
	static const size_t sizes[] = {0, 1, KIB - 1, KIB, 100000, 8 * MIB};
	uint8_t *bytes = keep(malloc(8 * MIB));
	stint_cache *cache = cache_open();
	unsigned seed = 1;

	for (int noisy = 0; noisy < 2; noisy++)
		for (size_t i = 0; i < LENGTH(sizes) - (size_t)noisy; i++) {
			const struct stint_cache_key *key = KEY(.name = format("%d %zu", noisy, i));
			const struct stint_cache_entry *entry;

			for (size_t at = 0; at < sizes[i]; at++)
				bytes[at] = (uint8_t)(noisy ? (size_t)rand_r(&seed) : at % 7);
			expect_result(stint_cache_put(cache, key,
						      ENTRY(.verdict = STINT_OK, .data = bytes,
							    .data_size = sizes[i])),
				      1);
			entry = entry_at(cache, key);
			expect_result(entry->data_size, sizes[i]);
			expect_true(memcmp(entry->data, bytes, sizes[i]) == 0);
		}
	expect_between(atoll(shell_ok("cat cache/* | wc -c")), 100000, 2 * MIB);
}

TEST(a_directory_too_deep_for_sqlite_is_refused_by_its_length)
{
	struct stint_cache_options options =
		STINT_INIT(stint_cache_options, .directory = format("%0250d/%0250d", 0, 0));
	stint_cache *cache;

	expect_refusal(stint_cache_open(&options, &cache), ENAMETOOLONG, "too long");
}

TEST(bad_input_is_refused_and_stores_nothing)
{
	char *huge =
		memset(keep(calloc(1, STINT_CACHE_TEXT_MAX + 2)), 'x', STINT_CACHE_TEXT_MAX + 1);
	const struct stint_cache_key *key = KEY(.name = "a");
	stint_cache *cache = cache_open();

	expect_refusal(put_text(NULL, key, ""), EINVAL, "NULL");
	expect_refusal(put_text(cache, &(struct stint_cache_key){.name = "a"}, ""), EINVAL,
		       "STINT_INIT");
	expect_refusal(stint_cache_get(cache, key, &(struct stint_cache_entry){0}), EINVAL,
		       "STINT_INIT");
	expect_refusal(put_text(cache, KEY(.key = "k"), ""), EINVAL, "name");
	expect_refusal(put_text(cache, KEY(.key = huge, .name = "a"), ""), E2BIG, "65536");
	expect_refusal(put_text(cache, KEY(.name = "a", .spec = SPEC(.cpuset = "x")), ""), EINVAL,
		       "cpuset");
	expect_refusal(stint_cache_put(cache, key, ENTRY()), EINVAL, "STINT_OK");
	expect_refusal(stint_cache_put(cache, key, ENTRY(.verdict = STINT_CANCELLED)), EINVAL,
		       "cancelled");
	expect_refusal(stint_cache_put(cache, key, ENTRY(.verdict = STINT_TIME)), EINVAL,
		       "no such limit");
	expect_refusal(stint_cache_put(cache, key, ENTRY(.verdict = STINT_OK, .data_size = 1)),
		       EINVAL, "NULL");
	expect_refusal(stint_cache_put(cache, key,
				       ENTRY(.verdict = STINT_OK, .data = "", .data_size = GIB)),
		       EFBIG, "256 MiB");
	expect_equal(shell_ok(CACHE_COMMAND("list")), "");
	expect_result(put_text(cache, KEY(.key = huge + 1, .name = "a"), ""), 1);
}

TEST(code_in_a_file_goes_by_its_bytes)
{
	char by_path[STINT_CODE_SIZE], by_fd[STINT_CODE_SIZE];
	int fd;

	shell_ok("seq 100000 >kernel; mkfifo fifo");
	fd = keep_fd(open("kernel", O_RDONLY));
	lseek(fd, 5, SEEK_SET);
	expect_success(stint_code_of_file("kernel", by_path));
	expect_success(stint_code_of_fd(fd, by_fd));
	expect_equal(format("%s  kernel\n", by_path), shell_ok("sha256sum kernel"));
	expect_equal(by_fd, by_path);
	expect_result(lseek(fd, 0, SEEK_CUR), 5);
	expect_refusal(stint_code_of_file("missing", by_path), ENOENT, "missing");
	expect_refusal(stint_code_of_file("fifo", by_path), EINVAL, "regular file");
	expect_result(stint_code_of_fd(-1, by_fd), -EBADF);
}

static void build_kernel(const char *build_id, int tile)
{
	file_write(
		"kernel.c",
		format("int tile = %d; int f(void) { return tile; } int g(void) { return -tile; }",
		       tile));
	shell_ok("rm -f kernel.so; gcc -shared -fPIC -Wl,--build-id=%s -o kernel.so kernel.c",
		 build_id);
}

static const char *code_of(void *object, const char *symbol)
{
	char code[STINT_CODE_SIZE];

	expect_success(stint_code_of_function((stint_function *)dlsym(object, symbol), code));
	return format("%s", code);
}

TEST(a_function_goes_by_the_object_that_is_loaded)
{
	FOR_EACH_STRING (build_id, WORDS("sha1", "none")) {
		const char *first, *second;
		void *object;

		build_kernel(*build_id, 8);
		object = dlopen("./kernel.so", RTLD_NOW);
		first = code_of(object, "f");
		expect_lacks(code_of(object, "g"), first);
		dlclose(object);

		build_kernel(*build_id, 8);
		object = dlopen("./kernel.so", RTLD_NOW);
		expect_equal(code_of(object, "f"), first);
		dlclose(object);

		build_kernel(*build_id, 16);
		object = dlopen("./kernel.so", RTLD_NOW);
		second = code_of(object, "f");
		expect_lacks(second, first);
		build_kernel(*build_id, 8);
		if (streq(*build_id, "sha1"))
			expect_equal(code_of(object, "f"), second);
		dlclose(object);
	}
}

TEST(generated_code_has_no_identity)
{
	char code[STINT_CODE_SIZE];

	expect_refusal(stint_code_of_function((stint_function *)keep(malloc(16)), code), ENOENT,
		       "no loaded object");
}

int main(void)
{
	return tests_main();
}
