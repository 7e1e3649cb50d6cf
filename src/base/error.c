#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[ERROR_MAX];

/* Formats apart from the message, since the arguments may point into it. */
static PRINTF_LIKE(2, 0) void compose(const char *cause, const char *format, va_list arguments)
{
	char text[ERROR_MAX];
	/* A long path must not push the cause out. */
	size_t room = sizeof text - (cause ? MIN(strlen(cause) + 2, sizeof text - 128) : 0);

	vsnprintf(text, room, format, arguments);
	if (cause) {
		size_t length = strlen(text);

		snprintf(text + length, sizeof text - length, ": %s", cause);
	}
	memcpy(message, text, strlen(text) + 1);
}

void error_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	compose(NULL, format, arguments);
	va_end(arguments);
}

int error_format_errno(const char *format, ...)
{
	int code = errno;
	char text[128];
	va_list arguments;

	va_start(arguments, format);
	compose(strerror_r(code, text, sizeof text), format, arguments);
	va_end(arguments);
	return code;
}

void error_prepend(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	compose(message, format, arguments);
	va_end(arguments);
}

const char *error_message(void)
{
	return message;
}

void error_keep(struct kept_error *kept, int code)
{
	if (kept->code)
		return;
	kept->code = code;
	memcpy(kept->message, message, strlen(message) + 1);
}

int error_recall(const struct kept_error *kept)
{
	if (kept->code)
		error_format("%s", kept->message);
	return kept->code;
}
