/* One line of a file of jobs or of results. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

#define AUTO_JSON CLEANUP(json_decrefp)

/* Gives an object, or NULL for a blank line. */
int jsonline_parse(const char *text, size_t size, json_t **ret);

/* "a string", "an array" and so on. */
const char *jsonline_kind(const json_t *value);

/* Appends a member of an object, and the comma that follows it. */
void jsonline_put(struct buffer *to, const char *key, const json_t *value);
