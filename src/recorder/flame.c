#include "recorder/flame.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "recorder/picture.h"
#include "recorder/unwind.h"

#define GRAPH_WIDTH (PICTURE_WIDTH - 2 * PICTURE_MARGIN)
#define NARROWEST_FRAME 0.5
#define PADDING 3
#define TEXT_MAX (SYMBOL_BYTES_MAX + 64)

/* A semicolon parts the names, and a line that starts with # is a comment. */
static void fold_name(struct buffer *to, const char *name)
{
	const size_t start = to->size;

	text_put_escaped(to, name);
	for (size_t i = start; i < to->size; i++)
		if (to->data[i] == ';')
			to->data[i] = ':';
		else if (i == start && strchr("# ", to->data[i]))
			to->data[i] = '_';
}

void flame_fold(const struct call_paths *all, struct sink *sink)
{
	for (const struct call_path *path = all->paths; path < all->paths + all->count; path++) {
		for (size_t i = 0; i < path->depth; i++) {
			buffer_put(&sink->text, ";", i > 0);
			fold_name(&sink->text, path->names[i]);
		}
		buffer_printf(&sink->text, " %" PRIu64 "\n", path->samples);
		sink_relieve(sink);
	}
	/* The full stop keeps a tool that knows no comments from finding a count. */
	for (size_t i = 0; i < all->remarks.count; i++) {
		buffer_printf(&sink->text, "# ");
		fold_name(&sink->text, all->remarks.lines[i]);
		buffer_printf(&sink->text, ".\n");
	}
}

/* The paths that agree in their names up to and with this level's. */
struct frame {
	size_t level, first, end;
	uint64_t samples_before, samples;
};

static double width_of(const struct call_paths *all, uint64_t samples)
{
	return GRAPH_WIDTH * (double)samples / (double)all->samples;
}

static bool continues_frame(const struct call_path *previous, const struct call_path *path,
			    size_t level)
{
	if (path->depth <= level)
		return false;
	for (size_t i = level + 1; i-- > 0;)
		if (path->names[i] != previous->names[i] &&
		    !streq(path->names[i], previous->names[i]))
			return false;
	return true;
}

/* Moves on to the level's next frame that is wide enough to be seen. */
static bool next_frame(const struct call_paths *all, struct frame *frame)
{
	while (frame->end < all->count) {
		const struct call_path *first = &all->paths[frame->end];

		frame->first = frame->end++;
		frame->samples_before += frame->samples;
		frame->samples = first->samples;
		if (first->depth <= frame->level)
			continue;
		while (frame->end < all->count &&
		       continues_frame(first, &all->paths[frame->end], frame->level))
			frame->samples += all->paths[frame->end++].samples;
		if (width_of(all, frame->samples) >= NARROWEST_FRAME)
			return true;
	}
	return false;
}

/* A function has the same warm colour wherever it is. */
static const char *colour_of(const char *name, size_t level)
{
	static const char *const warm[] = {"#f9a66c", "#fbbf6b", "#f7906e", "#fcd277",
					   "#f8b195", "#f4a259", "#fac898", "#f68e5f"};
	unsigned hash = 0;

	if (level == 0 && !streq(name, NAME_OF_LOST))
		return "#c5d3e0";
	if (streq(name, NAME_OF_KERNEL))
		return "#9fd0c7";
	if (*name == '[')
		return "#dcdcdc";
	while (*name)
		hash = hash * 31 + (uint8_t)*name++;
	return warm[(hash ^ hash >> 7) % LENGTH(warm)];
}

static bool fits(const char *text, double room)
{
	return (double)strlen(text) * SVG_CHARACTER_WIDTH <= room;
}

/* A template's arguments would push the function's own name out of sight. */
static void drop_template_arguments(const char *name, char *to)
{
	for (int depth = 0; *name; name++) {
		depth -= *name == '>' && depth > 0;
		if (depth == 0)
			*to++ = *name;
		depth += *name == '<';
	}
	*to = '\0';
}

static const char *caption_of(const char *name, double percent, double room, char text[TEXT_MAX])
{
	size_t length;

	snprintf(text, TEXT_MAX, "%s", name);
	if (!fits(text, room) && !strstr(name, "operator") && strchr(name, '>'))
		drop_template_arguments(name, text);
	length = strlen(text);
	snprintf(text + length, TEXT_MAX - length, " %.0f%%", percent);
	if (!fits(text, room))
		text[length] = '\0';
	return text;
}

static void draw_frame(const struct call_paths *all, const struct frame *frame, double y,
		       struct buffer *to)
{
	const char *name = all->paths[frame->first].names[frame->level];
	const double width = width_of(all, frame->samples);
	const double percent = 100 * width / GRAPH_WIDTH;
	const struct svg_area area = {PICTURE_MARGIN + width_of(all, frame->samples_before), y,
				      MAX(width - 1, NARROWEST_FRAME), PICTURE_LINE - 1};
	struct svg_label label = {
		.x = area.x + PADDING, .y = y + area.height / 2, .room = area.width - 2 * PADDING};
	char text[TEXT_MAX];

	snprintf(text, sizeof text, "%s (%" PRIu64 " samples, %.1f%%)", name, frame->samples,
		 percent);
	svg_begin_group(to, text);
	svg_rectangle(to, area, colour_of(name, frame->level));
	if (label.room >= 3 * SVG_CHARACTER_WIDTH)
		svg_label(to, label, caption_of(name, percent, label.room, text));
	svg_end_group(to);
}

void flame_draw(const struct call_paths *all, const char *command, const struct recording_end *end,
		struct sink *sink)
{
	char summary[200], wall[UNITS_TEXT_MAX];
	size_t levels = 0;
	double y;

	while (next_frame(all, &(struct frame){.level = levels}))
		levels++;
	snprintf(summary, sizeof summary,
		 "%" PRIu64
		 " samples at %d Hz in %s%s%s. Width is CPU time, and callers are below.",
		 all->samples, SAMPLES_A_SECOND,
		 units_format_duration(end->ended_ns - end->started_ns, wall),
		 *end->killed_for ? ", until killed: " : "", end->killed_for);
	y = picture_begin(&sink->text, &(struct caption){command, summary, &all->remarks},
			  (double)levels * PICTURE_LINE);
	while (levels-- > 0) {
		for (struct frame frame = {.level = levels}; next_frame(all, &frame);) {
			draw_frame(all, &frame, y, &sink->text);
			sink_relieve(sink);
		}
		y += PICTURE_LINE;
	}
	svg_end(&sink->text);
}
