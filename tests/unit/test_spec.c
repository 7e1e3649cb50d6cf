#include "model/service.h"
#include "model/spec.h"
#include "refusal.h"

#define check(...) spec_check(&(struct stint_spec)STINT_INIT(stint_spec, __VA_ARGS__))
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

UNIT_TEST(no_spec_means_the_defaults)
{
	struct stint_spec spec = {.time_ns = 1};

	assert_int_equal(spec_import(NULL, &spec), 0);
	assert_int_equal(spec.size, sizeof spec);
	assert_int_equal(spec.time_ns, 0);
}

UNIT_TEST(an_older_spec_gets_defaults_for_what_it_lacks)
{
	struct stint_spec spec, older = {.size = offsetof(struct stint_spec, cores),
					 .time_ns = STINT_SEC,
					 .net = true};

	assert_int_equal(spec_import(&older, &spec), 0);
	assert_int_equal(spec.time_ns, STINT_SEC);
	assert_false(spec.net);
}

UNIT_TEST(a_newer_spec_must_leave_its_new_fields_zero)
{
	struct {
		struct stint_spec known;
		uint64_t added;
	} newer = {.known.size = sizeof newer};
	struct stint_spec spec;

	assert_int_equal(spec_import(&newer.known, &spec), 0);
	newer.added = 1;
	assert_refused(spec_import(&newer.known, &spec), "too old");
}

UNIT_TEST(a_spec_without_its_size_is_refused)
{
	struct stint_spec spec;

	assert_refused(spec_import(&(struct stint_spec){.time_ns = STINT_SEC}, &spec),
		       "STINT_INIT");
	assert_refused(spec_import(&(struct stint_spec){.size = SIZE_MAX}, &spec), "STINT_INIT");
}

UNIT_TEST(values_that_cannot_be_meant_are_refused)
{
	assert_refused(check(.time_ns = 2), "--time: 2 ns is too little");
	assert_refused(check(.cpu_time_ns = UINT64_MAX / 3), "--cpu-time: ");
	assert_refused(check(.memory_bytes = 256), "the least is 1 MiB");
	assert_refused(check(.memory_bytes = UINT64_MAX), "limit of 1 PiB");
	assert_refused(check(.pids = UINT32_MAX), "--pids: ");
	assert_refused(check(.node = "first"), "--node: ");
	assert_refused(check(.ro = LIST("/a", "")), "--ro: ");
	assert_refused(check(.stdout_fd = -1), "stdout_fd");
}

UNIT_TEST(contradictions_are_refused)
{
	assert_refused(check(.cores = 1, .cpuset = "0"), "--cores and --cpuset");
	assert_refused(check(.smt = true, .cpuset = "0"), "--smt and --cpuset");
	assert_refused(check(.no_sandbox = true, .hide = LIST("/a")), "--hide");
	assert_refused(check(.no_sandbox = true, .policy = "strict"), "--policy");
	assert_refused(check(.no_sandbox = true, .net = true), "--net");
	assert_refused(check(.stdin_path = "in", .stdin_fd = 3), "stdin_path and stdin_fd");
	assert_int_equal(
		check(.no_sandbox = true, .show_cwd = true, .chdir = "/", .ro = LIST(NULL)), 0);
}

UNIT_TEST(the_option_overrides_the_supervisor_of_the_environment)
{
	const char *path;

	setenv("STINT_SUPERVISOR", "elsewhere", 1);
	assert_refused(service_choose(NULL, &path), "STINT_SUPERVISOR: \"elsewhere\"");
	assert_int_equal(service_choose("private", &path), 0);
	assert_null(path);
	setenv("STINT_SUPERVISOR", "system", 1);
	assert_int_equal(service_choose(NULL, &path), 0);
	assert_string_equal(path, SERVICE_SOCKET);
	unsetenv("STINT_SUPERVISOR");
}

static int unpack(const struct buffer *packed, size_t size, struct stint_spec *ret)
{
	struct reader from = {.at = packed->data, .left = size};

	spec_unpack(&from, ret);
	return reader_finish(&from);
}

UNIT_TEST(a_spec_travels_whole_but_for_its_streams)
{
	const struct stint_spec sent = STINT_INIT(
		stint_spec, .time_ns = 1ULL << 40, .pids = 5, .cores = STINT_CORES_ALL, .node = "0",
		.show_cwd = true, .env = LIST("A=1", "B"), .stdin_path = "in", .stdout_fd = 9);
	AUTO_BUFFER struct buffer packed = {0};
	struct stint_spec got;

	spec_pack(&sent, &packed);
	assert_int_equal(unpack(&packed, packed.size, &got), 0);
	assert_true(got.time_ns == sent.time_ns && got.pids == 5 && got.cores == STINT_CORES_ALL);
	assert_true(got.show_cwd && !got.net && !got.ro && !got.stdin_path && !got.stdout_fd);
	assert_string_equal(got.node, "0");
	assert_string_equal(got.env[1], "B");
	assert_null(got.env[2]);
	spec_unpacked_free(&got);

	for (size_t size = 0; size < packed.size; size++) {
		assert_int_equal(unpack(&packed, size, &got), -EBADMSG);
		spec_unpacked_free(&got);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_spec_means_the_defaults),
		cmocka_unit_test(an_older_spec_gets_defaults_for_what_it_lacks),
		cmocka_unit_test(a_newer_spec_must_leave_its_new_fields_zero),
		cmocka_unit_test(a_spec_without_its_size_is_refused),
		cmocka_unit_test(values_that_cannot_be_meant_are_refused),
		cmocka_unit_test(contradictions_are_refused),
		cmocka_unit_test(the_option_overrides_the_supervisor_of_the_environment),
		cmocka_unit_test(a_spec_travels_whole_but_for_its_streams),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
