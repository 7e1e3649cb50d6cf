/* The ranking engine, on a simulated machine whose every whim is seeded. */
#include <math.h>

#include "lib/tune/race.h"
#include "refusal.h"

#define MS(count) ((int64_t)((count)*1e6))
#define FOREVER INT64_C(4000000000000000000)
#define PLAYERS_MAX 24
#define TRIALS 300

struct player {
	int64_t ns;
	int64_t cold_ns;      /* added to a first run */
	bool cold_until_done; /* being stopped does not warm it */
	int64_t unread_ns;    /* of waiting for a disk, which each run shortens */
	int64_t stated_ns;
	int breaks_at, hangs_from; /* the number of the run; 0 for never */

	int runs;
	bool warm;
};

struct machine {
	struct player players[PLAYERS_MAX];
	size_t count;
	struct race_rules rules;
	double noise;       /* the deviation of a time's logarithm */
	double drift;       /* how far the machine's speed wanders in a run */
	double disturbance; /* the share of runs that a rival makes 1.5 to 6 times as long */
	bool blind;         /* there are no figures from the scheduler */
	bool restarts;      /* a cut makes everyone cold, as with a worker */
	int stop_after;

	unsigned short seed[3];
	double pace;
	int64_t clock_ns;
	int runs;
	char order[4096]; /* a letter for each of the first runs; capitals for a block's ends */
	struct race race;
	struct stint_ranking ranking;
};

static double normal(struct machine *machine)
{
	const double radius = sqrt(-2 * log(1 - erand48(machine->seed)));

	return radius * cos(2 * M_PI * erand48(machine->seed));
}

static void note(struct machine *machine, char letter)
{
	if (strlen(machine->order) + 1 < sizeof machine->order)
		*strchr(machine->order, '\0') = letter;
}

static int play(void *data, size_t index, uint64_t limit_ns, struct attempt *attempt)
{
	struct machine *machine = data;
	struct player *player = &machine->players[index];
	const bool hangs = ++player->runs >= (player->hangs_from ?: INT32_MAX);
	const double slowed = erand48(machine->seed) < machine->disturbance
				      ? 1.5 + 4.5 * erand48(machine->seed)
				      : 1;
	struct lap *lap = &attempt->lap;

	note(machine, (char)('a' + index));
	machine->pace = 0.99 * machine->pace + machine->drift * normal(machine);
	lap->wall_ns =
		hangs ? FOREVER
		      : (int64_t)((double)(player->ns + (player->warm ? 0 : player->cold_ns)) *
				  slowed * exp(machine->pace + machine->noise * normal(machine)));
	lap->wall_ns += player->unread_ns;
	lap->cut = limit_ns && lap->wall_ns > (int64_t)limit_ns;
	assert_true(lap->cut || !hangs);
	lap->wall_ns = lap->cut ? (int64_t)limit_ns : lap->wall_ns;
	lap->io_ns = MIN(player->unread_ns, lap->wall_ns);
	player->unread_ns -= lap->io_ns;
	lap->time_ns = player->stated_ns ?: lap->wall_ns;
	lap->watched = !machine->blind;
	lap->disturbed = lap->watched && slowed > 1;
	lap->lost_ns = lap->disturbed ? (int64_t)((double)lap->wall_ns * (1 - 1 / slowed)) : 0;
	attempt->verdict = player->runs == player->breaks_at ? STINT_SIGNAL
			   : lap->cut                        ? STINT_TIME
							     : STINT_OK;
	attempt->cost_ns = (uint64_t)(lap->wall_ns + MS(0.1));
	attempt->chilled = machine->restarts && lap->cut;
	machine->clock_ns += (int64_t)attempt->cost_ns;
	player->warm |= !lap->cut || !player->cold_until_done;
	for (size_t i = 0; attempt->chilled && i < machine->count; i++)
		machine->players[i].warm = false;
	return 0;
}

static int mark_block(void *data, size_t index, struct attempt *attempt)
{
	(void)attempt;
	note(data, (char)('A' + index));
	return 0;
}

static bool goes_on(void *data, size_t settled)
{
	struct machine *machine = data;

	assert_in_range(settled, 0, machine->count);
	return ++machine->runs != machine->stop_after;
}

/* The result lasts until the next call, and a call with no model frees it. */
static const struct machine *simulate(const struct machine *model, unsigned seed)
{
	static struct machine machine;
	const char *names[PLAYERS_MAX];
	struct track track = {play, .progress = goes_on, .data = &machine};

	stint_ranking_release(&machine.ranking);
	race_free(&machine.race);
	if (!model)
		return NULL;
	machine = *model;
	while (machine.count < PLAYERS_MAX && machine.players[machine.count].ns)
		names[machine.count++] = "player";
	machine.rules.seed = seed;
	machine.rules.patience_ns = 2 * STINT_SEC;
	machine.rules.budget_ns = model->rules.budget_ns ?: 6 * STINT_SEC;
	machine.seed[1] = (unsigned short)(seed * 40503U);
	machine.seed[2] = (unsigned short)seed;
	if (machine.rules.in_blocks)
		track.enter = track.leave = mark_block;
	assert_int_equal(race_init(&machine.race, machine.count, &machine.rules, &track), 0);
	assert_int_equal(race_run(&machine.race), 0);
	assert_int_equal(ranking_fill(&machine.race, names, &machine.ranking), 0);
	ranking_sort(&machine.ranking);
	return &machine;
}

static const struct stint_score *score_of(const struct machine *machine, size_t player)
{
	struct stint_score **score = machine->ranking.scores;

	while ((*score)->candidate != player)
		score++;
	return *score;
}

/* In how many of 100 trials that player, or any with SIZE_MAX, is the clear winner. */
static int wins_percent(const struct machine *model, size_t player)
{
	int wins = 0;

	for (unsigned seed = 1; seed <= TRIALS; seed++) {
		const struct stint_ranking *ranking = &simulate(model, seed)->ranking;

		wins += ranking->clear &&
			(player == SIZE_MAX || ranking->fastest->candidate == player);
	}
	return player == SIZE_MAX ? howmany(100 * wins, TRIALS) : 100 * wins / TRIALS;
}

#define PAIR(first, second) .players = {{.ns = MS(first)}, {.ns = MS(second)}}

UNIT_TEST(equals_are_seldom_called_different_however_often_the_engine_looks)
{
	static const struct machine machines[] = {
		{PAIR(10, 10), .noise = 0.002},
		{PAIR(10, 10), .noise = 0.03},
		{PAIR(10, 10), .noise = 0.4},
		{PAIR(10, 10), .noise = 0.01, .drift = 0.02},
		{PAIR(10, 10), .noise = 0.03, .disturbance = 0.5},
		{PAIR(10, 10), .noise = 0.03, .disturbance = 0.3, .blind = true},
		{PAIR(900, 900), .noise = 0.03, .disturbance = 0.2, .blind = true},
		{PAIR(10, 10), .noise = 0.1, .rules = {.min_runs = 5, .max_runs = 5}},
		{PAIR(10, 10), .noise = 0.02, .drift = 0.002, .rules.in_blocks = true},
	};

	for (size_t i = 0; i < LENGTH(machines); i++)
		assert_in_range(wins_percent(&machines[i], SIZE_MAX), 0, 5);
}

UNIT_TEST(a_gap_of_three_percent_is_found)
{
	static const struct machine machines[] = {
		{PAIR(10.3, 10), .noise = 0.002},
		{PAIR(10.3, 10), .noise = 0.04},
		{PAIR(10.3, 10), .noise = 0.02, .drift = 0.01},
		{PAIR(10.3, 10), .noise = 0.02, .disturbance = 0.5},
		{PAIR(10.3, 10), .noise = 0.02, .disturbance = 0.1, .blind = true},
		{PAIR(10300, 10000), .noise = 0.01},
	};

	for (size_t i = 0; i < LENGTH(machines); i++)
		assert_in_range(wins_percent(&machines[i], 1), 95, 100);
}

UNIT_TEST(equals_on_a_quiet_machine_do_not_use_the_budget)
{
	const struct machine *machine =
		simulate(&(struct machine){PAIR(10, 10), .noise = 0.002}, 1);

	assert_false(machine->ranking.clear);
	assert_in_range(machine->runs, 20, 40);
}

UNIT_TEST(close_ones_take_turns_until_the_budget_ends)
{
	const struct machine *machine = simulate(&(struct machine){PAIR(10, 10), .noise = 0.3}, 1);

	assert_in_range(machine->clock_ns, MS(6000), MS(6400));
	assert_null(strstr(machine->order, "aaa"));
	assert_null(strstr(machine->order, "bbb"));
	assert_non_null(strstr(machine->order, "abba"));
}

UNIT_TEST(a_wide_field_costs_little_in_any_order)
{
	for (unsigned stride = 1; stride < 20; stride += 6) {
		struct machine model = {.noise = 0.03};
		const struct machine *machine;
		int64_t full_ns = 0;

		for (unsigned i = 0; i < 20; i++) {
			const int64_t ns = MS(10 * pow(1000, (i + 1) * stride % 20 / 19.0));

			model.players[i].ns = ns;
			full_ns += 10 * ns;
		}
		machine = simulate(&model, stride);
		assert_true(machine->ranking.clear);
		assert_int_equal(machine->ranking.fastest->candidate, 19);
		assert_in_range(machine->clock_ns, 0, full_ns / 50);
	}
}

UNIT_TEST(one_that_hangs_costs_little_also_when_it_is_first)
{
	for (int in_blocks = 0; in_blocks <= 1; in_blocks++)
		for (int64_t ms = 1; ms <= 100000; ms *= 10) {
			const struct machine *machine = simulate(
				&(struct machine){
					.players = {{1, .hangs_from = 1}, {.ns = MS(ms)}},
					.rules = {.in_blocks = in_blocks, .max_runs = 10}},
				1);

			assert_true(machine->ranking.clear);
			assert_int_equal(score_of(machine, 0)->standing, STINT_CUT_OFF);
			assert_int_equal(score_of(machine, 0)->median_ns, STINT_UNKNOWN);
			assert_in_range(machine->clock_ns, 0,
					MS(25 * ms + (in_blocks ? 10100 : 2100)));
		}
}

UNIT_TEST(neither_a_cold_start_nor_a_rival_eliminates_the_true_winner)
{
	const struct player others[] = {{.ns = MS(2)}, {.ns = MS(3)}, {1, .hangs_from = 1}};

	for (int variant = 0; variant < 16; variant++) {
		const size_t place = variant & 1 ? 0 : 3;
		const bool worker = variant & 2;
		struct machine model = {.noise = 0.03,
					.restarts = worker,
					.rules.warmups = worker,
					.disturbance = variant & 4 ? 0.3 : 0,
					.blind = variant & 8};

		memcpy(model.players + !place, others, sizeof others);
		/* Outside a worker, a first run that is stopped has still warmed it. */
		model.players[place] = (struct player){MS(1), worker ? MS(60) : MS(60000),
						       .cold_until_done = worker};
		for (unsigned seed = 1; seed <= 50; seed++)
			assert_int_equal(simulate(&model, seed)->ranking.fastest->candidate, place);
	}
}

UNIT_TEST(a_cold_start_that_must_finish_gets_the_time_that_the_caller_allows)
{
	struct machine model = {
		.players = {{.ns = MS(20)}, {MS(10), MS(5000), .cold_until_done = true}}};

	assert_int_equal(score_of(simulate(&model, 1), 1)->standing, STINT_CUT_OFF);
	model.rules.cold_ns = 5 * STINT_SEC;
	assert_int_equal(score_of(simulate(&model, 1), 1)->standing, STINT_FIRST);
}

UNIT_TEST(a_long_race_gives_a_cold_start_a_last_try)
{
	struct machine model = {.noise = 0.03};

	for (int i = 0; i < 6; i++)
		model.players[i].ns = MS(200 + i);
	model.players[6] = (struct player){MS(100), MS(3000), .cold_until_done = true};
	assert_int_equal(wins_percent(&model, 6), 100);
}

UNIT_TEST(a_cold_disk_does_not_eliminate_the_winner_and_a_stuck_one_is_cut_off)
{
	struct machine model = {.players = {{.ns = MS(20)}, {MS(10), .unread_ns = MS(12000)}}};
	const struct machine *machine;

	assert_int_equal(score_of(simulate(&model, 1), 1)->standing, STINT_FIRST);
	model.players[1].unread_ns = FOREVER;
	machine = simulate(&model, 1);
	assert_int_equal(score_of(machine, 1)->standing, STINT_CUT_OFF);
	assert_in_range(machine->clock_ns, 0, MS(20000));
}

UNIT_TEST(disturbed_runs_are_taken_again_and_counted)
{
	struct machine model = {.players = {{.ns = MS(10)}},
				.disturbance = 0.6,
				.rules = {.min_runs = 20, .max_runs = 20}};
	const struct machine *machine = simulate(&model, 1);

	assert_int_equal(score_of(machine, 0)->runs, 20);
	assert_int_equal(score_of(machine, 0)->retaken, machine->runs - 20);
	assert_in_range(machine->runs, 30, 90);
	assert_int_equal(score_of(machine, 0)->max_ns, MS(10));

	model.rules.keep_disturbed = true;
	machine = simulate(&model, 1);
	assert_int_equal(machine->runs, 20);
	assert_true(score_of(machine, 0)->mean_ns > MS(15));
}

UNIT_TEST(a_machine_that_is_never_quiet_still_gives_an_answer_and_says_so)
{
	const struct machine *machine =
		simulate(&(struct machine){PAIR(12, 10), .noise = 0.01, .disturbance = 1}, 1);

	assert_true(machine->ranking.clear);
	assert_int_equal(score_of(machine, 1)->disturbed, score_of(machine, 1)->runs);
	assert_in_range(score_of(machine, 1)->median_ns, MS(9.8), MS(10.2));
}

UNIT_TEST(those_dropped_for_a_leader_that_breaks_come_back)
{
	const struct player leaders[] = {{MS(1), .breaks_at = 8}, {MS(1), .hangs_from = 8}};

	for (size_t i = 0; i < LENGTH(leaders); i++) {
		const struct machine *machine = simulate(
			&(struct machine){
				.players = {leaders[i], {.ns = MS(9000)}, {.ns = MS(5000)}}},
			1);

		assert_int_equal(score_of(machine, 0)->standing,
				 i == 0 ? STINT_BROKEN : STINT_CUT_OFF);
		assert_int_equal(score_of(machine, 0)->median_ns, STINT_UNKNOWN);
		assert_int_equal(score_of(machine, 2)->standing, STINT_FIRST);
		assert_int_equal(score_of(machine, 2)->median_ns, MS(5000));
	}
}

UNIT_TEST(the_callers_limit_is_a_verdict_and_no_cut_off)
{
	const struct machine *machine =
		simulate(&(struct machine){PAIR(7000, 8000), .rules.limit_ns = 5 * STINT_SEC}, 1);

	assert_null(machine->ranking.fastest);
	assert_int_equal(score_of(machine, 1)->standing, STINT_BROKEN);
	assert_int_equal(score_of(machine, 1)->verdict, STINT_TIME);
	assert_int_equal(score_of(machine, 1)->cut_ns, MS(5000));
}

UNIT_TEST(one_that_is_far_behind_stops_unless_its_runs_were_asked_for)
{
	struct machine model = {PAIR(100, 900), .noise = 0.01};

	assert_in_range(score_of(simulate(&model, 1), 1)->runs, 2, 3);
	model.rules = (struct race_rules){.warmups = 2, .min_runs = 7, .max_runs = 7};
	assert_int_equal(simulate(&model, 1)->players[1].runs, 9);
	model.rules = (struct race_rules){.no_cutoff = true};
	model.players[1].ns = MS(90000);
	assert_int_equal(score_of(simulate(&model, 1), 1)->runs, 10);
}

UNIT_TEST(blocks_are_not_interleaved)
{
	const struct race_rules rules = {
		.in_blocks = true, .warmups = 1, .min_runs = 3, .max_runs = 3};
	const struct machine machines[] = {{PAIR(10, 20), .rules = rules},
					   {PAIR(8000, 9000), .rules = rules}};

	for (size_t i = 0; i < LENGTH(machines); i++)
		assert_string_equal(simulate(&machines[i], 1)->order, "AaaaaABbbbbB");
}

UNIT_TEST(stated_times_are_ranked_whatever_the_wall_says)
{
	const struct machine model = {
		.players = {{MS(1), .stated_ns = 900}, {MS(50), .stated_ns = 100}},
		.rules.stated = true};

	assert_int_equal(wins_percent(&model, 1), 100);
}

UNIT_TEST(a_race_that_is_stopped_names_no_winner_over_the_untimed)
{
	const struct machine *machine =
		simulate(&(struct machine){PAIR(10, 1), .stop_after = 1}, 1);

	assert_true(machine->ranking.stopped);
	assert_false(machine->ranking.clear);
	assert_int_equal(score_of(machine, 0)->runs, 1);
	assert_int_equal(score_of(machine, 1)->standing, STINT_UNTIMED);
}

UNIT_TEST(the_interval_holds_the_true_median_as_often_as_it_says)
{
	static const uint32_t counts[] = {6, 10, 17, 100, 0};

	for (size_t i = 0; i < LENGTH(counts); i++) {
		const struct machine model = {
			.players = {{.ns = MS(10)}},
			.noise = 0.03,
			.rules = {.min_runs = counts[i], .max_runs = counts[i]}};
		int held = 0;

		for (unsigned seed = 1; seed <= TRIALS; seed++) {
			const struct stint_score *score = simulate(&model, seed)->ranking.fastest;

			held += score->low_ns <= MS(10) && MS(10) <= score->high_ns;
		}
		assert_in_range(held, TRIALS * 92 / 100, TRIALS - 1);
	}
}

static struct machine random_machine(void)
{
	struct machine model = {.noise = drand48() / 5,
				.disturbance = drand48() < 0.5 ? 0 : drand48(),
				.blind = drand48() < 0.3,
				.restarts = drand48() < 0.5,
				.rules = {.warmups = (uint32_t)(3 * drand48()),
					  .max_runs = (uint32_t)(40 * drand48()),
					  .budget_ns = MS(500),
					  .limit_ns = drand48() < 0.5 ? MS(3000) : 0,
					  .in_blocks = drand48() < 0.3}};

	/* The first works, or nothing would end those that hang. */
	for (int i = 0; i == 0 || (i < 12 && drand48() < 0.8); i++)
		model.players[i] = (struct player){
			MS(pow(1000, drand48())), drand48() < 0.2 ? MS(100) : 0,
			.breaks_at = i > 0 && drand48() < 0.2 ? 1 + (int)(12 * drand48()) : 0,
			.hangs_from = i > 0 && drand48() < 0.2 ? 1 + (int)(12 * drand48()) : 0};
	return model;
}

UNIT_TEST(any_race_ends_with_a_standing_for_everyone)
{
	srand48(1);
	for (unsigned seed = 1; seed <= 3000; seed++) {
		const struct machine model = random_machine();
		const struct machine *machine = simulate(&model, seed);

		for (size_t i = 0; i < machine->count; i++) {
			const struct stint_score *score = score_of(machine, i);

			assert_int_not_equal(score->standing, STINT_UNTIMED);
			assert_int_equal(score->runs > 0, score->verdict == STINT_OK);
			assert_in_range(score->runs, 0, model.rules.max_runs ?: STINT_RUNS_MAX);
			assert_true(score->runs == 0 ||
				    score->median_ns >= machine->ranking.fastest->median_ns);
		}
		assert_in_range(machine->clock_ns, 0, MS(1000000));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equals_are_seldom_called_different_however_often_the_engine_looks),
		cmocka_unit_test(a_gap_of_three_percent_is_found),
		cmocka_unit_test(equals_on_a_quiet_machine_do_not_use_the_budget),
		cmocka_unit_test(close_ones_take_turns_until_the_budget_ends),
		cmocka_unit_test(a_wide_field_costs_little_in_any_order),
		cmocka_unit_test(one_that_hangs_costs_little_also_when_it_is_first),
		cmocka_unit_test(neither_a_cold_start_nor_a_rival_eliminates_the_true_winner),
		cmocka_unit_test(
			a_cold_start_that_must_finish_gets_the_time_that_the_caller_allows),
		cmocka_unit_test(
			a_cold_disk_does_not_eliminate_the_winner_and_a_stuck_one_is_cut_off),
		cmocka_unit_test(a_long_race_gives_a_cold_start_a_last_try),
		cmocka_unit_test(disturbed_runs_are_taken_again_and_counted),
		cmocka_unit_test(a_machine_that_is_never_quiet_still_gives_an_answer_and_says_so),
		cmocka_unit_test(those_dropped_for_a_leader_that_breaks_come_back),
		cmocka_unit_test(the_callers_limit_is_a_verdict_and_no_cut_off),
		cmocka_unit_test(one_that_is_far_behind_stops_unless_its_runs_were_asked_for),
		cmocka_unit_test(blocks_are_not_interleaved),
		cmocka_unit_test(stated_times_are_ranked_whatever_the_wall_says),
		cmocka_unit_test(a_race_that_is_stopped_names_no_winner_over_the_untimed),
		cmocka_unit_test(the_interval_holds_the_true_median_as_often_as_it_says),
		cmocka_unit_test(any_race_ends_with_a_standing_for_everyone),
	};
	const int failed = cmocka_run_group_tests(tests, NULL, NULL);

	simulate(NULL, 0);
	return failed;
}
