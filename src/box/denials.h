/* Answering and counting the calls that a filter sends to its listener. */
#pragma once

#include "box/page.h"
#include "model/filter.h"

/* Takes one call. Gives 1, and leaves it unanswered, if the policy kills for it. */
int denials_answer(int listener, const struct filter *filter, struct page *page);
