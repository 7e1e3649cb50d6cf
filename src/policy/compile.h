/* Turns a policy in the OCI format into a filter, with libseccomp. */
#pragma once

#include "model/filter.h"

/* Appends what filter_parse reads. The name is for messages; the flags are enum filter_flags. */
int policy_compile(const char *name, const char *text, size_t size, unsigned flags,
		   struct buffer *to);

/* Fails where policy_compile does. Appends a line for each part of the text that has no effect. */
int policy_warnings(const char *name, const char *text, size_t size, struct buffer *to);
