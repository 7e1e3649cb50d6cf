/* What the timeline and the flame graph have in common. */
#pragma once

#include "base/svg.h"
#include "recorder/sink.h"

#define PICTURE_WIDTH 1200
#define PICTURE_MARGIN 12
#define PICTURE_LINE 18
#define PICTURE_FAINT "#59636e"

struct caption {
	const char *command, *summary;
	const struct remarks *remarks;
};

/* Begins an SVG with the caption, and room for so much below it. Gives where that room starts. */
double picture_begin(struct buffer *to, const struct caption *caption, double height);
