/* Durations, sizes and counts as people write them. */
#pragma once

#include "base/common.h"

#define UNITS_TEXT_MAX 32

/* A value that cannot be meant, zero included, is refused with the likely spelling. */
int units_parse_duration(const char *text, uint64_t *ret_ns);
int units_parse_size(const char *text, uint64_t *ret_bytes);
int units_parse_count(const char *text, uint64_t max, uint64_t *ret);

/* "250 ms", "1.5 s", "64 MiB". Each gives back its text. */
const char *units_format_duration(uint64_t ns, char text[UNITS_TEXT_MAX]);
const char *units_format_size(uint64_t bytes, char text[UNITS_TEXT_MAX]);

/* The same, in storage that lasts until the end of the block. */
#define DURATION(ns) units_format_duration(ns, (char[UNITS_TEXT_MAX]){0})
#define SIZE(bytes) units_format_size(bytes, (char[UNITS_TEXT_MAX]){0})
