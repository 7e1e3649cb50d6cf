/* Writing JSON on one line, with no library to load. A key is NULL outside an object. */
#pragma once

#include "base/buffer.h"

/* The bracket is '{' or '['; to close, '}' or ']'. */
void json_begin(struct buffer *to, const char *key, char bracket);
void json_end(struct buffer *to, char bracket);

void json_put_null(struct buffer *to, const char *key);
void json_put_bool(struct buffer *to, const char *key, bool value);
/* These write null for NULL, and for a negative figure. */
void json_put_text(struct buffer *to, const char *key, const char *text);
void json_put_figure(struct buffer *to, const char *key, int64_t figure);
