/* What a caller, its worker and the worker's init share. */
#pragma once

#include <stdatomic.h>
#include <stint/report.h>
#include <stint/worker.h>

#include "base/cpus.h"

/* In a worker's environment. The number changes with anything here that a worker sees. */
#define WORKER_VARIABLE "STINT_WORKER"
#define WORKER_PROTOCOL "2"

#define CALL_NAME_MAX 256
#define CALL_TEXT_MAX 1024
#define CALL_BUFFERS_MAX 256
#define FOLLOWERS_MAX 63

/* The worker gets the first WORKER_FDS, from FIRST_WORKER_FD up. Init gets them all. */
enum call_fd {
	CALL_FD_MAILBOX,
	CALL_FD_ANSWERED, /* an eventfd, from the worker; no one reads it, so no one can block on it
			   */
	CALL_FD_PARCELS,  /* a socket that brings the worker descriptors */
	WORKER_FDS,
	CALL_FD_CONTROL = WORKER_FDS,
	CALL_FD_RING,   /* an eventfd, from the caller to init */
	CALL_FD_NOTICE, /* an eventfd, from init to the caller */
	CALL_FDS,
};
#define FIRST_WORKER_FD 3

enum call_phase {
	PHASE_IDLE,
	PHASE_RUNNING,
	PHASE_FINISHED, /* init found the answer at the deadline */
	PHASE_EXPIRED,
};

static inline uint64_t call_state(uint32_t number, enum call_phase phase)
{
	return (uint64_t)number << 32 | phase;
}

/* Between the caller and init. The worker never sees it. */
struct control {
	/*
	 * The caller sets the deadline, and then PHASE_RUNNING. Whoever takes the state from there
	 * first decides the call, so a deadline can end no call but its own.
	 */
	_Atomic uint64_t state;
	_Atomic uint64_t deadline;
	/* Before and after the caller asked. A signal or a rival can hold it up in between. */
	_Atomic uint64_t asking_ns, asked_ns;
	/* Init will look by then, so the caller rings only for an earlier deadline. */
	_Atomic uint64_t armed;

	atomic_bool ready, ended;
	cpu_set_t cpus; /* once ready */

	/* The caller counts up and rings. Init fills in the box's totals, and catches up. */
	_Atomic uint32_t samples_wanted, samples_taken;
	int64_t cpu_ns;
	struct stint_sched sched;

	/* If this call expires, its caller will wait until no process is left in the box. */
	atomic_bool awaits_empty, emptied;
};

enum call_step {
	STEP_FIND,   /* the text is a name; the answer has `function` and `traits` */
	STEP_LOAD,   /* the same, with a shared object as parcel; its symbol follows the name */
	STEP_ATTACH, /* the input's buffer and size; a parcel unless the size is 0 */
	STEP_UNLOAD,
	STEP_FLUSH, /* standard output, which may block */
	STEP_INIT,
	STEP_RUN,
	STEP_CHECK,
};

enum call_trait {
	TRAIT_INIT = 1 << 0,
	TRAIT_CHECK = 1 << 1,
};

/* Buffer 0 is the mailbox's own room, and shared buffers count from 1. */
struct span {
	uint64_t offset, size;
	uint32_t buffer;
};

struct question {
	struct span input, output;
	uint32_t function;
	uint8_t step;
	uint8_t followers;
	bool spin : 1;   /* the caller has another CPU, so the worker should wait by spinning */
	bool parcel : 1; /* a descriptor is part of the input */
	bool reused : 1; /* the output's room holds an earlier call's bytes */
};

/*
 * Further calls of the same function, which share one question to save its cost. The worker goes on
 * to the next while they succeed and `window_ns` has not passed, and answers for the last that it
 * began. The deadline is later by the window, so that each has its whole limit.
 */
struct sequel {
	uint64_t window_ns;
	_Atomic uint32_t passed; /* how many succeeded before the one that is running */
	struct follower {
		uint64_t input_offset, input_size, output_offset;
		uint64_t previous_size; /* from the worker: of the output of the call before */
	} followers[FOLLOWERS_MAX];
};

struct answer {
	uint32_t error; /* 0, or an errno; the text then says why */
	uint16_t retire, unflushed;
	uint32_t function, traits;
	uint64_t output_size;
	int64_t function_ns, stated_ns;
};

/* Between the caller and the worker, which may write anything here at any time. */
struct mailbox {
	/* A cache line for each direction, and one that seldom changes. */
	_Alignas(128) _Atomic uint32_t asked;
	struct question question;
	_Alignas(128) _Atomic uint32_t answered;
	struct answer answer;
	_Alignas(128) _Atomic uint32_t worker_sleeps, caller_sleeps;
	_Alignas(128) _Atomic uint64_t begun_ns; /* when it last took up a question */
	char text[CALL_TEXT_MAX];
	struct sequel sequel;
};

/* The file is sparse. Offsets suit any page size. */
#define MAILBOX_INPUT (64 * KIB)
#define MAILBOX_OUTPUT (MAILBOX_INPUT + STINT_DATA_MAX)
#define MAILBOX_SIZE (MAILBOX_OUTPUT + STINT_DATA_MAX)

/* Up to this, the pages of an input or an output are kept for the next call. */
#define MAILBOX_KEPT (4 * MIB)

/* How long either side spins before it sleeps: a little more than a wake-up takes. */
#define CALL_SPIN_NS (100 * STINT_USEC)

static inline void spin_pause(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}
