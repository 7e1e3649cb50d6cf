#include "policy/rule.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "base/error.h"
#include "base/units.h"
#include "policy/calls.h"

/* The largest that libseccomp takes. */
#define ERRNO_MAX 4094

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
	uint64_t number;

	if (units_parse_count(text, ERRNO_MAX, &number) >= 0) {
		*ret = number;
		return 0;
	}
	/* libc knows only one of this errno's two names. */
	if (streq(text, "ENOTSUP"))
		text = "EOPNOTSUPP";
	for (int code = 1; code <= EHWPOISON; code++)
		if (streq(strerrorname_np(code) ?: "", text)) {
			*ret = code;
			return 0;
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
	if (value < 0 || value > ERRNO_MAX)
		return item_error(number, "\"%s\" must be from 0 to %d", number.key, ERRNO_MAX);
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

int rule_read_default(struct item root, uint32_t *ret_action)
{
	return read_action(item_member(root, "defaultAction"), item_member(root, "defaultErrno"),
			   item_member(root, "defaultErrnoRet"), ret_action);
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
	uint32_t operation;
	int r;

	if ((r = item_expect_object(item, "index value valueTwo op comment")) < 0 ||
	    (r = item_require(index, JSON_INTEGER)) < 0 ||
	    (r = item_require(value, JSON_INTEGER)) < 0 ||
	    (r = item_expect(second, JSON_INTEGER)) < 0 ||
	    (r = read_keyword(item_member(item, "op"), operators, &operation)) < 0)
		return r;
	if ((uint64_t)json_integer_value(index.value) >= RULE_ARGUMENTS)
		return item_error(index, "\"index\" must be from 0 to %d", RULE_ARGUMENTS - 1);
	*ret = (struct scmp_arg_cmp){json_integer_value(index.value), operation,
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
	if (json_array_size(list.value) > RULE_ARGUMENTS)
		return item_error(list, "a rule takes at most %d comparisons; split it",
				  RULE_ARGUMENTS);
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

int rule_read(struct item item, struct rule *ret)
{
	struct rule rule = {.name = item_member(item, "name"), .names = item_member(item, "names")};
	int r;

	if ((r = item_expect_object(
		     item, "names name action errnoRet errno args includes excludes comment")) <
		    0 ||
	    (r = item_expect(rule.name, JSON_STRING)) < 0 ||
	    (r = item_expect_array(rule.names, JSON_STRING)) < 0 ||
	    (r = read_action(item_member(item, "action"), item_member(item, "errno"),
			     item_member(item, "errnoRet"), &rule.action)) < 0 ||
	    (r = read_conditions(item, &rule)) < 0 ||
	    (r = read_comparisons(item_member(item, "args"), &rule)) < 0)
		return r;
	if (json_string_length(rule.name.value) == 0) {
		rule.name.value = NULL;
		r = item_require(rule.names, JSON_ARRAY);
	}
	if (r >= 0)
		*ret = rule;
	return r;
}

size_t rule_name_count(const struct rule *rule)
{
	return json_array_size(rule->names.value) + (rule->name.value != NULL);
}

struct item rule_name(const struct rule *rule, size_t index)
{
	return index < json_array_size(rule->names.value) ? item_element(rule->names, index)
							  : rule->name;
}
