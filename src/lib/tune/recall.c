/*
 * A tuning's results in the cache, an entry for each candidate. Times from different days are too
 * far apart to choose between close candidates, so the cache either gives the whole answer, or
 * only spares the broken and the beaten another race.
 */
#include <fcntl.h>
#include <stdio.h>

#include "base/error.h"
#include "base/units.h"
#include "lib/invoke/invoker.h"
#include "lib/tune/tuning.h"
#include "model/request.h"

#define RECORD_VERSION 1

/* An entry's data. */
struct record {
	uint32_t version, standing;
	int64_t median_ns, low_ns, high_ns, mean_ns, deviation_ns, min_ns, max_ns, cut_ns;
	uint32_t runs, retaken, disturbed, cut_runs;
	char leader[STINT_CODE_SIZE - 1]; /* the code of the one that it was held against */
};

#define COPY_FIGURES(to, from)                                                                     \
	((to)->standing = (from)->standing, (to)->median_ns = (from)->median_ns,                   \
	 (to)->low_ns = (from)->low_ns, (to)->high_ns = (from)->high_ns,                           \
	 (to)->mean_ns = (from)->mean_ns, (to)->deviation_ns = (from)->deviation_ns,               \
	 (to)->min_ns = (from)->min_ns, (to)->max_ns = (from)->max_ns,                             \
	 (to)->cut_ns = (from)->cut_ns, (to)->runs = (from)->runs,                                 \
	 (to)->retaken = (from)->retaken, (to)->disturbed = (from)->disturbed,                     \
	 (to)->cut_runs = (from)->cut_runs)

struct memory {
	char code[STINT_CODE_SIZE];
	struct stint_cache_entry entry;
	const struct record *record; /* in the entry; NULL if there is none that serves */
};

struct recall {
	struct tuning *tuning;
	struct request *request; /* for the workers' spec; NULL without workers */
	stint_claim *claim;
	bool complete;
	struct memory memories[];
};

static int unpack_request(const stint_invoker *invoker, struct request **ret)
{
	AUTO_MESSAGE struct message copy = {0};

	if (invoker->options.kind == STINT_WORKER_NONE)
		return 0;
	for (; copy.fd_count < STREAMS; copy.fd_count++)
		copy.fds[copy.fd_count] =
			fcntl(invoker->request.fds[copy.fd_count], F_DUPFD_CLOEXEC, STREAMS);
	buffer_put(&copy.body, invoker->request.body.data, invoker->request.body.size);
	return buffer_check(&copy.body) ?: request_unpack(&copy, ret);
}

/* It finds an entry that ran out of time under any limit. */
static struct stint_cache_key key_of(const struct recall *recall, const char *name,
				     const char *code)
{
	const struct stint_tune_options *options = &recall->tuning->options;

	return (struct stint_cache_key)STINT_INIT(
		stint_cache_key, .key = options->key, .name = name, .code = code,
		.device = options->device, .spec = recall->request ? &recall->request->spec : NULL,
		.timeout_ns = 1,
		.supervisor =
			recall->request ? recall->tuning->invoker->supervisor_name : "private");
}

static bool serves(const struct tuning *tuning, const struct stint_cache_entry *entry)
{
	const struct stint_tune_options *options = &tuning->options;
	const uint64_t limit_ns = tuning->race.rules.limit_ns ?: UINT64_MAX;
	const struct record *record = entry->data;

	if (entry->data_size != sizeof *record || record->version != RECORD_VERSION ||
	    record->standing > STINT_BROKEN)
		return false;
	if (record->standing == STINT_BROKEN)
		return entry->verdict != STINT_TIME || limit_ns <= entry->limit;
	if (record->standing == STINT_CUT_OFF)
		return !options->no_cutoff && options->cold_ns < entry->limit;
	return record->runs >= options->min_runs && (uint64_t)record->max_ns <= limit_ns;
}

static int look_up(struct recall *recall, size_t index)
{
	const struct tuning *tuning = recall->tuning;
	struct memory *memory = &recall->memories[index];
	const struct stint_cache_key key = key_of(recall, tuning->names[index], memory->code);
	int r = stint_cache_get(tuning->options.cache, &key, &memory->entry);

	if (r > 0 && serves(tuning, &memory->entry))
		memory->record = memory->entry.data;
	return r;
}

static bool was_held_against(const struct record *record, const char *code)
{
	return memcmp(record->leader, code, sizeof record->leader) == 0;
}

/* Whether all are known, and all that work were held against one that is still among them. */
static bool is_complete(const struct recall *recall)
{
	const struct memory *end = recall->memories + recall->tuning->count, *first = NULL;

	for (const struct memory *memory = recall->memories; memory < end; memory++) {
		if (!memory->record || (first && memory->record->standing == STINT_FIRST))
			return false;
		if (memory->record->standing == STINT_FIRST)
			first = memory;
	}
	for (const struct memory *memory = recall->memories; memory < end; memory++)
		if (memory->record->standing != STINT_BROKEN &&
		    !(first && was_held_against(memory->record, first->code)))
			return false;
	return true;
}

int recall_open(struct tuning *tuning, struct recall **ret)
{
	struct recall *recall =
		calloc(1, sizeof *recall + tuning->count * sizeof *recall->memories);
	CLEANUP(stint_cache_entry_release)
	struct stint_cache_entry none = STINT_INIT(stint_cache_entry);
	struct stint_cache_key whole;
	int r;

	if (!recall)
		return error_no_memory();
	*ret = recall;
	recall->tuning = tuning;
	r = unpack_request(tuning->invoker, &recall->request);
	for (size_t i = 0; r >= 0 && i < tuning->count; i++) {
		recall->memories[i].entry = none;
		r = identity_of(tuning, i, recall->memories[i].code);
	}
	/* One claim for the whole race, under which nothing is ever put. */
	whole = key_of(recall, "stint_tune", NULL);
	if (r >= 0)
		r = stint_cache_claim(tuning->options.cache, &whole, true, &none, &recall->claim);
	for (size_t i = 0; r >= 0 && !tuning->options.refresh && i < tuning->count; i++)
		r = look_up(recall, i);
	recall->complete = is_complete(recall);
	for (size_t i = 0; i < tuning->count; i++) {
		const struct record *record = recall->memories[i].record;

		tuning->race.entrants[i].absent =
			recall->complete || (record && record->standing >= STINT_SLOWER);
	}
	return r;
}

static const char *leader_code(const struct recall *recall)
{
	const struct race *race = &recall->tuning->race;

	return race->leader ? recall->memories[race->leader - race->entrants].code : NULL;
}

static bool stays_out(const struct recall *recall, const struct record *record)
{
	const struct race *race = &recall->tuning->race;

	if (record->standing == STINT_BROKEN)
		return true;
	if (!race->leader)
		return false;
	if (was_held_against(record, leader_code(recall)))
		return true;
	return record->standing == STINT_CUT_OFF ? standing_allowed_for_cold(race, record->cut_ns)
						 : record->low_ns > race->leader->form.spread.high;
}

bool recall_review(struct recall *recall)
{
	bool called = false;

	for (size_t i = 0; recall && !recall->complete && i < recall->tuning->count; i++) {
		struct entrant *entrant = &recall->tuning->race.entrants[i];

		if (entrant->absent && !stays_out(recall, recall->memories[i].record)) {
			entrant->absent = false;
			called = true;
		}
	}
	return called;
}

int recall_fill(const struct recall *recall, struct stint_ranking *ranking)
{
	for (size_t i = 0; recall && i < ranking->count; i++) {
		const struct memory *memory = &recall->memories[i];
		struct stint_score *score = ranking->scores[i];

		if (!recall->tuning->race.entrants[i].absent)
			continue;
		COPY_FIGURES(score, memory->record);
		score->verdict = memory->entry.verdict;
		score->cached = true;
		if (score->standing > STINT_SLOWER &&
		    !(score->message = strdup(memory->entry.message ?: "")))
			return error_no_memory();
	}
	return 0;
}

static int store(const struct recall *recall, const struct stint_score *score)
{
	const struct tuning *tuning = recall->tuning;
	struct stint_cache_key key =
		key_of(recall, score->name, recall->memories[score->candidate].code);
	struct record record = {.version = RECORD_VERSION};
	char median[UNITS_TEXT_MAX], summary[2 * UNITS_TEXT_MAX];
	const struct stint_cache_entry entry =
		STINT_INIT(stint_cache_entry, .verdict = score->verdict, .data = &record,
			   .data_size = sizeof record, .message = score->message ?: summary);
	int r = 0;

	COPY_FIGURES(&record, score);
	if (leader_code(recall))
		memcpy(record.leader, leader_code(recall), sizeof record.leader);
	snprintf(summary, sizeof summary, "%s, %s",
		 units_format_duration((uint64_t)score->median_ns, median),
		 stint_standing_name(score->standing));
	key.timeout_ns = score->standing == STINT_CUT_OFF ? (uint64_t)score->cut_ns
							  : tuning->race.rules.limit_ns;
	/* Running out of time would not displace what was there. */
	if (score->verdict == STINT_TIME)
		r = stint_cache_forget(tuning->options.cache, &key);
	return r < 0 ? r : stint_cache_put(tuning->options.cache, &key, &entry);
}

int recall_store(const struct recall *recall, const struct stint_ranking *ranking)
{
	int r = 0;

	for (size_t i = 0; r >= 0 && recall && !recall->complete && i < ranking->count; i++) {
		const struct stint_score *score = ranking->scores[i];

		/* An error is the host's, and the standings of a race that was stopped are
		 * unproved. */
		if (score->standing == STINT_BROKEN
			    ? !score->cached && score->verdict != STINT_ERROR
			    : !ranking->stopped)
			r = store(recall, score);
	}
	return MIN(r, 0);
}

void recall_free(struct recall *recall)
{
	if (!recall)
		return;
	for (size_t i = 0; i < recall->tuning->count; i++)
		stint_cache_entry_release(&recall->memories[i].entry);
	stint_claim_free(recall->claim);
	request_free(recall->request);
	free(recall);
}
