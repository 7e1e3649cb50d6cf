/* Filters in the real kernel, and random policies against libseccomp's own program. */
#include <poll.h>
#include <pthread.h>
#include <seccomp.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "policy/profile.h"
#include "policy_support.h"

#define SECRET UINT64_C(0x0123456789abcdef)
#define CALLS_MAX 64

/* A thread that installs a filter and makes calls, while the main thread listens as init does. */
struct trial {
	const struct filter *filter;
	/* Installs the code as it is, and not through filter_install. */
	bool raw;
	/* Has a listener already, as in some containers. */
	bool nested;
	struct seccomp_data calls[CALLS_MAX];
	size_t count;

	int errors[CALLS_MAX];
	size_t notifications;
	int listener;
	atomic_bool installed, finished;
};

static int install_raw(const struct sock_filter *code, size_t length, unsigned flags)
{
	struct sock_fprog program = {.len = length, .filter = (struct sock_filter *)code};

	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

static void *make_calls(void *data)
{
	static const struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, ALLOWED);
	struct trial *trial = data;
	AUTO_CLOSE int outer = -1;

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    (trial->nested &&
	     (outer = install_raw(&allow, 1, SECCOMP_FILTER_FLAG_NEW_LISTENER)) < 0) ||
	    (trial->raw ? install_raw(trial->filter->code, trial->filter->length, 0)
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

static void put_random_rule(struct buffer *to, const char *call, unsigned comparisons)
{
	static const char *const operators[] = {"EQ", "NE", "LT", "LE", "GT", "GE", "MASKED_EQ"};
	unsigned first = below(6);

	buffer_printf(to, ",{'name': '%s', 'action': 'SCMP_ACT_ERRNO', 'errnoRet': %u, 'args': [",
		      call, 100 + below(3));
	for (unsigned i = 0; i < comparisons; i++) {
		const char *operation = operators[below(LENGTH(operators))];
		long long value = random_value(), second = random_value();

		buffer_printf(
			to, "%s{'index': %u, 'op': 'SCMP_CMP_%s', 'value': %lld, 'valueTwo': %lld}",
			i ? "," : "", (first + i) % 6, operation, value, second & value);
	}
	buffer_printf(to, "]}");
}

/* They ignore their arguments, have no guard, and are safe to deny to a thread. */
static const char *const harmless[] = {"getppid", "getuid", "geteuid", "getgid", "getegid"};

/* Compiles a random policy both ways. Gives false if libseccomp finds its rules in conflict. */
static bool random_policy(bool all_calls, struct compiled *ours, struct profile *theirs)
{
	AUTO_BUFFER struct buffer text = {0};
	AUTO_FREE char *json = NULL;
	unsigned rarity = 1 + below(8);

	buffer_printf(&text, "{'defaultAction': 'SCMP_ACT_ALLOW', " ALL_ABIS
			     ", 'syscalls': [{'names': [], 'action': 'SCMP_ACT_LOG'}");
	for (unsigned rules = 1 + below(8); rules > 0; rules--) {
		const char *call = harmless[below(LENGTH(harmless))];

		put_random_rule(&text, call, 1 + below(3));
	}
	for (int number = 0; all_calls && number < 450; number++) {
		AUTO_FREE char *call = seccomp_syscall_resolve_num_arch(abis[0].token, number);

		if (call && below(rarity) == 0)
			put_random_rule(&text, call, !call_narrow_arguments(call) && below(8) == 0);
	}
	buffer_printf(&text, "]}");
	json = json_of((const char *)text.data);
	if (profile_read("p", json, strlen(json), NULL, theirs) < 0) {
		assert_non_null(strstr(error_message(), "another action"));
		return false;
	}
	*ours = compile(json, 0);
	return true;
}

static struct seccomp_data random_call(uint32_t arch, int number)
{
	struct seccomp_data call = {.nr = number, .arch = arch};

	for (size_t i = 0; i < LENGTH(call.args); i++)
		call.args[i] = random_value();
	return call;
}

static void for_random_policies(int count, bool all_calls,
				void (*compare)(const struct filter *, const struct filter *))
{
	while (count > 0) {
		AUTO_COMPILED struct compiled ours = {0};
		struct profile theirs = {0};

		if (random_policy(all_calls, &ours, &theirs)) {
			compare(&ours.filter,
				&(struct filter){
					.code = (const struct sock_filter *)theirs.program.data,
					.length =
						theirs.program.size / sizeof(struct sock_filter)});
			count--;
		}
		buffer_free(&theirs.program);
	}
}

static void compare_in_kernel(const struct filter *ours, const struct filter *theirs)
{
	struct trial mine = {ours, .count = CALLS_MAX},
		     raw = {theirs, .raw = true, .count = CALLS_MAX};

	for (size_t i = 0; i < CALLS_MAX; i++) {
		int number = seccomp_syscall_resolve_name(harmless[i % LENGTH(harmless)]);

		mine.calls[i] = raw.calls[i] = random_call(0, number);
	}
	run_trial(&mine);
	run_trial(&raw);
	assert_memory_equal(mine.errors, raw.errors, sizeof raw.errors);
}

static void installed_filters_agree_with_libseccomps(void **state)
{
	(void)state;
	for_random_policies(60, false, compare_in_kernel);
}

/* Where libseccomp allows a call, the guards alone decide, as they do under no rules at all. */
static void compare_every_call(const struct filter *ours, const struct filter *theirs)
{
	AUTO_COMPILED struct compiled guards = compile(ALLOW_ALL, 0);

	for (const struct abi *abi = abis; abi < abis + abi_count; abi++)
		for (int i = 0; i < 600 * 8; i++) {
			struct seccomp_data call = random_call(abi->arch, abi->owned.first + i / 8);
			uint32_t policy = filter_decide(theirs, &call);
			uint32_t guard = filter_decide(&guards.filter, &call);

			assert_int_equal(filter_decide(ours, &call),
					 policy == ALLOWED || guard == FAILS(ENOSYS) ? guard
										     : policy);
		}
}

static void large_filters_agree_with_libseccomps_on_every_call(void **state)
{
	(void)state;
	for_random_policies(6, true, compare_every_call);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(denials_reach_the_listener_and_enosys_does_not),
		cmocka_unit_test(without_a_listener_the_kernel_denies),
		cmocka_unit_test(only_the_whole_secret_passes_and_only_for_launch_calls),
		cmocka_unit_test(installed_filters_agree_with_libseccomps),
		cmocka_unit_test(large_filters_agree_with_libseccomps_on_every_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
