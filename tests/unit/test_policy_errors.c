/* What a faulty policy is told, and where. */
#include "policy_support.h"

#define RULE(members) "{'defaultAction': 'SCMP_ACT_ALLOW', 'syscalls': [\n{" members "}]}"
#define KILL_READ(members) RULE("'names': ['read'], 'action': 'SCMP_ACT_KILL',\n" members)

static void expect_start(const char *policy, const char *text, const char *start)
{
	if (!after_prefix(text, start))
		fail_msg("%.200s\ngave \"%s\", not \"%s\"", policy, text, start);
}

static void expect_error(const char *policy, const char *start)
{
	AUTO_FREE char *text = json_of(policy);
	AUTO_BUFFER struct buffer filter = {0};

	assert_true(policy_compile("p", text, strlen(text), 0, &filter) < 0);
	expect_start(policy, error_message(), start);
}

static void expect_warnings(const char *policy, const char *wanted)
{
	AUTO_FREE char *text = json_of(policy);
	AUTO_BUFFER struct buffer warnings = {0};

	assert_int_equal(policy_warnings("p", text, strlen(text), &warnings), 0);
	assert_string_equal(warnings.size ? (const char *)warnings.data : "", wanted);
}

static void errors_give_line_and_column(void **state)
{
	static const char *const rows[][2] = {
		{"", "p:1:1: not valid JSON"},
		{"{\n'a': 1,}", "p:2:8: not valid JSON"},
		{"{'comment': 1,\n'comment': 2}", "p:2:9: not valid JSON: duplicate"},
		{"// no\n{}", "p:1:1: not valid JSON: '[' or '{' expected near '/'; put a comment"},
		{"\n []", "p:2:2: \"policy\" must be an object"},
		{"{}", "p:1:1: \"defaultAction\" is missing"},
		{"{'defaultAction': 'allow'}", "p:1:19: \"defaultAction\" cannot be \"allow\""},
		{"{'defaultAction': 'SCMP_ACT_NOTIFY'}", "p:1:19: \"defaultAction\" cannot be"},
		{"{'comment': 'é \\'[', 'syscall': []}", "p:1:33: unknown key \"syscall\""},
		{"{'comment': null,\n'syscall': null}", "p:2:12: unknown key \"syscall\""},
		{"{'listenerPath': '/s'}", "p:1:18: stint listens to the filter itself"},
		{"{'defaultAction': 'SCMP_ACT_LOG',\n'architectures': ['x86']}",
		 "p:2:19: unknown architecture"},
		{RULE("'action': 'SCMP_ACT_KILL'"), "p:2:1: \"names\" is missing"},
		{RULE("'names': 'read'"), "p:2:11: \"names\" must be a list"},
		{RULE("'names': ['read', true]"),
		 "p:2:20: each entry of \"names\" must be a string"},
		{KILL_READ("'arg': []"), "p:3:8: unknown key \"arg\""},
		{KILL_READ("'errnoRet': 5000"), "p:3:13: \"errnoRet\" must be from 0"},
		{KILL_READ("'errno': 'EPREM'"), "p:3:10: unknown errno"},
		{KILL_READ("'includes': {'minKernel': '5'}"),
		 "p:3:27: \"minKernel\" must be a version"},
		{KILL_READ("'args': [{'index': 6, 'value': 0, 'op': 'SCMP_CMP_EQ'}]"),
		 "p:3:20: \"index\" must be from 0 to 5"},
		{KILL_READ("'args': [{'index': 0, 'value': '0x1'}]"),
		 "p:3:32: \"value\" must be a whole number"},
		{KILL_READ("'args': [{'index': 0, 'value': 1}]"), "p:3:10: \"op\" is missing"},
	};

	(void)state;
	for (size_t i = 0; i < LENGTH(rows); i++)
		expect_error(rows[i][0], rows[i][1]);
}

static void an_unknown_name_is_an_error_only_where_it_denies(void **state)
{
	(void)state;
	expect_error(
		RULE("'names': ['read', 'ptarce'], 'action': 'SCMP_ACT_ERRNO'"),
		"p:2:20: unknown system call \"ptarce\" in a rule that denies. Did you mean \"ptrace\"?");
	expect_warnings(RULE("'names': ['qqqqqq'], 'action': 'SCMP_ACT_LOG'"),
			"p:2:12: warning: unknown system call \"qqqqqq\" is passed over\n");
	expect_warnings(RULE("'names': ['vm86', 'file_setattr'], 'action': 'SCMP_ACT_KILL'"), "");
}

static void messages_hold_no_control_characters(void **state)
{
	(void)state;
	expect_error("{'\\u001b[2J\\n': 1}", "p:1:17: unknown key \"\\x1b[2J\\x0a\"");
}

static void rules_without_effect_are_pointed_out(void **state)
{
	(void)state;
	expect_warnings(RULE("'names': ['bpf'], 'action': 'SCMP_ACT_ALLOW'"),
			"p:2:12: warning: bpf fails under any policy\n");
	expect_warnings("default", "");
	expect_warnings("strict", "");
	expect_warnings("gpu", "");
}

static void byte_order_mark_and_crlf_change_nothing(void **state)
{
	AUTO_COMPILED struct compiled clean = compile("{\n'defaultAction': 'SCMP_ACT_LOG'\n}\n", 0);
	AUTO_COMPILED struct compiled saved =
		compile("\xef\xbb\xbf{\r\n'defaultAction': 'SCMP_ACT_LOG'\r\n}\r\n", 0);

	(void)state;
	assert_int_equal(saved.bytes.size, clean.bytes.size);
	assert_memory_equal(saved.bytes.data, clean.bytes.data, clean.bytes.size);
	expect_error("\xef\xbb\xbf{\r\n'defaultAction': 1}", "p:2:18: ");
}

static void too_many_comparisons_are_refused(void **state)
{
	AUTO_BUFFER struct buffer text = {0};

	(void)state;
	buffer_printf(&text, "{'defaultAction': 'SCMP_ACT_ALLOW', 'syscalls': [");
	for (int i = 0; i <= 512; i++)
		buffer_printf(&text,
			      "%s\n{'name': 'read', 'action': 'SCMP_ACT_KILL', 'args': "
			      "[{'index': 0, 'value': %d, 'op': 'SCMP_CMP_EQ'}]}",
			      i ? "," : "", i);
	buffer_printf(&text, "]}");
	expect_error((const char *)text.data,
		     "p:514:10: a policy may name 4096 calls and make 512");
}

static void a_damaged_filter_is_refused(void **state)
{
	AUTO_COMPILED struct compiled compiled = compile("default", 0);
	struct sock_filter *code = (struct sock_filter *)compiled.filter.code;
	size_t length = compiled.filter.length;
	struct filter filter;

	(void)state;
	assert_int_equal(filter_parse(compiled.bytes.data, 0, &filter), -EBADMSG);
	assert_int_equal(filter_parse(compiled.bytes.data, length * sizeof *code, &filter),
			 -EBADMSG);
	code[0] = (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, length - 1);
	assert_int_equal(filter_parse(compiled.bytes.data, compiled.bytes.size, &filter), -EBADMSG);
	code[0] =
		(struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, sizeof(struct seccomp_data));
	assert_int_equal(filter_parse(compiled.bytes.data, compiled.bytes.size, &filter), -EBADMSG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(errors_give_line_and_column),
		cmocka_unit_test(an_unknown_name_is_an_error_only_where_it_denies),
		cmocka_unit_test(messages_hold_no_control_characters),
		cmocka_unit_test(rules_without_effect_are_pointed_out),
		cmocka_unit_test(byte_order_mark_and_crlf_change_nothing),
		cmocka_unit_test(too_many_comparisons_are_refused),
		cmocka_unit_test(a_damaged_filter_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
