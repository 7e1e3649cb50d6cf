/* The two forms of a profile. */
#pragma once

#include "recorder/sampler.h"

void flame_fold(const struct call_paths *all, struct sink *sink);
void flame_draw(const struct call_paths *all, const char *command, const struct recording_end *end,
		struct sink *sink);
