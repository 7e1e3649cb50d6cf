/* What an ELF file says of some offsets in it. The file is hostile, and may crash its reader. */
#pragma once

#include <fcntl.h>

#include "base/common.h"

#define SYMBOL_BYTES_MAX 512
/* The only way in which the reader may open a file. */
#define DEBUG_FILE_FLAGS (O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

enum frame_kind {
	FRAME_UNDESCRIBED,
	FRAME_POINTER, /* the frame pointer leads to the caller */
	FRAME_SIZED,   /* it does not, and the return address is at a known height */
	FRAME_OUTERMOST,
};

struct finding {
	uint32_t name;  /* an offset in the names, or 0 */
	uint16_t words; /* FRAME_SIZED: from the stack pointer, up to and with the return address */
	uint8_t frame;  /* an enum frame_kind */
	uint8_t reuses_pointer; /* FRAME_SIZED: the frame pointer's register may hold anything */
};

struct inquiry {
	const uint32_t *offsets; /* ascending */
	size_t count;
	struct finding *findings; /* one for each offset; this and the names start as zeros */
	char *names;
	size_t names_size;
};

/* Fills in what it can. It frees nothing, and is meant for a process of its own. */
void inquiry_answer(int fd, const struct inquiry *inquiry);
