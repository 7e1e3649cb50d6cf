/* Showing text that came from a user or a box, and may hold any bytes. */
#pragma once

#include "base/buffer.h"

/* Appends a JSON string, or null for NULL. A byte that is not UTF-8 becomes U+FFFD. */
void text_put_json(struct buffer *to, const char *text);

/* Appends one line that is safe on a terminal: controls and bytes that are not UTF-8 as \xNN. */
void text_put_escaped(struct buffer *to, const char *text);

/* Finds the name that was probably meant. Start with {.typed = ...}, and offer each name. */
struct text_guess {
	const char *typed;
	const char *best; /* NULL while none is close */
	size_t distance;
};

void text_guess_offer(struct text_guess *guess, const char *name);
