/* Emptying one slot's part of the BPF ledger. `born` is how many threads its box has had. */
#pragma once

#include <stint/report.h>

#include "base/common.h"

/* Fills in the report's threads, its processes and their total. */
int lives_take(int ledger, uint32_t slot, uint32_t born, struct stint_report *report);
void lives_forget(int ledger, uint32_t slot, uint32_t born);
