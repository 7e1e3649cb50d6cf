/* stint status */
#include <inttypes.h>
#include <jansson.h>
#include <pwd.h>
#include <stdio.h>
#include <stint/core.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/arguments.h"
#include "cli/entry.h"
#include "cli/output.h"
#include "model/service.h"

#define JOB_COLUMNS "%-14s  %-10s  %-11s  %-8s  %8s  "

const char private_dir_from_program[] = ".";

static struct choices {
	const char *supervisor;
	bool json;
} choices;

static const struct option_row options[] = {
	{"json", 0, OPTION_FLAG, offsetof(struct choices, json), .help = "print one line of JSON"},
	{"supervisor", 0, OPTION_TEXT, offsetof(struct choices, supervisor), "NAME",
	 .help = "system, or a socket's path (default: $STINT_SUPERVISOR, or system)"},
	{0},
};

static const struct usage usage = {
	"stint status",
	.purpose = "Show your quota and your jobs on a shared supervisor. Root sees all jobs.",
	.notes = "See stint-status(1).",
	.sets = (const struct option_set[]){{options, &choices}, {0}},
};

static uint64_t figure_of(const json_t *object, const char *key)
{
	return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "-";
}

static void put_words(struct buffer *to, const json_t *words, const char *separator)
{
	for (size_t i = 0; i < json_array_size(words); i++) {
		buffer_printf(to, "%s", i > 0 ? separator : "");
		text_put_escaped(to, json_string_value(json_array_get(words, i)) ?: "");
	}
}

static void put_allowed(struct buffer *to, const json_t *quota, const char *key)
{
	const json_t *list = json_object_get(quota, key);

	buffer_printf(to, "%-10s%s", key,
		      !json_is_array(list)    ? "any"
		      : json_array_size(list) ? ""
					      : "none");
	put_words(to, list, ", ");
	buffer_printf(to, "\n");
}

static void put_quota(struct buffer *to, const json_t *status)
{
	static const char *const counts[] = {"cores", "pids", "boxes", "queue"};
	const json_t *quota = json_object_get(status, "quota");
	char amount[UNITS_TEXT_MAX];

	buffer_printf(
		to, "Jobs run on CPUs %s, which %s.\n\nYour quota:\n", text_of(status, "cpus"),
		json_is_true(json_object_get(status, "reserved")) ? "no other process may use"
								  : "other processes may use too");
	for (size_t i = 0; i < LENGTH(counts); i++)
		buffer_printf(to, "%-10s%" PRIu64 "\n", counts[i], figure_of(quota, counts[i]));
	buffer_printf(to, "memory    %s\n",
		      units_format_size(figure_of(quota, "memory_bytes"), amount));
	buffer_printf(to, "time      %s\n",
		      units_format_duration(figure_of(quota, "time_ns"), amount));
	buffer_printf(to, "net       %s\n",
		      json_is_true(json_object_get(quota, "net")) ? "yes" : "no");
	put_allowed(to, quota, "policies");
	put_allowed(to, quota, "devices");
}

static void put_job(struct buffer *to, const json_t *job)
{
	const uid_t uid = (uid_t)figure_of(job, "uid");
	const struct passwd *user = getpwuid(uid);
	const uint64_t seconds = figure_of(job, "age_ns") / STINT_SEC;
	char number[UNITS_TEXT_MAX], state[2 * UNITS_TEXT_MAX], age[UNITS_TEXT_MAX];

	snprintf(number, sizeof number, "%u", uid);
	if (figure_of(job, "place") > 0)
		snprintf(state, sizeof state, "%.16s #%" PRIu64, text_of(job, "state"),
			 figure_of(job, "place"));
	else
		snprintf(state, sizeof state, "%.16s", text_of(job, "state"));
	snprintf(age, sizeof age, "%" PRIu64 ":%02u:%02u", seconds / 3600,
		 (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60));
	buffer_printf(to, JOB_COLUMNS, text_of(job, "id"), user ? user->pw_name : number, state,
		      text_of(job, "cpus"), age);
	put_words(to, json_object_get(job, "command"), " ");
	buffer_printf(to, "%s\n", json_is_true(json_object_get(job, "command_cut")) ? "..." : "");
}

static int put_status(struct buffer *to, const json_t *status)
{
	const json_t *jobs = json_object_get(status, "jobs");

	put_quota(to, status);
	if (json_array_size(jobs) == 0)
		buffer_printf(to, "\nNo jobs.\n");
	else
		buffer_printf(to, "\n" JOB_COLUMNS "COMMAND\n", "ID", "USER", "STATE", "CPUS",
			      "AGE");
	for (size_t i = 0; i < json_array_size(jobs); i++)
		put_job(to, json_array_get(jobs, i));
	return buffer_check(to);
}

static int show(void)
{
	AUTO_BUFFER struct buffer answer = {0};
	AUTO_BUFFER struct buffer text = {0};
	json_auto_t *status = NULL;
	json_error_t fault;
	int r = service_status(choices.supervisor, &answer);

	if (r < 0)
		return r;
	status = json_loadb((const char *)answer.data, answer.size, 0, &fault);
	if (!status)
		return error_set(EPROTO, "stintd's answer is not JSON: %s", fault.text);
	if (choices.json)
		printf("%.*s\n", (int)answer.size, (const char *)answer.data);
	else if ((r = put_status(&text, status)) >= 0)
		fwrite(text.data, 1, text.size, stdout);
	return r;
}

static int work(int argc, char **argv)
{
	int r = arguments_parse(&usage, argc, argv);

	if (r > 0)
		r = show();
	return r < 0 ? output_failure() : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	return cli_enter(work, argc, argv);
}
