#include "box/denials.h"

#include <sys/ioctl.h>

/* Gives the call's place in the list. Past its end, the last place stands for all the others. */
static size_t record(struct outcome *outcome, const struct filter *filter,
		     const struct seccomp_data *call)
{
	struct stint_denial denial = {0};
	size_t at = 0, count = (size_t)outcome->denied_count;

	filter_call_name(filter, call->arch, call->nr, denial.name, sizeof denial.name);
	while (at < MIN(count, DENIALS_MAX - 1) && !streq(outcome->denied[at].name, denial.name))
		at++;
	if (at == count)
		outcome->denied[outcome->denied_count++] =
			at < DENIALS_MAX - 1 ? denial : (struct stint_denial){.name = "others"};
	outcome->denied[at].count++;
	return at;
}

int denials_answer(int listener, const struct filter *filter, struct page *page)
{
	struct seccomp_notif_resp answer = {.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
	struct seccomp_notif question = {0};

	/* ENOENT: a signal has interrupted the call. */
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &question) < 0)
		return errno == ENOENT ? 0 : error_errno("cannot receive a denied call");
	/* Until the exec it is stint's own code that calls, to read a clock that has no vDSO. */
	if (page->exec_ns) {
		uint32_t decision = filter_decide(filter, &question.data);
		size_t place = record(&page->outcome, filter, &question.data);

		if ((decision & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO) {
			answer = (struct seccomp_notif_resp){
				.error = -(int)(decision & SECCOMP_RET_DATA)};
		} else if (decision != SECCOMP_RET_LOG) {
			page->outcome.fatal_denial = place;
			return 1;
		}
	}
	answer.id = question.id;
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer) < 0 && errno != ENOENT)
		return error_errno("cannot answer a denied call");
	return 0;
}
