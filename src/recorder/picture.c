#include "recorder/picture.h"

double picture_begin(struct buffer *to, const struct caption *caption, double height)
{
	const double top = 2 * PICTURE_MARGIN + PICTURE_LINE * (2 + (int)caption->remarks->count);
	struct svg_label line = {
		.x = PICTURE_MARGIN,
		.y = PICTURE_MARGIN + PICTURE_LINE / 2.0,
		.room = PICTURE_WIDTH - 2 * PICTURE_MARGIN,
		.bold = true,
	};

	svg_begin(to, PICTURE_WIDTH, top + height + PICTURE_MARGIN, caption->command);
	svg_label(to, line, caption->command);
	line.bold = false;
	line.colour = PICTURE_FAINT;
	line.y += PICTURE_LINE;
	svg_label(to, line, caption->summary);
	line.colour = "#9a4a00";
	for (size_t i = 0; i < caption->remarks->count; i++) {
		line.y += PICTURE_LINE;
		svg_label(to, line, caption->remarks->lines[i]);
	}
	return top;
}
