/* The input is a file of jobs. One that is accepted must run to its end, in any number of shards.
 */
#include "base/strv.h"
#include "cli/batch/agenda.h"
#include "cli/batch/shard.h"
#include "fuzz.h"
#include "model/spec.h"

#define SHARDS 3

static void check_tags(const json_t *tags)
{
	AUTO_BUFFER struct buffer line = {0};
	AUTO_JSON json_t *echo = NULL;

	buffer_printf(&line, "{");
	jsonline_put(&line, "tags", tags);
	buffer_printf(&line, "\"last\": 0}");
	assert(!memchr(line.data, '\n', line.size));
	assert(jsonline_parse((const char *)line.data, line.size, &echo) == 0);
	assert(json_equal(tags, json_object_get(echo, "tags")));
}

static void check_turn(const struct agenda *agenda, uint32_t index)
{
	AUTO_JOBLINE struct jobline job = {0};

	assert(joblist_get(agenda->list, index, &job) == 0 && spec_check(&job.spec) == 0);
	assert(job.command[0] && joblist_find(agenda->list, job.id) == index);
	FOR_EACH_STRING (id, job.after)
		assert(agenda->items[joblist_find(agenda->list, *id)].verdict == STINT_OK ||
		       agenda->items[index].culprit != NO_INDEX);
	if (job.tags)
		check_tags(job.tags);
}

/* A job fails if its line has an odd length. Gives how many have ended. */
static uint32_t play(const struct joblist *list)
{
	CLEANUP(agenda_free) struct agenda agenda;
	uint32_t ended = 0;

	assert(agenda_init(&agenda, list) == 0);
	for (uint32_t index; (index = agenda_peek(&agenda)) != NO_INDEX; ended++) {
		agenda_take(&agenda);
		assert(!list->jobs[index].elsewhere);
		check_turn(&agenda, index);
		agenda_end(&agenda, index,
			   agenda.items[index].culprit != NO_INDEX ? STINT_SKIPPED
			   : list->jobs[index].size % 2            ? STINT_EXIT
								   : STINT_OK);
	}
	return ended;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct stint_spec defaults =
		STINT_INIT(stint_spec, .cores = 1, .env = (const char *const[]){"A=1", NULL});
	CLEANUP(joblist_free)
	struct joblist list = {"jobs", &defaults, .text = fuzz_bytes(data, size)};
	uint32_t ended = 0;

	if (joblist_parse(&list) < 0)
		return 0;
	for (uint32_t number = 1; number <= SHARDS; number++) {
		assert(shard_select((struct shard){number, SHARDS}, &list) == 0);
		ended += play(&list);
	}
	assert(ended == list.count);
	return 0;
}
