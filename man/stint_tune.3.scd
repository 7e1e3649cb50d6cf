stint_tune(3)

# NAME

stint_tune, stint_ranking_release, stint_standing_name - find the fastest of several functions

# SYNOPSIS

```
#include <stint.h>

struct stint_candidate {
	size_t size;
	const char *name;
	const char *function;
	const void *input;
	size_t input_size;
	const char *code;
};

struct stint_ranking {
	size_t size;
	struct stint_score **scores;
	size_t count;
	const struct stint_score *fastest;
	bool clear, stopped;
	int cache_error;
};

int stint_tune(stint_invoker *invoker,
               const struct stint_candidate *candidates, size_t count,
               const struct stint_tune_options *options,
               struct stint_ranking *ranking);
void stint_ranking_release(struct stint_ranking *ranking);
const char *stint_standing_name(enum stint_standing standing);
```

# DESCRIPTION

*stint_tune*() calls each of up to *STINT_CANDIDATES_MAX*, 10,000, candidates
in the workers of _invoker_, one
call at a time, and ranks them by their median time. It cuts off, stops, takes disturbed
calls again and names a winner as *stint-bench*(1) describes. Give it an invoker with one
worker that nothing else is using.

A worker that was cut off or has crashed is replaced, and each candidate then warms up
again before it is timed. With *STINT_WORKER_NONE* no call can be cut off.

## Candidates

Initialise each with *STINT_INIT(stint_candidate, .name = ...)*. Names must differ.
_function_ is the registered or loaded function to call, and by default is _name_. A
candidate with an _input_ of its own gets that in place of the options', so one function
can compete against itself with other parameters.

## Options

_options_ may be NULL. Initialise them with *STINT_INIT(stint_tune_options)*. Zero, false
and NULL mean the default.

_input_, _input_size_, _output_, _output_capacity_
	As in *stint_invoke*(3). _output_ is cleared before each call.

_clock_
	What is ranked: *STINT_CLOCK_FUNCTION*, the default, is the result's _function_ns_;
	*STINT_CLOCK_WALL* is _wall_ns_, which a hostile worker cannot forge; and
	*STINT_CLOCK_STATED* is the time from *stint_call_state_time*(3), which each call must
	then state. Cut-offs go by wall time under any clock.

_timeout_ns_
	The limit for one call, which holds before any time is known too. Default: 60 s.

_budget_ns_
	Time for all calls beyond the least number. Default: 1 s.

_cold_ns_
	How much longer a candidate's first call in a worker may take. Raise it for functions
	that compile or load something then, or do that in their init. Default: 1 s divided by
	_count_, and at least 10 ms. With the default, those that never finished get a last try
	at the end, in which they share a quarter of the time that the others have had, if that
	is at least twice their longest.

_warmups_
	Untimed calls of each candidate in each worker. Default: 1.

_min_runs_, _max_runs_
	Timed calls of each, up to *STINT_RUNS_MAX*, 1,000,000.
	By default at least 10, and fewer for one that is
	far behind.

_no_cutoff_, _keep_disturbed_
	Measure every candidate in full. Count a disturbed call as it is.

_check_, _progress_, _data_
	*bool check(size_t candidate, const struct stint_result \*result, void \*data)* runs
	after each successful call, and false makes the candidate *STINT_WRONG*. It runs in the
	calling thread, out of a candidate's reach. One of *stint_register_check*(3) works too.

	*bool progress(size_t settled, size_t count, void \*data)* runs after each call, and false
	stops the tuning. So does *stint_invoker_kill*(3) during a call, and *stintd*(8) if it
	ends a worker that has outlasted the quota's _time_ while other tenants wait.

_cache_, _key_, _device_, _refresh_
	See *THE CACHE*.

## The ranking

Initialise it with *STINT_INIT(stint_ranking)*. *stint_ranking_release*() frees what it
holds, so that it can be used again, and takes NULL.

_scores_ has one score for each candidate, the best first. _fastest_ is the first, or NULL
if none worked. _clear_ says that each of the others was shown to be slower, or is out.
_stopped_ says that the tuning was ended early. A score has:

_candidate_, _name_
	Its index in _candidates_, and a copy of its name.

_standing_
	*STINT_FIRST*; *STINT_TIED*, if it was not shown to be slower than the first;
	*STINT_SLOWER*; *STINT_CUT_OFF*; *STINT_BROKEN*; or *STINT_UNTIMED*, after a stop. Only
	the first three have figures. *stint_standing_name*() gives a word for each, such as
	"cut-off", and NULL for any other value.

_verdict_, _message_
	*STINT_OK* with figures, *STINT_TIME* if it is cut off, and *STINT_CANCELLED* if it is
	untimed. For a broken one, those of the call that failed.

_median_ns_, _low_ns_, _high_ns_
	The median and its 95% confidence interval. With fewer than six runs that is just
	their range.

_mean_ns_, _deviation_ns_, _min_ns_, _max_ns_
	Of the same runs.

_cut_ns_
	The longest that a call of it ran before it was stopped.

_runs_, _retaken_, _disturbed_, _cut_runs_
	How many calls count; how many more were left out as disturbed; how many of those that
	count were disturbed; and how many of them were cut off, and count as that long.

_cached_
	It comes from the cache.

A figure that is not known is *STINT_UNKNOWN*.

# THE CACHE

With a _cache_ from *stint_cache_open*(3), each score is stored under:

- _key_, which is required, and must stand for the options' input: its shape, say;
- the candidate's name, its function's name, and its own input;
- its code: the bytes of a loaded object, or the builds of the program and all its
  libraries for a registered function. A candidate's _code_ takes the place of either,
  and is required for a function of a *STINT_WORKER_COMMAND* worker;
- the clock, and the code of _check_;
- the machine, _device_, and the placement, GPU, environment and limits of the invoker's
  spec.

If the cache has ranked these candidates against one winner, no call is made. Otherwise
new candidates race against the earlier winner and its ties, since times from another day
cannot separate close ones. Those that were broken, or are still plainly behind, stay out.
One that ran out of time is tried again under a longer _timeout_ns_, and one that was cut
off under _no_cutoff_ or a longer _cold_ns_. _refresh_ measures all again.

Callers with the same key wait for each other, in any process, so that they share one
measurement. A tuning that was stopped stores only failures. If storing fails, the ranking
is still returned, with a negative *errno* value in _cache_error_ and a message in
*stint_last_error*(3).

# RETURN VALUE

0 with a ranking, whatever the candidates did. Else a negative *errno* value, with a message
in *stint_last_error*(3), and _ranking_ is untouched.

# ERRORS

*-EINVAL*, *-ERANGE*
	An argument is malformed, or past its limit.

*-EEXIST*
	Two candidates have one name.

Also those of *stint_invoke*(3), and of reading the cache.

# EXAMPLES

```
const struct stint_candidate candidates[] = {
	STINT_INIT(stint_candidate, .name = "quicksort"),
	STINT_INIT(stint_candidate, .name = "radix sort"),
};
struct stint_tune_options options = STINT_INIT(stint_tune_options,
	.input = numbers, .input_size = sizeof numbers);
struct stint_ranking ranking = STINT_INIT(stint_ranking);

if (stint_tune(invoker, candidates, 2, &options, &ranking) < 0)
	fprintf(stderr, "%s\\n", stint_last_error());
else if (ranking.fastest)
	printf("%s%s\\n", ranking.fastest->name, ranking.clear ? "" : " (tied)");
stint_ranking_release(&ranking);
```

_examples/autotune_ in the source compiles and ranks 57 ways to multiply matrices.

# SEE ALSO

*stint*(3), *stint_invoker_new*(3), *stint_register*(3), *stint_cache*(3), *stint-bench*(1)
