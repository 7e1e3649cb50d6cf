/*
 * The one engine that ranks commands and functions. It decides who runs next and under what limit.
 * It reads no clock and runs nothing itself, so a test can play the machine.
 */
#pragma once

#include <stint/tune.h>

#include "base/common.h"
#include "lib/tune/statistics.h"

#define RACE_DEFAULT_RUNS 10

/* One run of one entrant. */
struct lap {
	/* From the track. */
	int64_t time_ns; /* what is ranked */
	int64_t wall_ns; /* what a limit counts */
	int64_t lost_ns; /* how much of that others took */
	int64_t io_ns;   /* and how much it waited for a disk; may be 0 */
	int64_t user_ns, system_ns;
	int exit_code;
	bool watched; /* the scheduler's figures were there to tell */
	bool disturbed;
	bool cut; /* it reached the limit that it was given */

	/* From the race. */
	bool cold;
	bool counted; /* among the figures */
	uint32_t round;
};

struct attempt {
	struct lap lap;
	enum stint_verdict verdict; /* STINT_CANCELLED stops the race */
	char *message;              /* which the race frees */
	uint64_t cost_ns;           /* with all that it took around the run */
	bool chilled;               /* everyone's next run will be cold */
};

/* Each gives a negative errno to abandon the race. An attempt starts as STINT_OK. */
struct track {
	/* A limit of 0 is none. */
	int (*run)(void *data, size_t entrant, uint64_t limit_ns, struct attempt *attempt);
	/* Before and after an entrant's runs; in a race in blocks, each block of them. May be NULL.
	 */
	int (*enter)(void *data, size_t entrant, struct attempt *attempt);
	int (*leave)(void *data, size_t entrant, struct attempt *attempt);
	/* After each run. False stops the race. May be NULL. */
	bool (*progress)(void *data, size_t settled);
	void *data;
};

struct race_rules {
	uint32_t warmups;
	uint32_t min_runs;  /* binds even one that is far behind; 0 leaves it to the race */
	uint32_t max_runs;  /* may be 0 */
	uint64_t limit_ns;  /* the caller's own, for one run; may be 0 */
	uint64_t budget_ns; /* for all runs beyond the least number */
	/* Divided among the entrants, and spent on making sure of each that seems out of it. */
	uint64_t patience_ns;
	uint64_t cold_ns; /* 0 for that share */
	uint64_t seed;
	bool no_cutoff;
	bool unstoppable; /* no run can be cut off, though one that is far behind is dropped */
	bool keep_disturbed;
	bool in_blocks; /* one entrant's runs after another's */
	bool stated;    /* times are not by the clock that others took from */
};

/* What an entrant's laps came to when they were last summed up. */
struct form {
	uint32_t laps; /* how many that was */
	uint32_t counted, disturbed, cut;
	uint32_t warm, warm_clean;
	int64_t *sorted; /* the counted times */
	struct spread spread;
	int64_t time_most, wall_median, wall_most;
	int64_t user_ns, system_ns; /* means */
};

struct entrant {
	bool absent; /* for the caller to set */
	enum stint_standing standing;
	enum stint_verdict verdict; /* STINT_OK until it breaks */
	char *message;

	struct lap *laps; /* no warm-ups; and until one has finished, those that were cut */
	uint32_t lap_count, clean;
	struct form form;
	int64_t fastest_ns; /* the least that any finished run can have needed */
	uint64_t latest_ns; /* the wall time of the last of them */
	int64_t cut_ns;
	int64_t granted_ns;   /* the longest of its cuts, less what others and the disk took */
	uint64_t reprieve_ns; /* the limit of its last try, until that is made */
	uint64_t spent_ns, spent_disturbed_ns, spent_beyond_ns, entry_ns;
	uint32_t warmups_due;
	uint32_t scoutings; /* cuts while there was no leader */
	uint32_t setbacks;  /* other cuts in a row that proved nothing */
	bool finished, warm, stalled, entered, far_behind, settled, wanted;
	uint64_t chill;  /* the race's, at its last run */
	uint64_t judged; /* the race's epoch, when its standing was found */
};

struct race {
	struct race_rules rules;
	struct track track;
	struct entrant *entrants;
	size_t count;

	struct entrant *leader;
	uint32_t least_runs, round;
	uint64_t share_ns, spent_beyond_ns;
	uint64_t scouting_ns; /* the first limit, while there is no leader */
	uint64_t chill;       /* counts the attempts that chilled */
	uint64_t epoch;       /* counts the changes of the leader, and of its form */
	size_t settled;
	bool may_reprieve; /* the caller has named no time for a cold start */
	bool stopped;
};

#define FOR_EACH_ENTRANT(entrant, race)                                                            \
	for (struct entrant * (entrant) = (race)->entrants;                                        \
	     (entrant) < (race)->entrants + (race)->count; (entrant)++)

/* race.c */

/* race_free also follows a failure. */
int race_init(struct race *race, size_t count, const struct race_rules *rules,
	      const struct track *track);
void race_free(struct race *race);
/* May be called again once absent entrants have joined. */
int race_run(struct race *race);
/* A guess, for a progress bar: the runs that are needed, and then those that the budget allows. */
uint64_t race_runs_left(const struct race *race);

/* form.c */

int entrant_add_lap(struct entrant *entrant, const struct lap *lap);
int entrant_sum_up(const struct race *race, struct entrant *entrant);
/* Its time in the figures. */
int64_t lap_time(const struct race *race, const struct lap *lap);
/* How much of a lap that was cut counts against one that has never finished. */
int64_t lap_granted_ns(const struct lap *lap);
/* Fills in what the scheduler saw of a lap whose wall time is set. */
void lap_observe(struct lap *lap, const struct stint_sched *sched);

/* standing.c */

/* A run that takes longer than this is far behind the leader's. There must be a leader. */
int64_t standing_wall_bar(const struct race *race);
/* Whether a cut at that time has given a first run its due. */
bool standing_allowed_for_cold(const struct race *race, int64_t cut_ns);
void standing_update(const struct race *race, struct entrant *entrant);
/* The one look that may use a test which repeated looks would spoil. */
void standing_conclude(const struct race *race, struct entrant *entrant);

/* ranking.c */

/* Scores in the entrants' order. Releasing the ranking also follows a failure. */
int ranking_fill(const struct race *race, const char *const *names, struct stint_ranking *ret);
void ranking_sort(struct stint_ranking *ranking);
