/* Filters in the real kernel, and random policies against libseccomp and their meaning. */
#include <poll.h>
#include <pthread.h>
#include <seccomp.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "policy_support.h"

#define SECRET UINT64_C(0x0123456789abcdef)
#define CALLS_MAX 64

/* A thread that installs a filter and makes calls, while the main thread listens as init does. */
struct trial {
	const struct filter *filter;
	/* To load instead of the filter. */
	scmp_filter_ctx theirs;
	/* Has a listener already, as in some containers. */
	bool nested;
	struct seccomp_data calls[CALLS_MAX];
	size_t count;

	int errors[CALLS_MAX];
	size_t notifications;
	int listener;
	atomic_bool installed, finished;
};

static int install_listener(void)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, ALLOWED);

	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
		       &(struct sock_fprog){1, &allow});
}

static void *make_calls(void *data)
{
	struct trial *trial = data;
	int r = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	AUTO_CLOSE int outer = trial->nested ? install_listener() : -1;

	if (r < 0 || trial->nested != (outer >= 0) ||
	    (trial->theirs ? seccomp_load(trial->theirs)
			   : filter_install(trial->filter, SECRET, &trial->listener)) < 0)
		abort();
	trial->installed = true;
	for (size_t i = 0; i < trial->count; i++) {
		const __u64 *a = trial->calls[i].args;

		trial->errors[i] =
			syscall(trial->calls[i].nr, a[0], a[1], a[2], a[3], a[4], a[5]) < 0 ? errno
											    : 0;
	}
	trial->finished = true;
	return NULL;
}

static void answer(struct trial *trial)
{
	struct seccomp_notif call = {0};
	struct seccomp_notif_resp response = {0};
	uint32_t verdict;

	if (ioctl(trial->listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
		return;
	verdict = filter_decide(trial->filter, &call.data);
	trial->notifications++;
	response.id = call.id;
	if (verdict == SECCOMP_RET_LOG)
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else
		response.error =
			verdict == KILLED ? -EOWNERDEAD : -(int)(verdict & SECCOMP_RET_DATA);
	assert_int_equal(ioctl(trial->listener, SECCOMP_IOCTL_NOTIF_SEND, &response), 0);
}

static void run_trial(struct trial *trial)
{
	pthread_t thread;

	trial->listener = -1;
	assert_int_equal(pthread_create(&thread, NULL, make_calls, trial), 0);
	while (!trial->finished) {
		struct pollfd waiting = {trial->installed ? trial->listener : -1, POLLIN, 0};

		if (poll(&waiting, 1, 1) > 0 && (waiting.revents & POLLIN))
			answer(trial);
	}
	pthread_join(thread, NULL);
	if (trial->listener >= 0)
		close(trial->listener);
}

static void expect_errors(struct trial *trial, const int *errors, size_t notifications)
{
	run_trial(trial);
	for (size_t i = 0; i < trial->count; i++)
		assert_int_equal(trial->errors[i], errors[i]);
	assert_int_equal(trial->notifications, notifications);
}

#define BAD_FD 1000000

static void denials_reach_the_listener_and_enosys_does_not(void **state)
{
	AUTO_COMPILED struct compiled compiled = compile("default", 0);
	struct trial trial = {&compiled.filter, .count = 6,
			      .calls = {{.nr = SYS_getppid},
					{.nr = SYS_syncfs, .args = {BAD_FD}},
					{.nr = SYS_ioctl, .args = {BAD_FD, HIGH | TIOCSTI}},
					{.nr = SYS_ioctl, .args = {BAD_FD, TCGETS}},
					{.nr = SYS_clone3},
					{.nr = 9999}}};

	(void)state;
	expect_errors(&trial, (const int[]){0, EPERM, EPERM, EBADF, ENOSYS, ENOSYS}, 2);
}

static void without_a_listener_the_kernel_denies(void **state)
{
	AUTO_COMPILED struct compiled compiled = compile("default", 0);
	struct trial trial = {&compiled.filter, .nested = true, .count = 2,
			      .calls = {{.nr = SYS_getppid}, {.nr = SYS_syncfs, .args = {BAD_FD}}}};

	(void)state;
	expect_errors(&trial, (const int[]){0, EPERM}, 0);
	assert_int_equal(trial.listener, -1);
}

static void only_the_whole_secret_passes_and_only_for_launch_calls(void **state)
{
	AUTO_COMPILED struct compiled compiled = compile(
		ALLOW_BUT("{'names': ['recvmsg', 'syncfs'], 'action': 'SCMP_ACT_KILL'}"), 0);
	struct trial trial = {&compiled.filter, .count = 5,
			      .calls = {{.nr = SYS_recvmsg, .args = {BAD_FD, [5] = SECRET}},
					{.nr = SYS_recvmsg, .args = {BAD_FD, [5] = SECRET ^ 1}},
					{.nr = SYS_recvmsg, .args = {BAD_FD, [5] = SECRET ^ HIGH}},
					{.nr = SYS_recvmsg, .args = {BAD_FD, [5] = 0}},
					{.nr = SYS_syncfs, .args = {BAD_FD, [5] = SECRET}}}};

	(void)state;
	expect_errors(&trial, (const int[]){EBADF, EOWNERDEAD, EOWNERDEAD, EOWNERDEAD, EOWNERDEAD},
		      4);
}

static unsigned short seed[3] = {2, 7, 1};

static unsigned below(size_t limit)
{
	return nrand48(seed) % limit;
}

/* Near the borders of both halves, and few enough that rules and calls meet. */
static uint64_t random_value(void)
{
	static const uint64_t halves[] = {0, 0, 1, 2, 3, 0x80000000, UINT32_MAX};

	return halves[below(LENGTH(halves))] << 32 | halves[below(LENGTH(halves))];
}

struct sample {
	int number;
	uint32_t error;
	unsigned count;
	struct scmp_arg_cmp comparisons[3];
};

static struct sample random_rule(int number, unsigned count)
{
	struct sample rule = {.number = number, .error = 100 + below(3), .count = count};
	unsigned first = below(6);

	for (unsigned i = 0; i < count; i++) {
		struct scmp_arg_cmp *comparison = &rule.comparisons[i];

		comparison->arg = (first + i) % 6;
		comparison->op = SCMP_CMP_NE + below(7);
		comparison->datum_a = random_value();
		comparison->datum_b = random_value() & comparison->datum_a;
	}
	return rule;
}

static struct compiled compile_samples(const struct sample *rules, size_t count)
{
	static const char *const names[] = {"NE", "LT", "LE", "EQ", "GE", "GT", "MASKED_EQ"};
	AUTO_BUFFER struct buffer text = {0};

	buffer_printf(&text, "{'defaultAction': 'SCMP_ACT_ALLOW', 'syscalls': [");
	for (const struct sample *rule = rules; rule < rules + count; rule++) {
		AUTO_FREE char *call =
			seccomp_syscall_resolve_num_arch(abis[0].token, rule->number);

		buffer_printf(
			&text,
			"%s{'name': '%s', 'action': 'SCMP_ACT_ERRNO', 'errnoRet': %u, 'args': [",
			rule > rules ? "," : "", call, rule->error);
		for (const struct scmp_arg_cmp *c = rule->comparisons;
		     c < rule->comparisons + rule->count; c++)
			buffer_printf(
				&text,
				"%s{'index': %u, 'op': 'SCMP_CMP_%s', 'value': %lld, 'valueTwo': %lld}",
				c > rule->comparisons ? "," : "", c->arg,
				names[c->op - SCMP_CMP_NE], (long long)c->datum_a,
				(long long)c->datum_b);
		buffer_printf(&text, "]}");
	}
	buffer_printf(&text, "]}");
	return compile((const char *)text.data, 0);
}

static struct seccomp_data random_call(int number)
{
	struct seccomp_data call = {.nr = number, .arch = abis[0].arch};

	for (size_t i = 0; i < LENGTH(call.args); i++)
		call.args[i] = random_value();
	return call;
}

/* They ignore their arguments, have no guard, and are safe to deny to a thread. */
static const int harmless[] = {SYS_getppid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid};

/* One rule a call, since libseccomp errs on some that overlap. */
static void installed_filters_agree_with_libseccomps(void **state)
{
	(void)state;
	for (int round = 0; round < 60; round++) {
		struct trial ours = {.count = CALLS_MAX};
		struct trial theirs = {.theirs = seccomp_init(SCMP_ACT_ALLOW), .count = CALLS_MAX};
		struct sample rules[LENGTH(harmless)];

		for (size_t i = 0; i < LENGTH(rules); i++) {
			rules[i] = random_rule(harmless[i], below(4));
			assert_int_equal(seccomp_rule_add_array(
						 theirs.theirs, FAILS(rules[i].error), harmless[i],
						 rules[i].count, rules[i].comparisons),
					 0);
		}
		for (size_t i = 0; i < CALLS_MAX; i++)
			ours.calls[i] = theirs.calls[i] =
				random_call(harmless[i % LENGTH(harmless)]);

		AUTO_COMPILED struct compiled compiled = compile_samples(rules, LENGTH(rules));

		ours.filter = &compiled.filter;
		run_trial(&ours);
		run_trial(&theirs);
		seccomp_release(theirs.theirs);
		assert_memory_equal(ours.errors, theirs.errors, sizeof ours.errors);
	}
}

static bool matches(const struct sample *rule, const struct seccomp_data *call)
{
	bool all = rule->number == call->nr;

	for (unsigned i = 0; all && i < rule->count; i++) {
		const struct scmp_arg_cmp *c = &rule->comparisons[i];
		uint64_t x = call->args[c->arg], a = c->datum_a;
		bool results[] = {
			x != a, (x < a), x <= a, x == a, x >= a, (x > a), (x & a) == c->datum_b};

		all = results[c->op - SCMP_CMP_NE];
	}
	return all;
}

/* Rules on the harmless calls overlap. Rules on the others make jumps too long for 8 bits. */
static size_t random_rules(struct sample *rules)
{
	unsigned rarity = 1 + below(8);
	size_t count = 0;

	while (count < 24) {
		int number = harmless[below(LENGTH(harmless))];

		rules[count++] = random_rule(number, 1 + below(3));
	}
	for (int number = 0; number < 450; number++) {
		AUTO_FREE char *call = seccomp_syscall_resolve_num_arch(abis[0].token, number);

		if (call && below(rarity) == 0)
			rules[count++] =
				random_rule(number, !call_narrow_arguments(call) && below(4) == 0);
	}
	return count;
}

static void large_policies_with_overlapping_rules_mean_what_they_say(void **state)
{
	AUTO_COMPILED struct compiled guards = compile(ALLOW_ALL, 0);

	(void)state;
	for (int round = 0; round < 12; round++) {
		struct sample rules[512];
		size_t count = random_rules(rules);
		AUTO_COMPILED struct compiled compiled = compile_samples(rules, count);

		for (int i = 0; i < 8192; i++) {
			struct seccomp_data call =
				random_call(i % 2 ? i / 16 : harmless[below(LENGTH(harmless))]);
			uint32_t wanted = filter_decide(&guards.filter, &call);
			size_t first = 0;

			while (first < count && !matches(&rules[first], &call))
				first++;
			if (first < count && wanted != FAILS(ENOSYS))
				wanted = FAILS(rules[first].error);
			assert_int_equal(filter_decide(&compiled.filter, &call), wanted);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(denials_reach_the_listener_and_enosys_does_not),
		cmocka_unit_test(without_a_listener_the_kernel_denies),
		cmocka_unit_test(only_the_whole_secret_passes_and_only_for_launch_calls),
		cmocka_unit_test(installed_filters_agree_with_libseccomps),
		cmocka_unit_test(large_policies_with_overlapping_rules_mean_what_they_say),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
