/* The results as a table in Markdown, AsciiDoc or Org, with hyperfine's columns and a verdict. */
#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "cli/bench/results.h"

struct markup {
	const char *top, *rule, *bottom; /* before the headings, after them, and at the end */
	const char *row_end;
	void (*put_code)(struct buffer *to, const char *text);
};

/* With numeric references, which leave a reader of the markup nothing to act on. */
static void put_references(struct buffer *to, const char *text, const char *harmless)
{
	for (; *text; text++)
		buffer_printf(to,
			      ispunct((unsigned char)*text) && !strchr(harmless, *text) ? "&#%d;"
											: "%c",
			      *text);
}

/* Inside backticks, parsers differ over another backtick and over a bar. */
static void put_markdown_code(struct buffer *to, const char *text)
{
	if (*text && !strpbrk(text, "`|")) {
		buffer_printf(to, "`%s`", text);
		return;
	}
	buffer_printf(to, "<code>");
	put_references(to, text, "-./,=");
	buffer_printf(to, "</code>");
}

static void put_asciidoc_code(struct buffer *to, const char *text)
{
	buffer_printf(to, "`pass:[");
	put_references(to, text, "-./,=");
	buffer_printf(to, "]`");
}

/* Org's verbatim text cannot hold these, and elsewhere a zero-width space is its only escape. */
static void put_orgmode_code(struct buffer *to, const char *text)
{
	if (*text && !strpbrk(text, "=|") && *text != ' ' && text[strlen(text) - 1] != ' ') {
		buffer_printf(to, "=%s=", text);
		return;
	}
	for (; *text; text++)
		if (*text == '|')
			buffer_printf(to, "\\vert{}");
		else
			buffer_printf(to, ispunct((unsigned char)*text) ? "\u200b%c\u200b" : "%c",
				      *text);
}

static const struct markup markups[EXPORTS] = {
	[EXPORT_MARKDOWN] = {"", "|:---|---:|---:|---:|---:|:---|\n", "", " |\n",
			     put_markdown_code},
	[EXPORT_ASCIIDOC] = {"[cols=\"<,>,>,>,>,<\"]\n|===\n", "\n", "|===\n", "\n",
			     put_asciidoc_code},
	[EXPORT_ORGMODE] = {"", "|--+--+--+--+--+--|\n", "", " |\n", put_orgmode_code},
};

static void put_figures(const struct results *results, struct unit unit,
			const struct stint_score *score, struct buffer *to)
{
	const int64_t times[] = {score->mean_ns, score->min_ns, score->max_ns};
	const struct stint_score *fastest = results->ranking.fastest;

	for (size_t i = 0; i < LENGTH(times); i++) {
		buffer_printf(to, " | ");
		if (times[i] >= 0)
			buffer_printf(to, "%.*f", unit.decimals, (double)times[i] / unit.ns);
		if (i == 0 && score->deviation_ns >= 0)
			buffer_printf(to, " ± %.*f", unit.decimals,
				      (double)score->deviation_ns / unit.ns);
	}
	buffer_printf(to, " | ");
	if (fastest && score_is_timed(score) && !isnan(ratio_to_fastest(results, score).value))
		buffer_printf(to, "%.2f", ratio_to_fastest(results, score).value);
}

void format_markup(const struct results *results, enum export which, struct buffer *to)
{
	const struct markup *markup = &markups[which];
	const struct stint_score *fastest = results->ranking.fastest;
	const struct unit unit = unit_for(
		results->settings, MAX(fastest ? fastest->median_ns : 0, (int64_t)STINT_MSEC));
	struct stint_score *const *scores = results_in_order(results, ORDER_COMMAND);
	const char *const times[] = {"Mean", "Min", "Max"};

	buffer_printf(to, "%s| Command", markup->top);
	for (size_t i = 0; i < LENGTH(times); i++)
		buffer_printf(to, " | %s [%s]", times[i], unit.symbol);
	buffer_printf(to, " | Relative | Verdict%s%s", markup->row_end, markup->rule);
	for (size_t i = 0; i < results->ranking.count; i++) {
		AUTO_BUFFER struct buffer name = {0};

		text_put_escaped(&name, scores[i]->name);
		to->failed |= name.failed;
		buffer_printf(to, "| ");
		markup->put_code(to, name.failed ? "" : (char *)name.data);
		put_figures(results, unit, scores[i], to);
		buffer_printf(to, " | %s%s",
			      score_is_timed(scores[i]) ? stint_standing_name(scores[i]->standing)
							: score_verdict(scores[i]),
			      markup->row_end);
	}
	buffer_printf(to, "%s", markup->bottom);
}
