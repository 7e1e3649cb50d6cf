#include "model/sched.h"

#define NOTICEABLE_NS ((int64_t)(100 * STINT_USEC))

const struct stint_sched sched_unknown = {
	.running_ns = STINT_UNKNOWN,
	.waiting_ns = STINT_UNKNOWN,
	.blocked_ns = STINT_UNKNOWN,
	.foreign_ns = STINT_UNKNOWN,
	.switches = STINT_UNKNOWN,
	.preemptions = STINT_UNKNOWN,
	.migrations = STINT_UNKNOWN,
	.tasks_ns = STINT_UNKNOWN,
	.interrupts_ns = STINT_UNKNOWN,
	.hypervisor_ns = STINT_UNKNOWN,
	.siblings_ns = STINT_UNKNOWN,
};

static bool exceeds(int64_t taken_ns, int64_t wall_ns, int percent)
{
	return taken_ns > NOTICEABLE_NS && taken_ns > wall_ns / 100 * percent;
}

/* Every run has its timer ticks, and a busy sibling takes only a part of the core. */
bool sched_disturbed(const struct stint_sched *sched, int64_t wall_ns)
{
	return exceeds(sched->tasks_ns + sched->hypervisor_ns, wall_ns, 1) ||
	       exceeds(sched->interrupts_ns, wall_ns, 5) || exceeds(sched->siblings_ns, wall_ns, 5);
}

struct stint_sched sched_between(const struct stint_sched *from, const struct stint_sched *to,
				 int64_t wall_ns)
{
	struct stint_sched sched = {
		.measured = true,
		.running_ns = to->running_ns - from->running_ns,
		.waiting_ns = MAX(to->waiting_ns - from->waiting_ns, 0),
		.blocked_ns = to->blocked_ns - from->blocked_ns,
		.foreign_ns = MAX(to->foreign_ns - from->foreign_ns, 0),
		.switches = to->switches - from->switches,
		.preemptions = to->preemptions - from->preemptions,
		.migrations = to->migrations - from->migrations,
		.tasks_ns = MAX(to->tasks_ns - from->tasks_ns, 0),
		.interrupts_ns = to->interrupts_ns - from->interrupts_ns,
		.hypervisor_ns = MAX(to->hypervisor_ns - from->hypervisor_ns, 0),
		.siblings_ns = to->siblings_ns - from->siblings_ns,
	};

	sched.disturbed = sched_disturbed(&sched, wall_ns);
	return from->measured && to->measured ? sched : sched_unknown;
}

void account_add(struct stint_account *sum, const struct stint_account *part)
{
	sum->running_ns += part->running_ns;
	sum->waiting_ns += part->waiting_ns;
	sum->sleeping_ns += part->sleeping_ns;
	sum->io_ns += part->io_ns;
	sum->switches += part->switches;
	sum->preemptions += part->preemptions;
	sum->migrations += part->migrations;
	sum->minor_faults += part->minor_faults;
	sum->major_faults += part->major_faults;
	for (size_t i = 0; i < STINT_LATENCY_BUCKETS; i++)
		sum->latency[i] += part->latency[i];
}

size_t account_buckets(const struct stint_account *account)
{
	size_t count = STINT_LATENCY_BUCKETS;

	while (count > 0 && account->latency[count - 1] <= 0)
		count--;
	return count;
}
