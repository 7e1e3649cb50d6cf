#include "policy/rule.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "base/error.h"
#include "policy/calls.h"

#define ARGUMENTS 6
#define ERRNO_MAX 4095
/* libseccomp's time grows with the square of these. */
#define CALLS_MAX 4096
#define COMPARISONS_MAX 512

struct rule {
	uint32_t action;
	bool applies;
	struct scmp_arg_cmp comparisons[ARGUMENTS];
	unsigned count;
	/* As in runc, comparisons are alternatives once two of them name the same argument. */
	bool alternatives;
};

struct keyword {
	const char *name;
	uint32_t value;
};

static const struct keyword actions[] = {
	{"SCMP_ACT_ALLOW", SCMP_ACT_ALLOW},
	{"SCMP_ACT_ERRNO", SCMP_ACT_ERRNO(0)},
	{"SCMP_ACT_LOG", SCMP_ACT_LOG},
	{"SCMP_ACT_TRAP", SCMP_ACT_TRAP},
	{"SCMP_ACT_KILL", SCMP_ACT_KILL_PROCESS},
	{"SCMP_ACT_KILL_PROCESS", SCMP_ACT_KILL_PROCESS},
	{"SCMP_ACT_KILL_THREAD", SCMP_ACT_KILL_PROCESS},
	{0},
};

static const struct keyword operators[] = {
	{"SCMP_CMP_EQ", SCMP_CMP_EQ},
	{"SCMP_CMP_NE", SCMP_CMP_NE},
	{"SCMP_CMP_LT", SCMP_CMP_LT},
	{"SCMP_CMP_LE", SCMP_CMP_LE},
	{"SCMP_CMP_GT", SCMP_CMP_GT},
	{"SCMP_CMP_GE", SCMP_CMP_GE},
	{"SCMP_CMP_MASKED_EQ", SCMP_CMP_MASKED_EQ},
	{0},
};

static int read_keyword(struct item item, const struct keyword *keywords, uint32_t *ret)
{
	AUTO_BUFFER struct buffer choices = {0};
	const char *text = json_string_value(item.value);
	int r = item_require(item, JSON_STRING);

	if (r < 0)
		return r;
	for (const struct keyword *keyword = keywords; keyword->name; keyword++) {
		if (streq(keyword->name, text)) {
			*ret = keyword->value;
			return 0;
		}
		buffer_printf(&choices, " %s", keyword->name);
	}
	if (choices.failed)
		return error_no_memory();
	return item_error(item, "\"%s\" cannot be \"%.60s\"; use one of:%s", item.key, text,
			  (const char *)choices.data);
}

static int read_errno_name(struct item item, uint32_t *ret)
{
	const char *text = json_string_value(item.value);

	for (int code = 1; code <= ERRNO_MAX; code++) {
		const char *name = strerrorname_np(code);
		char digits[8];

		snprintf(digits, sizeof digits, "%d", code);
		if ((name && streq(name, text)) || streq(digits, text) ||
		    (code == ENOTSUP && streq(text, "ENOTSUP"))) {
			*ret = code;
			return 0;
		}
	}
	return item_error(item, "unknown errno \"%.60s\"; expected a name such as EPERM", text);
}

/* Podman's name wins over the number. The result is left alone if there is neither. */
static int read_errno(struct item name, struct item number, uint32_t *ret)
{
	json_int_t value = json_integer_value(number.value);
	int r;

	if ((r = item_expect(name, JSON_STRING)) < 0 || (r = item_expect(number, JSON_INTEGER)) < 0)
		return r;
	if (value < 0 || value >= ERRNO_MAX)
		return item_error(number, "\"%s\" must be from 0 to %d", number.key, ERRNO_MAX - 1);
	if (number.value)
		*ret = value;
	return json_string_length(name.value) > 0 ? read_errno_name(name, ret) : 0;
}

static int read_action(struct item action, struct item name, struct item number, uint32_t *ret)
{
	uint32_t code = EPERM;
	int r;

	if ((r = read_keyword(action, actions, ret)) < 0 ||
	    (r = read_errno(name, number, &code)) < 0)
		return r;
	if (*ret == SCMP_ACT_ERRNO(0))
		*ret = SCMP_ACT_ERRNO(code);
	return 0;
}

int rules_start(struct item root, struct rules *rules)
{
	int r = read_action(item_member(root, "defaultAction"), item_member(root, "defaultErrno"),
			    item_member(root, "defaultErrnoRet"), &rules->default_action);

	if (r < 0)
		return r;
	rules->context = seccomp_init(rules->default_action);
	return rules->context ? 0 : item_error(root, "libseccomp refuses the default action");
}

void rules_free(struct rules *rules)
{
	seccomp_release(pointer_take(&rules->context));
}

/* Gives whether the running kernel is at least this version. */
static int kernel_reaches(struct item version)
{
	const char *text = json_string_value(version.value);
	struct utsname host;
	int length = 0;

	sscanf(text, "%*[0-9].%*[0-9]%n", &length);
	if (length == 0 || text[length])
		return item_error(version, "\"minKernel\" must be a version such as \"5.8\"");
	if (uname(&host) < 0)
		return error_errno("cannot tell the kernel's version");
	return strverscmp(host.release, text) >= 0;
}

/* Counts which of the conditions in "includes" or "excludes" hold for a box, and which do not. */
static int count_conditions(struct item conditions, unsigned counts[2])
{
	struct item arches = item_member(conditions, "arches"),
		    caps = item_member(conditions, "caps");
	struct item kernel = item_member(conditions, "minKernel");
	bool native = false;
	int r;

	if ((r = item_expect_object(conditions, "arches caps minKernel")) < 0 ||
	    (r = item_expect_array(arches, JSON_STRING)) < 0 ||
	    (r = item_expect_array(caps, JSON_STRING)) < 0 ||
	    (r = item_expect(kernel, JSON_STRING)) < 0)
		return r;
	for (size_t i = 0; i < json_array_size(arches.value); i++)
		native |=
			streq(json_string_value(json_array_get(arches.value, i)), abi_docker_name);
	counts[native] += json_array_size(arches.value) > 0;
	/* A box has no capability. */
	counts[false] += json_array_size(caps.value) > 0;
	if (json_string_length(kernel.value) > 0 && (r = kernel_reaches(kernel)) >= 0)
		counts[r]++;
	return r;
}

static int read_conditions(struct item item, struct rule *rule)
{
	unsigned includes[2] = {0}, excludes[2] = {0};
	int r;

	if ((r = count_conditions(item_member(item, "includes"), includes)) < 0 ||
	    (r = count_conditions(item_member(item, "excludes"), excludes)) < 0)
		return r;
	rule->applies = includes[false] == 0 && excludes[true] == 0;
	return 0;
}

static int read_comparison(struct item item, struct scmp_arg_cmp *ret)
{
	struct item index = item_member(item, "index"), value = item_member(item, "value");
	struct item second = item_member(item, "valueTwo");
	uint32_t operator;
	int r;

	if ((r = item_expect_object(item, "index value valueTwo op comment")) < 0 ||
	    (r = item_require(index, JSON_INTEGER)) < 0 ||
	    (r = item_require(value, JSON_INTEGER)) < 0 ||
	    (r = item_expect(second, JSON_INTEGER)) < 0 ||
	    (r = read_keyword(item_member(item, "op"), operators, &operator)) < 0)
		return r;
	if ((uint64_t)json_integer_value(index.value) >= ARGUMENTS)
		return item_error(index, "\"index\" must be from 0 to %d", ARGUMENTS - 1);
	*ret = (struct scmp_arg_cmp){json_integer_value(index.value), operator,
				     json_integer_value(value.value),
				     json_integer_value(second.value)};
	return 0;
}

static int read_comparisons(struct item list, struct rule *rule)
{
	int r = item_expect(list, JSON_ARRAY);
	unsigned seen = 0;

	if (r < 0)
		return r;
	if (json_array_size(list.value) > ARGUMENTS)
		return item_error(list, "a rule takes at most %d comparisons; split it", ARGUMENTS);
	for (; rule->count < json_array_size(list.value); rule->count++) {
		struct scmp_arg_cmp *comparison = &rule->comparisons[rule->count];

		r = read_comparison(item_element(list, rule->count), comparison);
		if (r < 0)
			return r;
		rule->alternatives |= seen >> comparison->arg & 1;
		seen |= 1U << comparison->arg;
	}
	return 0;
}

/* The filter sees zeros in the half that the kernel ignores, so -1 must become 0xffffffff. */
static void fit_to_call(struct rule *rule, const char *call)
{
	for (unsigned i = 0; i < rule->count; i++) {
		struct scmp_arg_cmp *comparison = &rule->comparisons[i];

		if (!(call_narrow_arguments(call) >> comparison->arg & 1))
			continue;
		if ((int64_t)comparison->datum_a < 0)
			comparison->datum_a &= UINT32_MAX;
		if ((int64_t)comparison->datum_b < 0)
			comparison->datum_b &= UINT32_MAX;
	}
}

static int give_to_libseccomp(struct rules *rules, struct rule rule, struct item name, int number)
{
	unsigned step = rule.alternatives ? 1 : rule.count, at = 0;
	int r;

	rules->comparisons += rule.count;
	if (++rules->calls > CALLS_MAX || rules->comparisons > COMPARISONS_MAX)
		return item_error(name,
				  "a policy may name %d calls and make %d comparisons at most",
				  CALLS_MAX, COMPARISONS_MAX);
	fit_to_call(&rule, json_string_value(name.value));
	do {
		r = seccomp_rule_add_array(rules->context, rule.action, number, step,
					   rule.comparisons + at);
		at += step;
	} while (r >= 0 && at < rule.count);
	if (r == -EEXIST)
		return item_error(name,
				  "an earlier rule gives %s another action for the same arguments",
				  json_string_value(name.value));
	return r < 0 ? item_error(name, "libseccomp refuses this rule: %s", strerror(-r)) : 0;
}

static int add_call(struct rules *rules, const struct rule *rule, struct item name)
{
	const char *call = json_string_value(name.value);
	int number = seccomp_syscall_resolve_name(call);

	if (!rule->applies)
		return 0;
	if (!call_exists(call)) {
		if (rule->action != SCMP_ACT_ALLOW && rule->action != SCMP_ACT_LOG)
			return item_error(
				name,
				"unknown system call \"%.60s\" in a rule that denies; correct it or remove it",
				call);
		item_warn(name, "unknown system call \"%.60s\" is passed over", call);
	}
	if (number == __NR_SCMP_ERROR || rule->action == rules->default_action)
		return 0;
	return give_to_libseccomp(rules, *rule, name, number);
}

int rules_add(struct rules *rules, struct item item)
{
	struct item names = item_member(item, "names"), name = item_member(item, "name");
	struct rule rule = {0};
	int r;

	if ((r = item_expect_object(
		     item, "names name action errnoRet errno args includes excludes comment")) <
		    0 ||
	    (r = item_expect(name, JSON_STRING)) < 0 ||
	    (r = item_expect_array(names, JSON_STRING)) < 0 ||
	    (r = read_action(item_member(item, "action"), item_member(item, "errno"),
			     item_member(item, "errnoRet"), &rule.action)) < 0 ||
	    (r = read_conditions(item, &rule)) < 0 ||
	    (r = read_comparisons(item_member(item, "args"), &rule)) < 0)
		return r;
	if (json_string_length(name.value) > 0)
		r = add_call(rules, &rule, name);
	else
		r = item_require(names, JSON_ARRAY);
	for (size_t i = 0; r >= 0 && i < json_array_size(names.value); i++)
		r = add_call(rules, &rule, item_element(names, i));
	return r;
}
