/* Writing SVG with no script. Units are pixels, and text may hold any bytes. */
#pragma once

#include "base/buffer.h"

/* All text is in one monospaced font, so that its width is known. */
#define SVG_FONT_SIZE 12
#define SVG_CHARACTER_WIDTH 7.3

struct svg_area {
	double x, y, width, height;
};

/* A white page. The title is for a browser's tab, and is not drawn. */
void svg_begin(struct buffer *to, double width, double height, const char *title);
void svg_end(struct buffer *to);

/* What is drawn between these shows the tooltip under the pointer. */
void svg_begin_group(struct buffer *to, const char *tooltip);
void svg_end_group(struct buffer *to);

/* A colour is trusted, and is anything that CSS takes. */
void svg_rectangle(struct buffer *to, struct svg_area area, const char *colour);
void svg_line(struct buffer *to, double x1, double y1, double x2, double y2, const char *colour);

enum svg_anchor {
	SVG_START,
	SVG_MIDDLE,
	SVG_END,
};

struct svg_label {
	double x, y; /* y is the middle of the line */
	double room; /* longer text is cut, and ends with an ellipsis; 0 for no limit */
	enum svg_anchor anchor;
	const char *colour; /* NULL for black */
	bool bold;
};

void svg_label(struct buffer *to, struct svg_label label, const char *text);

/* The least of 1, 2 or 5 times a power of ten that divides a range into at most so many steps. */
double svg_tick_step(double range, int most);
