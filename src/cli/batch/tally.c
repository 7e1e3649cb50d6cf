#include "cli/batch/tally.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "base/units.h"

#define ROW "  %-9s %8u"

void tally_count(struct tally *tally, enum stint_verdict verdict, const char *id,
		 const char *message, const char *hint)
{
	tally->ended++;
	if (tally->counts[verdict]++ == 0 && verdict != STINT_OK)
		tally->examples[verdict] = (struct tally_example){
			id, message ? strdup(message) : NULL, hint ? strdup(hint) : NULL};
}

void tally_free(struct tally *tally)
{
	for (size_t i = 0; i < TALLY_VERDICTS; i++) {
		free(pointer_take(&tally->examples[i].message));
		free(pointer_take(&tally->examples[i].hint));
	}
}

void tally_start(struct tally *tally, bool show_progress)
{
	tally->earlier = tally->ended;
	tally->started_ns = clock_now();
	progress_start(&tally->progress, show_progress);
}

void tally_show_progress(struct tally *tally, uint32_t running)
{
	char note[64];

	snprintf(note, sizeof note, "%u running, %u not ok", running,
		 tally->ended - tally->counts[STINT_OK]);
	progress_update(&tally->progress, tally->ended - tally->earlier,
			tally->total - tally->earlier, note);
}

static void put_row(const struct tally *tally, enum stint_verdict verdict, struct buffer *to)
{
	const struct tally_example *example = &tally->examples[verdict];

	if (tally->counts[verdict] == 0)
		return;
	buffer_printf(to, ROW, stint_verdict_name(verdict), tally->counts[verdict]);
	if (example->id) {
		buffer_printf(to, tally->counts[verdict] > 1 ? "  such as " : "  ");
		text_put_escaped(to, example->id);
		buffer_printf(to, ": ");
		text_put_escaped(to, example->message ?: "");
	}
	if (example->hint) {
		buffer_printf(to, "\n%22s", "");
		text_put_escaped(to, example->hint);
	}
	buffer_printf(to, "\n");
}

void tally_print(const struct tally *tally)
{
	AUTO_BUFFER struct buffer table = {0};
	char time[UNITS_TEXT_MAX];

	buffer_printf(&table, "stint: %u job%s in %s", tally->total, tally->total == 1 ? "" : "s",
		      units_format_duration(clock_now() - tally->started_ns, time));
	if (tally->earlier > 0)
		buffer_printf(&table, ", %u from an earlier run", tally->earlier);
	buffer_printf(&table, "\n");
	for (enum stint_verdict verdict = STINT_OK; verdict < TALLY_VERDICTS; verdict++)
		put_row(tally, verdict, &table);
	put_row(tally, STINT_ERROR, &table);
	if (tally->ended < tally->total)
		buffer_printf(&table, ROW "\n", "not run", tally->total - tally->ended);
	io_write_all(STDERR_FILENO, table.data, table.size);
}
