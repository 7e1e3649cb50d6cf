/* A run's profile: from samples, while it lasts, to the paths of calls that they show. */
#pragma once

#include "recorder/sink.h"
#include "recorder/symbols.h"

#define NAME_OF_LOST "[lost samples]"

struct sampler {
	struct spaces spaces;
	struct stacks stacks;
	uint64_t samples;
};

struct call_path {
	const char **names; /* the thread's first, and the leaf's last */
	size_t depth;
	uint64_t samples;
};

struct call_paths {
	struct call_path *paths; /* distinct, and in the order of their names */
	size_t count;
	uint64_t samples;
	struct remarks remarks;
	struct symbols *symbols;
};

/* In the program's mount namespace. `proc` is the host's /proc, and is needed while it records. */
int sampler_new(int proc, struct sampler **ret);
void sampler_free(struct sampler **sampler);

void sampler_add(struct sampler *sampler, const struct event_sample *sample);

/* This parses the box's files. The paths start as zeros, and must not outlive the sampler. */
int sampler_conclude(const struct sampler *sampler, uint64_t lost, struct call_paths *to);
void call_paths_free(struct call_paths *paths);
