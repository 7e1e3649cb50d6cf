#include "recorder/sink.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/io.h"

#define PIECE_BYTES (256 * KIB)
#define FILE_BYTES_MAX GIB

void sink_begin(struct sink *sink, int fd)
{
	struct stat status;

	*sink = (struct sink){.fd = fd};
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
	    !(fcntl(fd, F_GETFL) & O_APPEND) && ftruncate(fd, 0) < 0)
		error_keep(&sink->failure, error_errno("cannot empty the file"));
}

static int write_out(struct sink *sink)
{
	sink->written += sink->text.size;
	if (sink->written > FILE_BYTES_MAX)
		return error_set(EFBIG, "it would be larger than 1 GiB");
	return buffer_check(&sink->text)
		       ?: io_write_all(sink->fd, sink->text.data, sink->text.size);
}

static void flush(struct sink *sink)
{
	int r = sink->failure.code ? 0 : write_out(sink);

	if (r < 0)
		error_keep(&sink->failure, r);
	sink->text.size = 0;
}

void sink_relieve(struct sink *sink)
{
	if (sink->text.size >= PIECE_BYTES)
		flush(sink);
}

int sink_end(struct sink *sink)
{
	flush(sink);
	buffer_free(&sink->text);
	return sink->failure.code ? error_recall(&sink->failure) : 0;
}

void remarks_add(struct remarks *remarks, const char *format, ...)
{
	va_list arguments;

	if (remarks->count == LENGTH(remarks->lines))
		return;
	va_start(arguments, format);
	vsnprintf(remarks->lines[remarks->count++], sizeof *remarks->lines, format, arguments);
	va_end(arguments);
}
