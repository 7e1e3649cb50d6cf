#include "cli/output.h"

#include <stdio.h>

#include "base/error.h"
#include "base/io.h"
#include "base/text.h"

#define LINE_WIDTH 80

const char *output_program = "stint";

void output_put_line(struct buffer *to, const char *text)
{
	buffer_printf(to, "%s: ", output_program);
	text_put_escaped(to, text);
	buffer_printf(to, "\n");
}

int output_failure(void)
{
	AUTO_BUFFER struct buffer line = {0};

	output_put_line(&line, error_message());
	io_write_all(STDERR_FILENO, line.data, line.size);
	return EXIT_STINT;
}

int output_flush(void)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return 0;
	clearerr(stdout);
	return error_errno("cannot write to standard output");
}

void output_wrapped(const char *text, int column)
{
	for (int at = column; *text; text += strspn(text, " ")) {
		int length = (int)strcspn(text, " ");

		if (at > column && at + 1 + length > LINE_WIDTH)
			at = printf("\n%*s", column, "") - 1;
		at += printf("%s%.*s", at > column ? " " : "", length, text);
		text += length;
	}
	putchar('\n');
}
