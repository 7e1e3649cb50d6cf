/* The denials that a box's safety rests on. They hold whatever the policy says. */
#pragma once

#include "policy/diagram.h"

/* What becomes of a call to which the policy gives this action. The flags are enum filter_flags. */
int guards_apply(struct diagram *diagram, const char *call, unsigned flags, uint32_t action);

/* Whether the call fails whatever its arguments, in every box. */
bool guards_forbid(const char *call);
