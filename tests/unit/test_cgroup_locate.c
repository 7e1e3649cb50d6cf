/* Finding the caller's cgroup, in tables like those of other hosts. /proc stands for a mount. */
#include "cgroup_support.h"

/* The path, or NULL. */
static const char *locate(const char *membership, const char *mounts, const char *controller)
{
	static struct cgroups host;
	static struct place place;
	int r;

	buffer_printf(&host.membership, "%s", membership);
	buffer_printf(&host.mounts, "%s", mounts);
	r = locate_own(&host, controller, controller ? "/proc" : NULL, &place);
	buffer_free(&host.membership);
	buffer_free(&host.mounts);
	if (r < 0)
		return NULL;
	fd_close(&place.dir);
	return place.path;
}

#define V1(root) "40 36 0:36 " root " /proc rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"
#define V2(root) "41 36 0:37 " root " /proc rw - cgroup2 cgroup2 rw\n"

static void each_hierarchy_has_its_own_path(void **state)
{
	const char *membership = "3:cpuset:/fs\n2:cpu,cpuacct:/sys/kernel\n0::/sys\n";

	(void)state;
	assert_string_equal(locate(membership, V1("/"), "cpuacct"), "/proc/sys/kernel");
	assert_string_equal(locate(membership, V1("/"), "cpu"), "/proc/sys/kernel");
	assert_string_equal(locate(membership, V2("/"), NULL), "/proc/sys");
	assert_string_equal(locate("0::/\n", V2("/"), NULL), "/proc");
}

static void a_mount_may_show_a_part_of_the_hierarchy(void **state)
{
	(void)state;
	assert_string_equal(locate("2:cpu:/docker/a\n", V1("/docker/a"), "cpu"), "/proc");
	assert_string_equal(locate("0::/a b\\x2d/sys\n", V2("/a\\040b\\134x2d"), NULL),
			    "/proc/sys");
}

static void a_later_mount_hides_an_earlier_one(void **state)
{
	(void)state;
	assert_string_equal(locate("0::/sys\n", V2("/../..") V2("/"), NULL), "/proc/sys");
}

static void a_controllers_mount_is_found_by_its_options(void **state)
{
	static struct cgroups host;
	static struct place place;

	(void)state;
	buffer_printf(&host.membership, "3:cpuset:/\n2:cpu,cpuacct:/sys\n");
	buffer_printf(&host.mounts, "39 36 0:35 / /dev rw - cgroup cpu rw,cpuset\n" V1("/"));
	assert_int_equal(locate_own(&host, "cpu", NULL, &place), 0);
	assert_string_equal(place.path, "/proc/sys");
	fd_close(&place.dir);
	buffer_free(&host.membership);
	buffer_free(&host.mounts);
}

static void a_cgroup_outside_the_mount_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{"0::/\n", V2("/..")},
		{"0::/../sys\n", V2("/")},
		{"0::/asys\n", V2("/a")},
		{"0::/b/sys\n", V2("/a")},
	};

	(void)state;
	for (size_t i = 0; i < LENGTH(cases); i++) {
		assert_null(locate(cases[i][0], cases[i][1], NULL));
		assert_non_null(strstr(error_message(), "Mount it again"));
	}
}

static void a_host_without_the_mount_is_told_the_command(void **state)
{
	(void)state;
	assert_null(locate("0::/\n", V1("/"), NULL));
	assert_non_null(strstr(error_message(), "mount -t cgroup2"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_hierarchy_has_its_own_path),
		cmocka_unit_test(a_mount_may_show_a_part_of_the_hierarchy),
		cmocka_unit_test(a_later_mount_hides_an_earlier_one),
		cmocka_unit_test(a_controllers_mount_is_found_by_its_options),
		cmocka_unit_test(a_cgroup_outside_the_mount_is_refused),
		cmocka_unit_test(a_host_without_the_mount_is_told_the_command),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
