#include "cli/progress.h"

#include <inttypes.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"

#define BAR_WIDTH 24
#define DEFAULT_COLUMNS 80
#define REDRAW_NS (100 * STINT_MSEC)
#define ERASE_REST "\033[K"

void progress_start(struct progress *progress, bool wanted)
{
	const char *terminal = getenv("TERM");

	*progress = (struct progress){
		.enabled = wanted && isatty(STDERR_FILENO) && terminal && !streq(terminal, "dumb"),
		.started = clock_now(),
	};
}

static bool in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

static void put_bar(struct buffer *to, uint64_t done, uint64_t total, uint64_t elapsed_ns)
{
	double part = (double)MIN(done, total) / (double)total;
	uint64_t left;

	buffer_printf(to, "[");
	for (int i = 1; i <= BAR_WIDTH; i++)
		buffer_put(to, i <= part * BAR_WIDTH ? "#" : " ", 1);
	buffer_printf(to, "] %" PRIu64 "/%" PRIu64, done, total);
	if (done == 0)
		return;
	left = (uint64_t)((double)elapsed_ns / STINT_SEC * (1 - part) / part + 0.5);
	buffer_printf(to, " ETA %" PRIu64 ":%02" PRIu64, left / 60, left % 60);
}

/* A line that wraps cannot be drawn over. No character is wider than it has bytes. */
static void cut_to_terminal(struct buffer *line)
{
	struct winsize window = {0};

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) < 0 || window.ws_col == 0)
		window.ws_col = DEFAULT_COLUMNS;
	if (line->size <= window.ws_col)
		return;
	line->size = window.ws_col;
	while ((line->data[line->size] & 0xc0) == 0x80)
		line->size--;
}

void progress_update(struct progress *progress, uint64_t done, uint64_t total, const char *note)
{
	AUTO_BUFFER struct buffer line = {0};
	uint64_t now = clock_now();

	if (!progress->enabled || (progress->shown && now - progress->drawn < REDRAW_NS) ||
	    in_background())
		return;

	buffer_printf(&line, "\r");
	if (total > 0)
		put_bar(&line, done, total, now - progress->started);
	else
		buffer_printf(&line, "%" PRIu64, done);
	buffer_printf(&line, "  ");
	text_put_escaped(&line, note ? note : "");
	cut_to_terminal(&line);
	buffer_printf(&line, ERASE_REST);
	progress->shown = io_write_all(STDERR_FILENO, line.data, line.size) >= 0;
	progress->drawn = now;
}

void progress_clear(struct progress *progress)
{
	if (progress->shown)
		io_write_all(STDERR_FILENO, "\r" ERASE_REST, strlen("\r" ERASE_REST));
	progress->shown = false;
}
