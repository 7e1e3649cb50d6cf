stint_register(3)

# NAME

stint_register, stint_register_check, stint_register_setup, stint_worker_main, stint_call_input, stint_call_fd, stint_call_output, stint_call_result, stint_call_fail, stint_call_state_time, stint_call_retire - offer functions in a worker

# SYNOPSIS

```
#include <stint.h>

typedef int stint_function(stint_call *call, void *data);

int stint_register(const char *name, stint_function *function,
                   stint_function *init, void *data);
int stint_register_check(const char *name, stint_function *check);
int stint_register_setup(stint_function *setup, void *data);
void stint_worker_main(int argc, char **argv);

const void *stint_call_input(const stint_call *call, size_t *ret_size);
int stint_call_fd(const stint_call *call);
void *stint_call_output(stint_call *call, size_t size);
const void *stint_call_result(const stint_call *call, size_t *ret_size);
int stint_call_fail(stint_call *call, const char *format, ...);
void stint_call_state_time(stint_call *call, uint64_t ns);
void stint_call_retire(stint_call *call);
```

# DESCRIPTION

A worker is a process in a box that runs functions for a caller. It is started by
*exec*, usually of the caller's own program with the same arguments. That program
registers its functions and then calls *stint_worker_main*(), which returns at
once in the caller and never in a worker. Whatever *main* does before it is done in
each worker too.

## Registering

*stint_register*() gives a function a name of 1 to 255 bytes. _init_ may be NULL.
It runs before each call, with the same input and output. Both get _data_.

*stint_register_check*() adds a function that runs after each successful call of
_name_. If it fails, the verdict is *STINT_WRONG*.

*stint_register_setup*() adds a function that runs once in each worker, before any
call. Up to 64 run in order. If one fails, the worker is not used.

Only the function itself counts against a call's timeout and its times. The other
three each have the limit of *stint_invoker_new*(3).

Each returns 0 for success. Anything else fails the call.

## In a call

*stint_call_input*() gives the input. _ret_size_ may be NULL.

*stint_call_fd*() gives the descriptor of a *stint_pipeline*(3)'s input, or -1. The
worker closes it after the call, so give *fdopen*(3) a duplicate.

*stint_call_output*() sets the output's size and gives its bytes, up to 1 GiB or the
room that the caller gave in a shared buffer. Past that it returns NULL and fails
the call. It may be called again, and keeps what was written; use the pointer that
it returned last. New bytes are zeros, except in a shared buffer. To keep that
clearing out of the timed part, set the size in _init_.

Outside a pipeline, input and output that are not in a shared buffer are aligned to a
page in a worker.

*stint_call_result*() gives the output so far, as a check needs it.

*stint_call_fail*() fails the call with a message of up to 1023 bytes, and
returns -1. The first message stands. The worker lives on.

*stint_call_state_time*() passes on a time that the function measured itself, such
as a GPU's event timer.

*stint_call_retire*() has the worker replaced after this call, as when a device's
state may be spoilt.

A worker's standard output is flushed after each call, outside its time.

# RETURN VALUE

The three functions that register return 0 or a negative *errno* value: *-EEXIST*
for a name that is taken, *-ENOENT* for a check of an unknown name, and *-EINVAL*.

# ENVIRONMENT

*STINT_WORKER*
	Set by the library in a worker, until *stint_worker_main*() takes over. The
	worker's descriptors 3 to 5 must stay open until then.

# SEE ALSO

*stint*(3), *stint_invoker_new*(3), *stint_invoke*(3), *stint_pipeline*(3)
