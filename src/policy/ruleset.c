#include "policy/ruleset.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/io.h"
#include "base/text.h"
#include "policy/calls.h"
#include "policy/guards.h"

/* These bound the time that compiling takes. */
#define CALLS_MAX 4096
#define COMPARISONS_MAX 512

/* libseccomp counts its instructions in 16 bits. */
#define PROGRAM_MAX (UINT16_MAX * sizeof(struct sock_filter))
#define HINT_MAX 80

void ruleset_free(struct ruleset *set)
{
	while (set->count > 0)
		buffer_free(&set->matchers[--set->count].program);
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

static int add_call(struct ruleset *set, scmp_filter_ctx context, struct rule rule,
		    struct item name)
{
	const char *call = json_string_value(name.value);
	int number = seccomp_syscall_resolve_name(call), r;

	set->comparisons += rule.count;
	if (++set->calls > CALLS_MAX || set->comparisons > COMPARISONS_MAX)
		return item_error(name,
				  "a policy may name %d calls and make %d comparisons at most",
				  CALLS_MAX, COMPARISONS_MAX);
	if (number == __NR_SCMP_ERROR)
		return 0;
	fit_to_call(&rule, call);
	r = seccomp_rule_add_array(context, SCMP_ACT_KILL, number, rule.count, rule.comparisons);
	return r < 0 ? item_error(name, "libseccomp refuses this rule: %s", strerror(-r)) : 0;
}

static int export_program(scmp_filter_ctx context, struct buffer *to)
{
	AUTO_CLOSE int fd = memfd_create("filter", MFD_CLOEXEC);
	int r = fd < 0 ? -errno : seccomp_export_bpf(context, fd);

	if (r >= 0 && lseek(fd, 0, SEEK_SET) < 0)
		r = -errno;
	if (r < 0)
		return error_set(-r, "cannot compile the rule: %s", strerror(-r));
	return io_read_all(fd, PROGRAM_MAX, to);
}

/* As between the kernel's filters, the harshest action wins, and then the earliest. */
static void insert(struct ruleset *set, struct matcher matcher)
{
	int32_t rank = matcher.action & SECCOMP_RET_ACTION_FULL;
	size_t at = set->count++;

	for (; at > 0 && (int32_t)(set->matchers[at - 1].action & SECCOMP_RET_ACTION_FULL) > rank;
	     at--)
		set->matchers[at] = set->matchers[at - 1];
	set->matchers[at] = matcher;
}

static void context_free(scmp_filter_ctx *context)
{
	seccomp_release(*context);
}

static int add_matcher(struct ruleset *set, const struct rule *rule, enum width widths,
		       struct item item)
{
	CLEANUP(context_free) scmp_filter_ctx context = seccomp_init(SCMP_ACT_ALLOW);
	struct matcher matcher = {.action = rule->action, .widths = widths};
	int r = context ? 0 : error_no_memory();

	if (set->count == MATCHERS_MAX)
		return item_error(item, "a policy may have %d rules at most", MATCHERS_MAX);
	for (size_t i = 1; r >= 0 && i < abi_count; i++)
		if ((set->abis >> i & 1) && seccomp_arch_add(context, abis[i].token) < 0)
			r = error_no_memory();
	for (size_t i = 0; r >= 0 && i < rule_name_count(rule); i++)
		r = add_call(set, context, *rule, rule_name(rule, i));
	if (r >= 0 && (r = export_program(context, &matcher.program)) < 0)
		item_locate_error(item);
	insert(set, matcher);
	return r;
}

/*
 * For a 32-bit ABI, libseccomp cuts a value to its lower half: "above 4 GiB" would become "above
 * 0". That suits only small negative numbers. Gives whether the comparison had to be rewritten.
 */
static bool fit_to_32_bits(struct scmp_arg_cmp *comparison)
{
	const enum scmp_compare op = comparison->op;
	const int64_t value =
		(int64_t)(op == SCMP_CMP_MASKED_EQ ? comparison->datum_a & comparison->datum_b
						   : comparison->datum_a);
	const bool holds = op == SCMP_CMP_NE || op == SCMP_CMP_LT || op == SCMP_CMP_LE;

	if (value >= INT32_MIN && value <= UINT32_MAX)
		return false;
	*comparison = (struct scmp_arg_cmp){comparison->arg, holds ? SCMP_CMP_LE : SCMP_CMP_GT,
					    UINT32_MAX, 0};
	return true;
}

static int add_for_each_width(struct ruleset *set, const struct rule *rule, struct item name)
{
	struct rule narrow = *rule;
	bool differs = false;

	for (unsigned i = 0; i < rule->count; i++)
		differs |= fit_to_32_bits(&narrow.comparisons[i]);
	if (!differs || set->abis == 1)
		return add_matcher(set, rule, WIDTH_ANY, name);
	return add_matcher(set, rule, WIDTH_64, name) ?: add_matcher(set, &narrow, WIDTH_32, name);
}

/* Even one rule's names can meet in libseccomp: when repeated, or behind i386's socketcall. */
static int add_comparing(struct ruleset *set, const struct rule *rule, struct item name)
{
	struct rule single = *rule;
	int r = 0;

	single.name = name;
	single.names.value = NULL;
	if (!rule->alternatives)
		return add_for_each_width(set, &single, name);
	single.count = 1;
	for (unsigned i = 0; r >= 0 && i < rule->count; i++) {
		single.comparisons[0] = rule->comparisons[i];
		r = add_for_each_width(set, &single, name);
	}
	return r;
}

static int add_rule(struct ruleset *set, struct item item)
{
	struct rule rule;
	int r = rule_read(item, &rule);

	if (r < 0 || !rule.applies)
		return r;
	for (size_t i = 0; r >= 0 && i < rule_name_count(&rule); i++) {
		r = check_name(&rule, rule_name(&rule, i));
		if (r >= 0 && rule.count > 0)
			r = add_comparing(set, &rule, rule_name(&rule, i));
	}
	return r >= 0 && rule.count == 0 ? add_matcher(set, &rule, WIDTH_ANY, item) : r;
}

int ruleset_add(struct ruleset *set, struct item rules)
{
	int r = item_expect(rules, JSON_ARRAY);

	for (size_t i = 0; r >= 0 && i < json_array_size(rules.value); i++)
		r = add_rule(set, item_element(rules, i));
	return r;
}
