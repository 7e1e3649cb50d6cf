/* A report from a supervisor, and what is made of it. */
#include <jansson.h>

#include "cli/summary.h"
#include "fuzz.h"
#include "model/report.h"

static void render(const struct stint_report *report)
{
	AUTO_BUFFER struct buffer summary = {0};
	AUTO_FREE char *text = NULL;
	json_t *parsed;

	assert(report_json(report, &text) == 0 && !strchr(text, '\n'));
	parsed = json_loads(text, 0, NULL);
	assert(parsed);
	json_decref(parsed);
	summary_format(report, SUMMARY_LINE, &summary);
	summary_format(report, SUMMARY_FULL, &summary);
	for (size_t i = 0; i < summary.size; i++)
		assert(summary.data[i] >= ' ' || summary.data[i] == '\n');
}

static void consume(struct buffer bytes)
{
	struct reader from = reader_of(&bytes);
	struct stint_report report;

	if (report_unpack(&from, &report) == 0) {
		render(&report);
		report_release(&report);
	}
	buffer_free(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = fuzz_text(data, size);
	AUTO_BUFFER struct buffer valid = {0};
	struct stint_life lives[2] = {{.name = "a", .account.latency = {1, 2}}};
	const struct stint_report report = {
		.verdict = STINT_EXIT,
		.command = (char *[]){text, NULL},
		.message = text,
		.hint = text,
		.placement = {(int[]){0, 1}, 2, (int[]){0}, 1, true, false},
		.denied = (struct stint_denial[]){{"ptrace", 2}},
		.denied_count = 1,
		.processes = lives,
		.threads = lives,
		.process_count = 1,
		.thread_count = 2,
	};

	report_pack(&report, &valid);
	consume(fuzz_bytes(data, size));
	consume(fuzz_edited(&valid, data, size));
	return 0;
}
