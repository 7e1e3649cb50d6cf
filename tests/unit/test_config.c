/* stintd.conf(5). */
#include <nss.h>
#include <stdio.h>
#include <stint/spec.h>
#include <sys/resource.h>

#include "base/buffer.h"
#include "base/strv.h"
#include "daemon/config.h"
#include "refusal.h"

static void put_list(struct buffer *to, const char *const *list)
{
	buffer_printf(to, " %s", list ? "[" : "any");
	FOR_EACH_STRING (item, list)
		buffer_printf(to, "%s%s", item == list ? "" : " ", *item);
	buffer_printf(to, "%s", list ? "]" : "");
}

/* "CORES MEBIBYTES PIDS BOXES QUEUE SECONDS NET POLICIES DEVICES" */
static void expect_quota(struct quota quota, const char *wanted)
{
	AUTO_BUFFER struct buffer text = {0};

	buffer_printf(&text, "%d %ju %u %u %u %ju %s", (int)quota.cores,
		      (uintmax_t)(quota.memory_bytes / MIB), quota.pids, quota.boxes, quota.queue,
		      (uintmax_t)(quota.time_ns / STINT_SEC), quota.net ? "net" : "-");
	put_list(&text, quota.policies);
	put_list(&text, quota.devices);
	assert_string_equal((const char *)text.data, wanted);
}

static void expect_reading(const char *text, const char *wanted)
{
	struct config *config;

	if (config_parse("f", text, strlen(text), &config) < 0)
		fail_msg("%s\nwas refused: %s", text, error_message());
	expect_quota(config_quota(config, 7, (const gid_t[]){7}, 1), wanted);
	config_free(config);
}

UNIT_TEST(an_empty_file_gives_the_defaults)
{
	expect_reading("", "-1 0 4096 64 1024 3600 net any any");
	expect_reading("[stintd]\ncores = 1\n[user 8]\npids = 1\n[group 8]\npids = 1",
		       "-1 0 4096 64 1024 3600 net any any");
}

UNIT_TEST(the_stored_file_reads_as_it_did)
{
	char path[PATH_MAX], cpus[CPUS_TEXT_MAX];
	const gid_t groups[] = {62002, 62001};
	struct config *config;

	snprintf(path, sizeof path, "%s/tests/data/stintd-1.conf", getenv("STINT_TEST_SOURCE"));
	assert_int_equal(config_load(path, &config), 0);
	assert_string_equal(cpus_format(config_cpus(config), cpus), "2-5,8");
	expect_quota(config_quota(config, 5, groups, 0),
		     "2 4096 512 8 100 600 - [default strict] []");
	expect_quota(config_quota(config, 0, groups, 1), "4 4096 512 8 100 600 - [no-sandbox] []");
	expect_quota(config_quota(config, 5, groups + 1, 1),
		     "-1 4096 512 8 100 5400 - [default strict gpu files] [/dev/nvidia* /dev/kvm]");
	/* The later group wins, and the user over all, wherever its section stands. */
	expect_quota(config_quota(config, 61001, groups, 2),
		     "4 512 512 8 100 5400 net any [/dev/nvidia* /dev/kvm]");
	config_free(config);
}

UNIT_TEST(files_as_people_save_them_read_the_same)
{
	static const char *const texts[] = {
		"[user 7]\nmemory = 1G\nnet = no\npolicies = default, strict\n",
		"\xef\xbb\xbf[user 7]\r\nmemory = 1G\r\nnet = no\r\npolicies = default, strict\r\n",
		"  [ User  7 ] ; me\n\tMemory=1 GiB # plenty\n\t\tNET: Off\n  policies = default strict",
		"[user \"7\"]\nmemory = \"1g\"\nnet = 'FALSE'\npolicies = \"default\", \"strict\"\n",
		"# a\n\n[user:7]\n; b\nmemory = 1024M\nnet = 0\npolicies = default,\npolicies = strict\n",
		"[user 7]\nmemory = 2G\nnet = no\n[user 7]\nmemory = 1G\npolicies = \"default,strict\"",
	};
	AUTO_BUFFER struct buffer commented = {0};

	for (size_t i = 0; i < LENGTH(texts); i++)
		expect_reading(texts[i], "-1 1024 4096 64 1024 3600 - [default strict] any");
	buffer_printf(&commented, "[default]\n#%5000s\npids = 9 #%5000s", "net = no", "net = no");
	expect_reading((const char *)commented.data, "-1 0 9 64 1024 3600 net any any");
}

UNIT_TEST(a_fault_is_named_with_its_line_and_the_likely_spelling)
{
	static const char *const rows[][2] = {
		{"pids = 1", "f:1: \"pids\" is in no section"},
		{"\n\n[defaults]", "f:3: unknown section \"defaults\". Did you mean \"default\"?"},
		{"[alice]", "f:1: unknown section \"alice\". Use [stintd]"},
		{"[default 7]", "f:1: [default] takes no name"},
		{"[default] pids = 1", "f:1: a section's name stands alone"},
		{"[default", "f:1: a section's name stands alone"},
		{"[user]", "f:1: whose section is this?"},
		{"[user rooot]", "f:1: unknown user \"rooot\". Did you mean \"root\"?"},
		{"[group rooot]", "f:1: unknown group \"rooot\". Did you mean \"root\"?"},
		{"[user 4294967296]", "f:1: 4294967296 is too large"},
		{"[user -1]", "f:1: unknown user"},
		{"[default]\nmemroy = 1G", "f:2: unknown key \"memroy\". Did you mean \"memory\"?"},
		{"[default]\nmemory 1G\npids = 1", "f:2: expected KEY = VALUE"},
		{"[default]\npolicies = default,\n  strict", "f:3: expected KEY = VALUE"},
		{"[default]\nmemory = 256", "f:2: memory: 256 would be bytes. Did you mean 256M"},
		{"[default]\ntime = 1,5h",
		 "f:2: time: \"1,5h\" is not a duration. Did you mean 1.5h?"},
		{"[default]\npids = 0", "f:2: pids: \"0\" is zero"},
		{"[default]\nqueue = 99999999999",
		 "f:2: queue: 99999999999 is more than the limit"},
		{"[default]\nboxes = # none", "f:2: boxes: the value is empty"},
		{"[default]\nnet = nope", "f:2: net: \"nope\" is neither yes nor no"},
		{"[default]\npids = 1\npids = 2", "f:3: pids: given twice"},
		{"[default]\ncores = 2-3", "f:2: cores: here it is a number of cores"},
		{"[default]\npolicies = strcit",
		 "f:2: policies: unknown policy \"strcit\". Did you mean \"strict\"?"},
		{"[default]\npolicies = ,", "f:2: policies: the list is empty"},
		{"[default]\npolicies = any\npolicies = gpu", "f:3: policies: any and none cannot"},
		{"[default]\ndevices = /dev/kvm\ndevices = none",
		 "f:3: devices: any and none cannot"},
		{"[default]\ndevices = nvidia0", "f:2: devices: \"nvidia0\" is not a path"},
		{"[stintd]\nmemory = 1G", "f:2: [stintd] takes only cores"},
		{"[stintd]\ncores = 3-1", "f:2: cores: \"3-1\" is not a list"},
		{"# limits\r[default]\rnet = no\r", "f:1: lines end with CR alone"},
	};
	struct config *config;

	for (size_t i = 0; i < LENGTH(rows); i++)
		assert_refused(config_parse("f", rows[i][0], strlen(rows[i][0]), &config),
			       rows[i][1]);
}

UNIT_TEST(what_is_too_large_or_no_text_is_refused)
{
	AUTO_BUFFER struct buffer line = {0};
	AUTO_BUFFER struct buffer list = {0};
	struct config *config;

	buffer_printf(&line, "[default]\ndevices = /dev/a%5000s", "/dev/b");
	assert_refused(config_parse("f", (const char *)line.data, line.size, &config),
		       "f:2: the line is longer than the limit");
	buffer_printf(&list, "[default]\n");
	for (int i = 0; i < 300; i++)
		buffer_printf(&list, "devices = /dev/a\n");
	assert_refused(config_parse("f", (const char *)list.data, list.size, &config),
		       "f:258: devices: more than the limit of 256");
	assert_refused(config_parse("f", "\xff\xfe[\0d\0", 6, &config), "Save it as UTF-8");
	assert_refused(config_load("/dev/zero", &config), "larger than the limit");
	assert_refused(config_load("/nonexistent/stintd.conf", &config),
		       "/nonexistent/stintd.conf");
}

UNIT_TEST(a_look_up_that_fails_is_not_taken_for_an_unknown_name)
{
	static const char *const texts[] = {"[user daemon]", "[group daemon]"};
	struct config *config;
	struct rlimit files;

	/* The last source has the last word, whatever failed before it. */
	assert_int_equal(__nss_configure_lookup("passwd", "files"), 0);
	assert_int_equal(__nss_configure_lookup("group", "files"), 0);
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
	for (size_t i = 0; i < LENGTH(texts); i++) {
		int r;

		assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max}), 0);
		r = config_parse("f", texts[i], strlen(texts[i]), &config);
		assert_int_equal(setrlimit(RLIMIT_NOFILE, &files), 0);
		assert_refused(r, "Too many open files");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_file_gives_the_defaults),
		cmocka_unit_test(the_stored_file_reads_as_it_did),
		cmocka_unit_test(files_as_people_save_them_read_the_same),
		cmocka_unit_test(a_fault_is_named_with_its_line_and_the_likely_spelling),
		cmocka_unit_test(what_is_too_large_or_no_text_is_refused),
		cmocka_unit_test(a_look_up_that_fails_is_not_taken_for_an_unknown_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
