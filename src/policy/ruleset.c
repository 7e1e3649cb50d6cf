#include "policy/ruleset.h"

#include <stdio.h>

#include "base/text.h"
#include "policy/calls.h"
#include "policy/guards.h"

/* libseccomp's time grows with the square of these. */
#define CALLS_MAX 4096
#define COMPARISONS_MAX 512

#define HINT_MAX 80

int ruleset_start(struct item root, struct ruleset *set)
{
	int r = rule_read_default(root, &set->default_action);

	if (r < 0)
		return r;
	set->plain = json_object();
	set->comparing = json_object();
	if (!set->plain || !set->comparing)
		return error_no_memory();
	set->context = seccomp_init(set->default_action);
	return set->context ? 0 : item_error(root, "libseccomp refuses the default action");
}

void ruleset_free(struct ruleset *set)
{
	seccomp_release(set->context);
	json_decref(set->plain);
	json_decref(set->comparing);
	*set = (struct ruleset){0};
}

/* A call that libseccomp cannot number gets ENOSYS, so that no rule about it can leave a hole. */
static bool call_exists(const char *name)
{
	static const char newer_than_libseccomp[] =
		"cachestat fchmodat2 map_shadow_stack futex_wake futex_wait futex_requeue "
		"statmount listmount lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal "
		"setxattrat getxattrat listxattrat removexattrat open_tree_attr file_getattr "
		"file_setattr uretprobe uprobe riscv_hwprobe";

	return seccomp_syscall_resolve_name(name) != __NR_SCMP_ERROR ||
	       call_listed(name, newer_than_libseccomp);
}

static const char *spelling_hint(const char *typed, char hint[HINT_MAX])
{
	struct text_guess guess = {.typed = typed};

	hint[0] = '\0';
	for (uint32_t number = 0; number < abis[0].named[0].count; number++) {
		AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(abis[0].token, number);

		if (name)
			text_guess_offer(&guess, name);
		if (name && guess.best == name) {
			snprintf(hint, HINT_MAX, ". Did you mean \"%s\"?", name);
			guess.best = hint;
		}
	}
	return hint;
}

static int check_name(const struct rule *rule, struct item name)
{
	bool allows = rule->action == SCMP_ACT_ALLOW || rule->action == SCMP_ACT_LOG;
	const char *call = json_string_value(name.value);
	char hint[HINT_MAX];

	if (call_exists(call)) {
		if (allows && guards_forbid(call))
			item_warn(name, "%s fails under any policy", call);
	} else if (!allows) {
		return item_error(name, "unknown system call \"%.60s\" in a rule that denies%s",
				  call, spelling_hint(call, hint));
	} else if (document_warns(name.document)) {
		item_warn(name, "unknown system call \"%.60s\" is passed over%s", call,
			  spelling_hint(call, hint));
	}
	return 0;
}

static bool has_other_action(json_t *actions, const char *call, uint32_t action)
{
	json_t *earlier = json_object_get(actions, call);

	return earlier && json_integer_value(earlier) != action;
}

/* libseccomp lets a rule without comparisons silence the call's other rules. */
static int check_overlap(struct ruleset *set, const struct rule *rule, struct item name)
{
	const char *call = json_string_value(name.value);

	if (has_other_action(set->plain, call, rule->action))
		item_warn(name, "no effect, since an earlier rule for %s has no \"args\"", call);
	else if (rule->count == 0 && has_other_action(set->comparing, call, rule->action))
		item_warn(name, "this rule has no \"args\", and so cancels the earlier ones for %s",
			  call);
	if (rule->action == set->default_action || json_object_get(set->plain, call))
		return 0;
	if (json_object_set_new(rule->count ? set->comparing : set->plain, call,
				json_integer(rule->action)) < 0)
		return error_no_memory();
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

static int give_to_libseccomp(struct ruleset *set, struct rule rule, struct item name)
{
	const char *call = json_string_value(name.value);
	int number = seccomp_syscall_resolve_name(call), r;
	unsigned step = rule.alternatives ? 1 : rule.count, at = 0;

	/* It refuses a rule that repeats the default. */
	if (number == __NR_SCMP_ERROR || rule.action == set->default_action)
		return 0;
	fit_to_call(&rule, call);
	do {
		r = seccomp_rule_add_array(set->context, rule.action, number, step,
					   rule.comparisons + at);
		at += step;
	} while (r >= 0 && at < rule.count);
	if (r == -EEXIST)
		return item_error(
			name, "an earlier rule gives %s another action for these arguments", call);
	return r < 0 ? item_error(name, "libseccomp refuses this rule: %s", strerror(-r)) : 0;
}

static int add_call(struct ruleset *set, const struct rule *rule, struct item name)
{
	int r;

	set->comparisons += rule->count;
	if (++set->calls > CALLS_MAX || set->comparisons > COMPARISONS_MAX)
		return item_error(name,
				  "a policy may name %d calls and make %d comparisons at most",
				  CALLS_MAX, COMPARISONS_MAX);
	if ((r = check_name(rule, name)) < 0 || (r = check_overlap(set, rule, name)) < 0)
		return r;
	return give_to_libseccomp(set, *rule, name);
}

static int add_rule(struct ruleset *set, struct item item)
{
	struct rule rule;
	int r = rule_read(item, &rule);

	if (r < 0 || !rule.applies)
		return r;
	if (rule.name.value)
		r = add_call(set, &rule, rule.name);
	for (size_t i = 0; r >= 0 && i < json_array_size(rule.names.value); i++)
		r = add_call(set, &rule, item_element(rule.names, i));
	return r;
}

int ruleset_add(struct ruleset *set, struct item rules)
{
	int r = item_expect(rules, JSON_ARRAY);

	for (size_t i = 0; r >= 0 && i < json_array_size(rules.value); i++)
		r = add_rule(set, item_element(rules, i));
	return r;
}
