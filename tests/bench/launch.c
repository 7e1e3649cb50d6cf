/* What a one-shot run costs. */
#include "bench.h"

enum {
	STINT,
	NSJAIL,
	BUBBLEWRAP,
	ISOLATE,
	TIMEOUT,
	CONTENDERS
};

struct contender {
	const char *name;
	double target; /* how many times faster stint should be, or 0 */
	struct command command;
	bool present;
	struct samples times;
};

/*
 * The kernel frees namespaces and cgroups after their process has gone. Back to back, each
 * contender runs in bursts, and so pays for its own leavings and not for another's.
 */
static const struct pace {
	const char *name;
	int rounds, burst;
} paces[] = {{"back to back", 12, 25}, {"50 ms apart", 80, 1}};

static void run_burst(struct contender *contender, int count)
{
	sleep_for(50 * MS);
	for (int i = 0; i < count; i++) {
		uint64_t start = clock_now();

		if (!command_succeeds(&contender->command))
			command_explain(&contender->command);
		samples_add(&contender->times, (double)(clock_now() - start));
	}
}

static void measure(struct contender *contenders, const struct pace *pace)
{
	double ours;

	for (int turn = 0; turn < pace->rounds * CONTENDERS; turn++) {
		/* Each round starts with another contender. */
		int who = (turn + turn / CONTENDERS) % CONTENDERS;

		if (!contenders[who].present)
			continue;
		if (who == ISOLATE)
			isolate_enter();
		run_burst(&contenders[who], pace->burst);
		if (who == ISOLATE)
			isolate_leave();
	}
	ours = median(&contenders[STINT].times);
	for (struct contender *peer = contenders + 1; peer < contenders + CONTENDERS; peer++) {
		double theirs = median(&peer->times);

		if (peer->present)
			print_row(&(struct row){
				pace->name, peer->times.count, ours, peer->name, theirs,
				peer->target > 0 ? text_of("ratio >= %g", peer->target) : NULL,
				theirs >= peer->target * ours});
		peer->times.count = 0;
	}
	contenders[STINT].times.count = 0;
}

SECTION(launch)
{
	static struct contender all[] = {
		[STINT] = {.name = "stint", .present = true},
		[NSJAIL] = {.name = "nsjail", .target = 2},
		[BUBBLEWRAP] = {.name = "bubblewrap", .target = 1.3},
		[ISOLATE] = {.name = "isolate"},
		[TIMEOUT] = {.name = "timeout", .present = true},
	};

	print_heading(
		"launch: the median time of `stint run -t 10s -c 10s -m 256M -- /bin/true`",
		"nsjail and isolate have cgroups, and no filter. isolate only runs, in a box that "
		"is ready.");
	command_add(&all[STINT].command, WORDS(stint_path, "run", "-t", "10s", "-c", "10s", "-m",
					       "256M", "--", "/bin/true"));
	command_add(&all[TIMEOUT].command, WORDS("timeout", "10", "/bin/true"));
	all[NSJAIL].present = nsjail_true(&all[NSJAIL].command);
	all[BUBBLEWRAP].present = bubblewrap_true(&all[BUBBLEWRAP].command);
	all[ISOLATE].present = isolate_prefix(&all[ISOLATE].command);
	command_add(&all[ISOLATE].command, WORDS("--", "/bin/true"));
	for (size_t i = 0; i < LENGTH(paces); i++)
		measure(all, &paces[i]);
}
