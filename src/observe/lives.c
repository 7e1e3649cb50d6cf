#include "observe/lives.h"

#include <linux/bpf.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "ledger.h"
#include "model/sched.h"

_Static_assert(LATENCY_BUCKETS == STINT_LATENCY_BUCKETS, "the histograms are copied whole");

static bool take_entry(int ledger, uint32_t slot, uint32_t thread, struct ledger_entry *ret)
{
	const struct ledger_key key = {slot, thread};
	union bpf_attr request;

	memset(&request, 0, sizeof request);
	memset(ret, 0, sizeof *ret);
	request.map_fd = (uint32_t)ledger;
	request.key = (uintptr_t)&key;
	request.value = (uintptr_t)ret;
	return syscall(SYS_bpf, BPF_MAP_LOOKUP_AND_DELETE_ELEM, &request, sizeof request) == 0;
}

void lives_forget(int ledger, uint32_t slot, uint32_t born)
{
	struct ledger_entry entry;

	for (uint32_t thread = 0; thread < MIN(born, LEDGER_THREADS + 1); thread++)
		take_entry(ledger, slot, thread, &entry);
}

/*
 * Time on a CPU that the scheduler did not count was stolen, and so was waiting. The scheduler may
 * also count from a wake-up, before the switch: that time comes out of what preceded the switch.
 */
static struct stint_account settle(const struct account *raw)
{
	const int64_t waiting = raw->waiting + raw->held - raw->ran;
	const int64_t sleeping = raw->sleeping + MIN(waiting, 0);
	const int64_t io = raw->io + MIN(sleeping, 0);
	struct stint_account account = {
		.running_ns = MAX(raw->ran + MIN(io, 0), 0),
		.waiting_ns = MAX(waiting, 0),
		.sleeping_ns = MAX(sleeping, 0),
		.io_ns = MAX(io, 0),
		.switches = raw->switches,
		.preemptions = raw->preemptions,
		.migrations = raw->migrations,
		.minor_faults = raw->minor_faults,
		.major_faults = raw->major_faults,
	};

	memcpy(account.latency, raw->latency, sizeof account.latency);
	return account;
}

static struct stint_life life_of(const struct ledger_entry *entry, int64_t started_ns)
{
	struct stint_life life = {
		.pid = entry->pid,
		.tid = entry->tid,
		.parent = entry->parent,
		/* A run can be cancelled just before its exec, and its clock then stands before its
		   start. */
		.born_ns = MAX(entry->born - started_ns, 0),
		.life_ns = MAX(entry->died - entry->born, 0),
		.account = settle(&entry->account),
	};

	memcpy(life.name, entry->name, strnlen(entry->name, sizeof entry->name));
	return life;
}

static void join(struct stint_life *process, const struct stint_life *thread)
{
	process->life_ns =
		MAX(process->life_ns, thread->born_ns + thread->life_ns - process->born_ns);
	account_add(&process->account, &thread->account);
}

int lives_take(int ledger, uint32_t slot, uint32_t born, struct stint_report *report)
{
	const uint32_t count = MIN(born, LEDGER_THREADS);
	AUTO_FREE struct stint_life **led_by = calloc(count, sizeof(struct stint_life *));
	struct stint_account total = {0};
	struct ledger_entry entry;
	bool complete = true;

	report->threads = calloc(count, sizeof *report->threads);
	report->processes = calloc(count, sizeof *report->processes);
	if (!led_by || !report->threads || !report->processes) {
		lives_forget(ledger, slot, born);
		return error_no_memory();
	}
	for (uint32_t number = 0; number < count; number++) {
		struct stint_life *thread = &report->threads[report->thread_count];

		/* The ledger may have been full. */
		if (!take_entry(ledger, slot, number, &entry) || entry.leader > number) {
			complete = false;
			continue;
		}
		report->thread_count++;
		*thread = life_of(&entry, report->started_ns);
		account_add(&total, &thread->account);
		if (led_by[entry.leader]) {
			join(led_by[entry.leader], thread);
		} else {
			led_by[entry.leader] = &report->processes[report->process_count++];
			*led_by[entry.leader] = *thread;
		}
	}
	if (born > count) {
		complete &= take_entry(ledger, slot, count, &entry);
		account_add(&total, (struct stint_account[]){settle(&entry.account)});
	}
	report->unlisted_threads = (int64_t)(born - report->thread_count);
	if (complete)
		report->total = total;
	return 0;
}
