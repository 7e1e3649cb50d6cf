/* The results as JSON and as CSV, in hyperfine's layouts and in seconds. */
#include <math.h>

#include "base/csv.h"
#include "base/json.h"
#include "cli/bench/results.h"

struct figure {
	const char *name;
	int64_t ns;
};

struct figures {
	struct figure usual[7], added[3];
};

static struct figures figures_of(const struct results *results, const struct stint_score *score)
{
	const struct form *form = &results->race->entrants[score->candidate].form;
	const bool timed = score_is_timed(score);

	return (struct figures){
		.usual = {{"mean", score->mean_ns},
			  {"stddev", score->deviation_ns},
			  {"median", score->median_ns},
			  {"user", timed ? form->user_ns : STINT_UNKNOWN},
			  {"system", timed ? form->system_ns : STINT_UNKNOWN},
			  {"min", score->min_ns},
			  {"max", score->max_ns}},
		.added = {{"median_low", score->low_ns},
			  {"median_high", score->high_ns},
			  {"cut_off_at",
			   score->standing == STINT_CUT_OFF ? score->cut_ns : STINT_UNKNOWN}},
	};
}

static double seconds(int64_t ns)
{
	return ns < 0 ? NAN : (double)ns / STINT_SEC;
}

static void json_put_seconds(struct buffer *to, const char *key, int64_t ns)
{
	json_put_figure(to, key, ns < 0 ? ns : ns / (int64_t)STINT_SEC);
	if (ns >= 0)
		buffer_printf(to, ".%09d", (int)(ns % (int64_t)STINT_SEC));
}

static void json_put_runs(const struct results *results, const struct stint_score *score,
			  bool times, struct buffer *to)
{
	const struct entrant *entrant = &results->race->entrants[score->candidate];

	json_begin(to, times ? "times" : "exit_codes", '[');
	for (uint32_t i = 0; score_is_timed(score) && i < entrant->lap_count; i++)
		if (entrant->laps[i].counted && times)
			json_put_seconds(to, NULL, lap_time(results->race, &entrant->laps[i]));
		else if (entrant->laps[i].counted)
			json_put_figure(to, NULL, entrant->laps[i].exit_code);
	json_end(to, ']');
}

static void json_put_result(const struct results *results, const struct stint_score *score,
			    struct buffer *to)
{
	const struct contender *contender = &results->lineup->contenders[score->candidate];
	const struct settings *settings = results->settings;
	const struct figures figures = figures_of(results, score);

	json_begin(to, NULL, '{');
	json_put_text(to, "command", contender->name);
	for (size_t i = 0; i < LENGTH(figures.usual); i++)
		json_put_seconds(to, figures.usual[i].name, figures.usual[i].ns);
	json_put_text(to, "verdict", score_verdict(score));
	json_put_text(to, "message", score->message);
	json_put_text(to, "standing", stint_standing_name(score->standing));
	for (size_t i = 0; i < LENGTH(figures.added); i++)
		json_put_seconds(to, figures.added[i].name, figures.added[i].ns);
	json_put_figure(to, "retaken", score->retaken);
	json_put_figure(to, "disturbed", score->disturbed);
	json_put_figure(to, "cut_runs", score->cut_runs);
	if (settings->parameter_count > 0) {
		json_begin(to, "parameters", '{');
		for (size_t i = 0; i < settings->parameter_count; i++)
			json_put_text(to, settings->parameters[i].name, contender->values[i]);
		json_end(to, '}');
	}
	json_put_runs(results, score, true, to);
	json_put_runs(results, score, false, to);
	json_end(to, '}');
}

void format_json(const struct results *results, struct buffer *to)
{
	const struct stint_ranking *ranking = &results->ranking;

	json_begin(to, NULL, '{');
	json_put_figure(to, "winner",
			ranking->clear ? (int64_t)ranking->fastest->candidate : STINT_UNKNOWN);
	json_put_bool(to, "interrupted", ranking->stopped);
	json_put_seconds(to, "shell_startup",
			 results->settings->shell ? results->runner->shell.wall_ns : STINT_UNKNOWN);
	json_begin(to, "results", '[');
	for (size_t i = 0; i < ranking->count; i++) {
		buffer_printf(to, i > 0 ? ",\n" : "\n");
		json_put_result(results, results->by_command[i], to);
	}
	buffer_printf(to, "\n]}\n");
}

static void csv_put_figures(struct csv *csv, const struct figure *figures, size_t count,
			    bool heading)
{
	for (size_t i = 0; i < count; i++)
		if (heading)
			csv_put_text(csv, figures[i].name);
		else
			csv_put_number(csv, seconds(figures[i].ns));
}

/* stint's own columns come last, so that hyperfine's keep their places. */
static void csv_put_row(const struct results *results, const struct stint_score *score,
			bool heading, struct csv *csv)
{
	const struct contender *contender = &results->lineup->contenders[score->candidate];
	const struct figures figures = figures_of(results, score);

	csv_put_text(csv, heading ? "command" : contender->name);
	csv_put_figures(csv, figures.usual, LENGTH(figures.usual), heading);
	for (size_t i = 0; i < results->settings->parameter_count; i++) {
		AUTO_BUFFER struct buffer name = {0};

		buffer_printf(&name, "parameter_%s", results->settings->parameters[i].name);
		csv->text.failed |= name.failed;
		csv_put_numeral(csv,
				heading && !name.failed ? (char *)name.data : contender->values[i]);
	}
	csv_put_text(csv, heading ? "verdict" : score_verdict(score));
	csv_put_text(csv, heading ? "standing" : stint_standing_name(score->standing));
	csv_put_figures(csv, figures.added, LENGTH(figures.added), heading);
	csv_end_row(csv);
}

void format_csv(const struct results *results, struct buffer *to)
{
	struct csv csv = {.text = *to};

	csv_put_row(results, results->by_command[0], true, &csv);
	for (size_t i = 0; i < results->ranking.count; i++)
		csv_put_row(results, results->by_command[i], false, &csv);
	*to = csv.text;
}
