/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The map "ledger", in which threads that have ended leave their accounts for the supervisor. */
#pragma once

#include "events.h"

/* A box's later threads share the entry after these. */
#define LEDGER_THREADS 1024
#define LEDGER_ENTRIES 65536
#define LATENCY_BUCKETS 20

struct ledger_key {
	__u32 slot, thread;
};

/* Nothing but sums. */
struct account {
	__s64 held; /* the time between switches */
	__s64 ran;  /* what the scheduler counted of that */
	__s64 waiting, sleeping, io;
	__s64 switches, preemptions, migrations;
	__s64 minor_faults, major_faults;
	__s64 latency[LATENCY_BUCKETS];
};

struct ledger_entry {
	struct account account;
	__s64 born, died;
	__u32 leader; /* as in events.h */
	__s32 pid, tid, parent;
	char name[NAME_BYTES];
};
