/* A timeline as one picture. Each column of pixels shows how its moment was shared. */
#include <math.h>
#include <stdio.h>

#include "base/units.h"
#include "recorder/picture.h"
#include "recorder/timeline.h"

#define THREAD_ROWS_MAX 100
#define LEFT 200
#define COLUMNS 900
#define BAR_HEIGHT 14
#define TICKS_MAX 9
#define INK "#1f2328"
#define KILL_COLOUR "#cf222e"

static const char *const colours[ACTIVITIES] = {
	[ACTIVITY_RUNNING] = "#2e9e6b",  [ACTIVITY_WAITING] = "#f2b134",
	[ACTIVITY_FOREIGN] = "#c2453c",  [ACTIVITY_IO] = "#7b61c9",
	[ACTIVITY_SLEEPING] = "#d3dde8",
};

struct row {
	uint32_t lane;
	double y; /* of the top of its bar */
	float shares[COLUMNS][ACTIVITIES];
};

struct chart {
	const struct timeline *timeline;
	int64_t spent[LANES][ACTIVITIES];
	struct row *row_of[LANES];
	size_t row_count;
	struct row rows[CPU_SETSIZE + THREAD_ROWS_MAX];
};

static double column_of(const struct chart *chart, int64_t instant)
{
	return COLUMNS * (double)instant / (double)MAX(chart->timeline->length, 1);
}

static void add_row(struct chart *chart, uint32_t lane)
{
	struct row *row = &chart->rows[chart->row_count++];

	row->lane = lane;
	chart->row_of[lane] = row;
}

/* The first thread, and then those that ran longest. */
static int compare_by_use(const void *a, const void *b, void *data)
{
	const struct chart *chart = data;
	const uint32_t one = *(const uint32_t *)a, other = *(const uint32_t *)b;
	const int64_t lead = chart->spent[FIRST_THREAD_LANE + other][ACTIVITY_RUNNING] -
			     chart->spent[FIRST_THREAD_LANE + one][ACTIVITY_RUNNING];

	return one == 0 || other == 0 || lead == 0 ? (int)one - (int)other : lead > 0 ? 1 : -1;
}

static int compare_by_process(const void *a, const void *b, void *data)
{
	const struct strand *threads = ((const struct chart *)data)->timeline->threads;
	const uint32_t one = *(const uint32_t *)a, other = *(const uint32_t *)b;

	return (int)(threads[one].leader - threads[other].leader) ?: (int)(one - other);
}

/* Gives how many threads there are, with a row or without. */
static size_t add_thread_rows(struct chart *chart)
{
	uint32_t threads[TIMELINE_THREADS];
	size_t count = 0;

	for (uint32_t i = 0; i < chart->timeline->thread_count; i++)
		if (timeline_thread(chart->timeline, i))
			threads[count++] = i;
	qsort_r(threads, count, sizeof *threads, compare_by_use, chart);
	qsort_r(threads, MIN(count, THREAD_ROWS_MAX), sizeof *threads, compare_by_process, chart);
	for (size_t i = 0; i < MIN(count, THREAD_ROWS_MAX); i++)
		add_row(chart, FIRST_THREAD_LANE + threads[i]);
	return count;
}

static void spread_slice(const struct chart *chart, const struct slice *slice, struct row *row)
{
	const double from = column_of(chart, slice->from), to = column_of(chart, slice->to);

	for (int column = (int)from; column < MIN(to, COLUMNS); column++) {
		const double covered = MIN(to, column + 1) - MAX(from, column);

		for (int i = 0; i < ACTIVITIES; i++)
			row->shares[column][i] += (float)(covered * (double)slice->spent[i] /
							  (double)(slice->to - slice->from));
	}
}

/* In pixels: this activity and those below it. What ran at all gets one. */
static int stacked_height(const float *shares, int activity)
{
	float sum = 0;

	for (int i = 0; i <= activity; i++)
		sum += shares[i];
	return MIN(MAX((int)lroundf(sum * BAR_HEIGHT), shares[ACTIVITY_RUNNING] > 0), BAR_HEIGHT);
}

/* One outline for each activity, which those drawn later cover from below. */
static void draw_bar(const struct row *row, struct buffer *to)
{
	for (int activity = ACTIVITIES - 1; activity >= 0; activity--) {
		int height = 0;

		buffer_printf(to, "<path fill=\"%s\" d=\"M%d %.0f", colours[activity], LEFT,
			      row->y + BAR_HEIGHT);
		for (int column = 0; column <= COLUMNS; column++) {
			const int next = column < COLUMNS && row->shares[column][activity] > 0
						 ? stacked_height(row->shares[column], activity)
						 : 0;

			if (next != height)
				buffer_printf(to, "H%dv%d", LEFT + column, height - next);
			height = next;
		}
		buffer_printf(to, "z\"/>");
	}
}

static void name_row(const struct chart *chart, const struct row *row, struct buffer *to)
{
	const struct strand *thread;

	if (row->lane < FIRST_THREAD_LANE) {
		buffer_printf(to, "CPU %u", row->lane);
		return;
	}
	thread = &chart->timeline->threads[row->lane - FIRST_THREAD_LANE];
	buffer_printf(to, "%s%s %d", thread->tid == thread->pid ? "" : "  ", thread->name,
		      thread->tid);
}

static void draw_row(const struct chart *chart, const struct row *row, struct buffer *to)
{
	const int64_t *spent = chart->spent[row->lane];
	const double middle = row->y + BAR_HEIGHT / 2.0;
	AUTO_BUFFER struct buffer name = {0}, tooltip = {0};
	char duration[UNITS_TEXT_MAX];

	name_row(chart, row, &name);
	name_row(chart, row, &tooltip);
	for (int i = 0; i < ACTIVITIES; i++)
		if (spent[i] > 0)
			buffer_printf(&tooltip, ", %s %s", activity_names[i],
				      units_format_duration(spent[i], duration));
	to->failed |= name.failed || tooltip.failed;
	if (to->failed)
		return;
	svg_begin_group(to, (char *)tooltip.data);
	svg_label(to, (struct svg_label){PICTURE_MARGIN, middle, .room = LEFT - PICTURE_MARGIN - 4},
		  (char *)name.data);
	draw_bar(row, to);
	svg_label(to,
		  (struct svg_label){PICTURE_WIDTH - PICTURE_MARGIN, middle, .anchor = SVG_END,
				     .colour = PICTURE_FAINT},
		  units_format_duration(spent[ACTIVITY_RUNNING], duration));
	svg_end_group(to);
}

static void draw_diamond(struct buffer *to, double x, double y)
{
	buffer_printf(to, "<path d=\"M%.1f %.1fl4 4-4 4-4-4z\" fill=\"white\" stroke=\"" INK "\"/>",
		      x, y - 4);
}

static void draw_birth_line(struct buffer *to, double x, double from, double until)
{
	buffer_printf(to,
		      "<path d=\"M%.1f %.1fV%.1f\" stroke=\"" INK "\" opacity=\".35\"/>"
		      "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2\" fill=\"" INK "\"/>\n",
		      x, from, until, x, from);
}

static const struct row *row_of_thread(const struct chart *chart, uint32_t thread)
{
	return thread < TIMELINE_THREADS ? chart->row_of[FIRST_THREAD_LANE + thread] : NULL;
}

static void draw_births_and_execs(const struct chart *chart, struct buffer *to)
{
	const struct timeline *timeline = chart->timeline;
	char tooltip[64];

	for (uint32_t i = 0; i < timeline->thread_count; i++) {
		const struct row *row = row_of_thread(chart, i);
		const struct row *creator = row_of_thread(chart, timeline->threads[i].creator);

		if (row && creator && row != creator)
			draw_birth_line(to, LEFT + column_of(chart, timeline->threads[i].born),
					creator->y + BAR_HEIGHT / 2.0, row->y + BAR_HEIGHT / 2.0);
	}
	for (size_t i = 0; i < timeline->exec_count; i++) {
		const struct exec *exec = &timeline->execs[i];
		const struct row *row = row_of_thread(chart, exec->thread);

		if (!row)
			continue;
		snprintf(tooltip, sizeof tooltip, "exec %s", exec->name);
		svg_begin_group(to, tooltip);
		draw_diamond(to, LEFT + column_of(chart, exec->at), row->y + BAR_HEIGHT / 2.0);
		svg_end_group(to);
	}
}

static void draw_axis(const struct chart *chart, double top, double bottom, struct buffer *to)
{
	const int64_t length = chart->timeline->length;
	const int64_t step = MAX(llround(svg_tick_step((double)length, TICKS_MAX)), 1);
	struct svg_label label = {
		.y = top - PICTURE_LINE / 2.0, .anchor = SVG_MIDDLE, .colour = PICTURE_FAINT};
	char text[UNITS_TEXT_MAX];

	for (int64_t at = 0; at <= length; at += step) {
		label.x = LEFT + round(column_of(chart, at)) + 0.5;
		svg_line(to, label.x, top, label.x, bottom, "#e6e9ec");
		svg_label(to, label, at > 0 ? units_format_duration(at, text) : "0");
	}
	label.x = PICTURE_WIDTH - PICTURE_MARGIN;
	label.anchor = SVG_END;
	svg_label(to, label, "ran");
}

/* Gives where the next key goes. */
static double label_key(struct buffer *to, double x, double y, const char *text)
{
	svg_label(to, (struct svg_label){x + 14, y, .colour = PICTURE_FAINT}, text);
	return x + 30 + (double)strlen(text) * SVG_CHARACTER_WIDTH;
}

static void draw_legend(double y, struct buffer *to)
{
	double x = PICTURE_MARGIN;

	for (int i = 0; i < ACTIVITIES; i++) {
		svg_rectangle(to, (struct svg_area){x, y - 5, 10, 10}, colours[i]);
		x = label_key(to, x, y, activity_names[i]);
	}
	draw_birth_line(to, x + 5, y - 4, y + 6);
	x = label_key(to, x, y, "fork or new thread");
	draw_diamond(to, x + 5, y);
	label_key(to, x, y, "exec");
}

static void draw_kill(const char *reason, double top, double bottom, struct buffer *to)
{
	char text[64];

	snprintf(text, sizeof text, "killed: %s", reason);
	svg_rectangle(to, (struct svg_area){LEFT + COLUMNS, top, 2, bottom - top + 6}, KILL_COLOUR);
	svg_label(to,
		  (struct svg_label){LEFT + COLUMNS, bottom + PICTURE_LINE, .anchor = SVG_MIDDLE,
				     .room = 2 * (PICTURE_WIDTH - LEFT - COLUMNS),
				     .colour = KILL_COLOUR, .bold = true},
		  text);
}

/* Gives how many threads there are. */
static size_t fill_chart(struct chart *chart, const cpu_set_t *cpus)
{
	const struct slice *slices = chart->timeline->slices;
	const struct slice *end = slices + chart->timeline->slice_count;
	size_t threads;

	for (const struct slice *slice = slices; slice < end; slice++)
		for (int i = 0; i < ACTIVITIES; i++)
			chart->spent[slice->lane][i] += slice->spent[i];
	FOR_EACH_CPU (cpu, cpus)
		add_row(chart, cpu);
	threads = add_thread_rows(chart);
	for (const struct slice *slice = slices; slice < end; slice++)
		if (chart->row_of[slice->lane])
			spread_slice(chart, slice, chart->row_of[slice->lane]);
	return threads;
}

static double begin_chart(const struct chart *chart, const struct recording_order *order,
			  size_t threads, struct buffer *to)
{
	struct remarks remarks = chart->timeline->remarks;
	const int cpus = CPU_COUNT(&order->cpus);
	char summary[128], wall[UNITS_TEXT_MAX];

	if (threads > THREAD_ROWS_MAX)
		remarks_add(&remarks,
			    "Only the %d threads that ran longest have rows. A trace in JSON has "
			    "them all",
			    THREAD_ROWS_MAX);
	threads += chart->timeline->threads_left_out;
	snprintf(summary, sizeof summary, "%zu thread%s on %d CPU%s for %s", threads,
		 threads == 1 ? "" : "s", cpus, cpus == 1 ? "" : "s",
		 units_format_duration(chart->timeline->length, wall));
	/* The axis and the legend take three lines and a half. */
	return picture_begin(to, &(struct caption){order->title, summary, &remarks},
			     PICTURE_LINE * ((double)chart->row_count + 3.5));
}

void timeline_draw(const struct timeline *timeline, const struct recording_order *order,
		   const struct recording_end *end, struct sink *sink)
{
	AUTO_FREE struct chart *chart = calloc(1, sizeof *chart);
	struct buffer *to = &sink->text;
	double top, bottom;

	to->failed |= !chart;
	if (!chart)
		return;
	chart->timeline = timeline;
	top = PICTURE_LINE + begin_chart(chart, order, fill_chart(chart, &order->cpus), to);
	bottom = top + PICTURE_LINE * ((double)chart->row_count + 1);
	draw_axis(chart, top, bottom, to);
	for (size_t i = 0; i < chart->row_count; i++) {
		struct row *row = &chart->rows[i];

		row->y = top + PICTURE_LINE * (double)i + (row->lane < FIRST_THREAD_LANE ? 4 : 16);
		draw_row(chart, row, to);
		sink_relieve(sink);
	}
	draw_births_and_execs(chart, to);
	draw_legend(bottom + PICTURE_LINE, to);
	if (*end->killed_for)
		draw_kill(end->killed_for, top, bottom, to);
	svg_end(to);
}
