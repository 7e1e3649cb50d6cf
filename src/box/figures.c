/* What a run cost. */
#include <sys/resource.h>
#include <sys/vfs.h>
#include <sys/wait.h>

#include "base/io.h"
#include "box/init.h"

/* "x: Read-only file system", beyond what the set-up writes. */
#define COMPLAINT_MIN_BYTES 32
#define IDLE_SAMPLE_EVERY 16

static void sample_scratch(struct init *init)
{
	struct statfs scratch;

	if (init->scratch >= 0 && fstatfs(init->scratch, &scratch) == 0 && scratch.f_bavail == 0)
		init->page->outcome.disk_full = true;
}

void figures_sample(struct init *init)
{
	struct outcome *outcome = &init->page->outcome;
	const int64_t cpu_ns = group_cpu_ns(&init->group);
	int64_t resident;

	/* A box that has not run has not grown, though the kernel's sums can lag for a while. */
	if (cpu_ns >= 0 && cpu_ns == init->sampled_cpu_ns &&
	    ++init->idle_samples % IDLE_SAMPLE_EVERY != 0)
		return;
	init->sampled_cpu_ns = cpu_ns;
	resident = group_resident_bytes(&init->group);
	outcome->peak_rss_bytes = MAX(outcome->peak_rss_bytes, resident);
	sample_scratch(init);
}

/* Keeps the proportion of user and system time. */
static void set_cpu_time(struct group_usage *usage, int64_t total)
{
	double system = usage->cpu_ns > 0 ? (double)usage->system_ns / (double)usage->cpu_ns : 0;

	usage->cpu_ns = total;
	usage->system_ns = (int64_t)(system * (double)total);
	usage->user_ns = total - usage->system_ns;
}

/* The cgroup also counts the killing. Without a sandbox, a program may take more CPUs. */
static int64_t most_cpu_ns(const struct init *init)
{
	const struct outcome *outcome = &init->page->outcome;

	if (!init->blueprint.view.sandboxed || outcome->ended_ns < outcome->started_ns)
		return INT64_MAX;
	return (int64_t)(outcome->ended_ns - outcome->started_ns) *
	       CPU_COUNT(&init->page->launch.cpus);
}

static void gather_times(struct init *init)
{
	struct page *page = init->page;
	struct outcome *outcome = &page->outcome;
	struct group_usage *usage = &outcome->usage;
	struct watch_result watched = {.cpu_ns = STINT_UNKNOWN};

	outcome->started_ns = page->exec_ns;
	if (page->slot && watch_started_ns(page->slot)) {
		watch_read(page->slot, &watched);
		outcome->started_ns = watch_started_ns(page->slot);
		outcome->ended_ns = watched.ended_ns;
		outcome->sched = watched.sched;
	}
	if (watched.cpu_ns >= 0)
		set_cpu_time(usage, watched.cpu_ns);
	else if (usage->cpu_ns >= 0)
		set_cpu_time(usage, MIN(MAX(usage->cpu_ns - MAX(init->setup_cpu_ns, 0), 0),
					most_cpu_ns(init)));
}

/* Samples see a tree's sum, and the kernel's own peak sees the briefest moment of a process. */
static void gather_memory(struct outcome *outcome)
{
	struct rusage children;

	if (getrusage(RUSAGE_CHILDREN, &children) == 0)
		outcome->peak_rss_bytes =
			MAX(outcome->peak_rss_bytes, children.ru_maxrss * (int64_t)KIB);
	/* That counts libraries which others were charged for. With no cgroup it is unknown. */
	outcome->peak_rss_bytes = MIN(outcome->peak_rss_bytes, outcome->usage.peak_bytes);
}

int64_t figures_written(const struct init *init)
{
	char text[512];

	if (init->own_io < 0 || io_read_text(init->own_io, text, sizeof text) < 0)
		return 0;
	return io_keyed_number(text, "wchar");
}

/* Init cannot read a stream that it does not relay, but knows how much the program wrote. */
static bool may_have_complained(const struct init *init)
{
	return init->page->outcome.wait_status != 0 &&
	       !(init->page->launch.streams.relayed >> STDERR_FILENO & 1) &&
	       figures_written(init) - init->setup_written >= COMPLAINT_MIN_BYTES;
}

void figures_gather(struct init *init)
{
	struct outcome *outcome = &init->page->outcome;

	outcome->oom = group_oom(&init->group);
	group_usage(&init->group, &outcome->usage);
	gather_times(init);
	gather_memory(outcome);
	counters_read(&init->counters, outcome->usage.user_ns, &outcome->counters);
	sample_scratch(init);
	outcome->may_want_to_write = may_have_complained(init);
}
