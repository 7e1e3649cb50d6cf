stint_invoker_new(3)

# NAME

stint_invoker_new, stint_invoker_new_with, stint_invoker_free, stint_invoker_kill, stint_invoker_load, stint_invoker_unload, stint_shared_new, stint_shared_free - start workers, load code into them, and share memory with them

# SYNOPSIS

```
#include <stint.h>

struct stint_invoker_options {
	size_t size;
	enum stint_worker_kind kind;
	const char *const *command;
	uint32_t workers;
	bool no_spare;
};

int stint_invoker_new(stint_supervisor *supervisor,
                      const struct stint_spec *spec, stint_invoker **ret);
int stint_invoker_new_with(stint_supervisor *supervisor,
                           const struct stint_spec *spec,
                           const struct stint_invoker_options *options,
                           stint_invoker **ret);
void stint_invoker_free(stint_invoker *invoker);
int stint_invoker_kill(stint_invoker *invoker);

int stint_invoker_load(stint_invoker *invoker, const char *name, int fd,
                       const char *symbol);
int stint_invoker_unload(stint_invoker *invoker, const char *name);

int stint_shared_new(stint_invoker *invoker, size_t size, bool writable,
                     void **ret);
void stint_shared_free(stint_invoker *invoker, void *buffer);
```

# DESCRIPTION

An invoker is a pool of workers, each in a box of its own. Each gets a core of its
own too; without a placement in the spec, they share cores once none is free.
*stint_invoker_new*() returns when they have set up. With a placement in the spec it
waits for the cores, which the invoker then keeps. A worker that ends is replaced.
Idle workers use no CPU.

_spec_ may be NULL, and applies to each worker. Its _time_ns_ is the limit for each
step outside a call's timeout: starting and set-up, loading, an init and a check.
The default is 60 seconds. Standard input is _/dev/null_ unless it is given.
_cpu_time_ns_, _collect_ and the judging fields are refused. A worker's memory limit
covers its output, and not its input or the shared buffers.

## Options

*stint_invoker_new_with*() is the same with _options_, which may be NULL. Initialise
them with *STINT_INIT(stint_invoker_options, ...)*.

_kind_
	*STINT_WORKER_SELF*, the default, is the caller's own program, which must have
	called *stint_worker_main*(3). The box shows the libraries that it has loaded.

	*STINT_WORKER_COMMAND* is _command_, such as a Python script that registers its
	functions and calls *stint_worker_main*(3). The box shows libstint.

	*STINT_WORKER_STOCK* has only the functions that are loaded into it.

	*STINT_WORKER_NONE* runs calls in the caller's process, with no box, no limit
	and no protection. The supervisor and the spec are not used. The set-ups run
	now, and a timeout other than 0 is refused.

_workers_
	How many calls can run at once, up to 1024. 0 means 1.

_no_spare_
	By default each worker has a spare that has set up already, and takes over at
	once. That doubles the memory, on a GPU too. A new spare sets up on a vacant
	core, so as not to disturb a call. With no such core, or with _no_spare_, the
	next call waits for a new worker instead.

	A GPU is shared all the same: the calls just after a worker has ended run beside
	its teardown and the next spare's set-up. Use _no_spare_ where their times matter.

## Ending

*stint_invoker_kill*() ends the workers. Calls in progress get *STINT_CANCELLED*, and
later calls get fresh workers.

*stint_invoker_free*() ends the workers, cancels pending calls, and frees the shared
buffers. It takes NULL. No other call on the invoker may be in progress.

## Loading

*stint_invoker_load*() makes _symbol_ of the shared object in _fd_ callable as _name_.
A NULL _symbol_ is _name_. If the object has _symbol_\_init or _symbol_\_check, those are
its init and its check. All get NULL as their data. Many objects may use one symbol.

The object, of up to 1 GiB, is copied and tried in one worker at once. Other workers
load it at their first call of it. The libraries that it needs must be in the box's
view. A worker that links libstint statically needs *-rdynamic*.

*stint_invoker_unload*() frees the name, and each worker drops the object at its next
call. No call of it may be in progress. Until then an object's static data counts
against the worker's memory limit, as does all that an earlier call has not freed.

## Shared buffers

*stint_shared_new*() makes zeroed, page-aligned memory that workers see too. An input
or an output that lies in it is not copied. Workers can write to it only if it is
_writable_; the caller always can. An invoker may have 256.

*stint_shared_free*() frees one that no call is using. It takes NULL. An idle worker
keeps the memory of one that was not writable until its next call.

# RETURN VALUE

0, or a negative *errno* value with a message in *stint_last_error*(3).

# ERRORS

*-ECHILD*
	A worker ended or failed before it was ready.

*-ETIMEDOUT*
	It was not ready within the limit.

*-ENOEXEC*, *-ENOENT*, *-EEXIST*
	The object cannot be loaded, or ends the worker that tries; it lacks the symbol;
	the name is taken.

*-EFBIG*
	The caller's limit on the size of a file (*ulimit -f*) is too low. Each worker shares a
	sparse file in memory of a little over 2 GiB with it, and a shared buffer is a file too.

Also those of *stint_run*(3).

# NOTES

Those sparse files stay out of the caller's core dumps, and of *mlockall*(2) with *MCL_FUTURE*.
*MCL_CURRENT* fills the ones that exist, so call it before making an invoker, or add
*MCL_ONFAULT*.

# SEE ALSO

*stint*(3), *stint_register*(3), *stint_invoke*(3), *stint_pipeline*(3), *stint_spec*(3), *stint*(7)
