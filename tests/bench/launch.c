/* What a one-shot run costs. */
#include "tenants.h"

struct contender {
	const char *name;
	double target; /* how many times faster stint should be, or 0 */
	struct command steps[3];
	struct samples times;
};

/*
 * The kernel frees namespaces and cgroups after their process has gone. Back to back, each
 * contender runs in bursts, and so pays for its own leavings and not for another's.
 */
static const struct pace {
	const char *name;
	size_t rounds, burst;
} paces[] = {{"back to back", 8, 25}, {"50 ms apart", 50, 1}};

static void run_burst(struct contender *contender, size_t count)
{
	sleep_for(50 * MS);
	for (size_t i = 0; i < count; i++) {
		double took = 0;

		for (size_t step = 0; step < LENGTH(contender->steps); step++)
			if (contender->steps[step].count)
				took += command_time(&contender->steps[step]);
		samples_add(&contender->times, took);
	}
}

/* The first contender is stint. */
static void race(struct contender *all, size_t count, enum interface via)
{
	for (const struct pace *pace = paces; pace < paces + LENGTH(paces); pace++) {
		for (size_t i = 0; i < count; i++)
			all[i].times.count = 0;
		for (size_t turn = 0; turn < pace->rounds * count; turn++) {
			/* Each round starts with another contender. */
			struct contender *next = &all[(turn + turn / count) % count];

			if (next->steps[0].count)
				run_burst(next, pace->burst);
		}
		for (struct contender *peer = all + 1; peer < all + count; peer++)
			table_add((struct row){text_of("stint run -- /bin/true, %s", pace->name),
					       via, figure_of(&all->times), peer->name,
					       figure_of(&peer->times),
					       .target.faster = peer->target});
	}
}

static struct command isolate_true(bool ready_box)
{
	struct command command = isolate_command("--run", ready_box);

	if (command.count)
		command_add(&command, WORDS("--", "/bin/true"));
	return command;
}

SECTION(launch)
{
	struct contender all[] = {
		{.steps = {command_of(WORDS(stint_path, "run", "-t", "10s", "-c", "10s", "-m",
					    "256M", "--", "/bin/true"))}},
		{"bubblewrap", 2, .steps = {bubblewrap_true()}},
		{"nsjail", 2, .steps = {nsjail_true()}},
		{"isolate, ready box", .steps = {isolate_true(true)}},
		{"timeout", .steps = {command_of(WORDS("timeout", "10", "/bin/true"))}},
		{.name = "isolate, init to cleanup"},
	};
	struct command *cycle = all[5].steps;

	if (all[3].steps[0].count) {
		cycle[0] = isolate_command("--init", false);
		cycle[1] = isolate_true(false);
		cycle[2] = isolate_command("--cleanup", false);
	}
	race(all, LENGTH(all), CLI);
}

static void race_as_tenant(void)
{
	struct contender all[] = {
		{.steps = {command_of(WORDS(stint_path, "run", "--", "/bin/true"))}},
		{"bubblewrap", 3, .steps = {bubblewrap_true()}},
	};

	race(all, LENGTH(all), STINTD);
}

SECTION(tenant)
{
	as_tenant("", race_as_tenant);
}
