#include "base/svg.h"

#include "base/text.h"

static size_t character_length(const char *at)
{
	size_t length = 1;

	while ((at[length] & 0xc0) == 0x80)
		length++;
	return length;
}

/* Most of what takes three bytes or more, from Hangul on, is twice as wide. */
static size_t character_columns(const char *at)
{
	return (uint8_t)*at >= 0xe3 ? 2 : 1;
}

static void put_character(struct buffer *to, const char *at)
{
	if (strchr("<>&\"'", *at))
		buffer_printf(to, "&#%d;", *at);
	else if (after_prefix(at, "\xef\xbf\xbe") || after_prefix(at, "\xef\xbf\xbf"))
		buffer_printf(to, "\\xef\\xbf\\x%02x", (uint8_t)at[2]); /* UTF-8, but not XML */
	else
		buffer_put(to, at, character_length(at));
}

static void put_fitted(struct buffer *to, const char *text, size_t columns)
{
	AUTO_BUFFER struct buffer valid = {0};
	size_t needed = 0, used = 0;

	text_put_escaped(&valid, text);
	to->failed |= valid.failed;
	if (valid.failed)
		return;
	for (const char *at = (char *)valid.data; *at; at += character_length(at))
		needed += character_columns(at);
	for (const char *at = (char *)valid.data; *at; at += character_length(at)) {
		used += character_columns(at);
		if (needed > columns && used >= columns)
			break;
		put_character(to, at);
	}
	buffer_printf(to, "%s", needed > columns ? "…" : "");
}

static void put_title(struct buffer *to, const char *title)
{
	buffer_printf(to, "<title>");
	put_fitted(to, title, SIZE_MAX);
	buffer_printf(to, "</title>");
}

void svg_begin(struct buffer *to, double width, double height, const char *title)
{
	buffer_printf(to,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
		      "viewBox=\"0 0 %.0f %.0f\" font-size=\"%d\" xml:space=\"preserve\" "
		      "font-family=\"'DejaVu Sans Mono',Menlo,Consolas,monospace\">\n",
		      width, height, width, height, SVG_FONT_SIZE);
	put_title(to, title);
	svg_rectangle(to, (struct svg_area){0, 0, width, height}, "white");
}

void svg_end(struct buffer *to)
{
	buffer_printf(to, "</svg>\n");
}

void svg_begin_group(struct buffer *to, const char *tooltip)
{
	buffer_printf(to, "<g>");
	put_title(to, tooltip);
}

void svg_end_group(struct buffer *to)
{
	buffer_printf(to, "</g>\n");
}

void svg_rectangle(struct buffer *to, struct svg_area area, const char *colour)
{
	buffer_printf(to,
		      "<rect x=\"%.5g\" y=\"%.6g\" width=\"%.5g\" height=\"%.6g\" fill=\"%s\"/>\n",
		      area.x, area.y, area.width, area.height, colour);
}

void svg_line(struct buffer *to, double x1, double y1, double x2, double y2, const char *colour)
{
	buffer_printf(to, "<path d=\"M%.5g %.6gL%.5g %.6g\" stroke=\"%s\"/>\n", x1, y1, x2, y2,
		      colour);
}

void svg_label(struct buffer *to, struct svg_label label, const char *text)
{
	static const char *const anchors[] = {
		[SVG_START] = "",
		[SVG_MIDDLE] = " text-anchor=\"middle\"",
		[SVG_END] = " text-anchor=\"end\"",
	};

	buffer_printf(to, "<text x=\"%.5g\" y=\"%.6g\"%s%s", label.x, label.y + SVG_FONT_SIZE / 3.0,
		      anchors[label.anchor], label.bold ? " font-weight=\"bold\"" : "");
	if (label.colour)
		buffer_printf(to, " fill=\"%s\"", label.colour);
	buffer_printf(to, ">");
	put_fitted(to, text,
		   label.room > 0 ? (size_t)(label.room / SVG_CHARACTER_WIDTH) : SIZE_MAX);
	buffer_printf(to, "</text>\n");
}

double svg_tick_step(double range, int most)
{
	double least = range / most, power = 1;

	if (!(least > 1e-300 && least < 1e300))
		return 1;
	while (power > least)
		power /= 10;
	while (10 * power <= least)
		power *= 10;
	return power * (power >= least ? 1 : 2 * power >= least ? 2 : 5 * power >= least ? 5 : 10);
}
