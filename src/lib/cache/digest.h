/* SHA-256: the code that is measured may be hostile, and must not pass for other code. */
#pragma once

#include <nettle/sha2.h>
#include <stint/cache.h>

#include "base/common.h"

static inline struct sha256_ctx digest_begin(void)
{
	struct sha256_ctx digest;

	sha256_init(&digest);
	return digest;
}

/* With its NUL, so that texts in a row stay apart. NULL counts as empty. */
static inline void digest_add_text(struct sha256_ctx *digest, const char *text)
{
	sha256_update(digest, strlen(text ?: "") + 1, (const uint8_t *)(text ?: ""));
}

void digest_finish(struct sha256_ctx *digest, char text[STINT_CODE_SIZE]);
