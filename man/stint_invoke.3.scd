stint_invoke(3)

# NAME

stint_invoke, stint_invoke_with, stint_result_release, stint_invoke_start, stint_pending_fd, stint_pending_wait, stint_pending_free - call a function with a time limit

# SYNOPSIS

```
#include <stint.h>

struct stint_invocation {
	size_t size;
	const char *name;
	const void *input;
	size_t input_size;
	uint64_t timeout_ns;
	void *output;
	size_t output_capacity;
	bool figures;
};

struct stint_result {
	size_t size;
	enum stint_verdict verdict;
	const void *data;
	size_t data_size;
	char *message;
	int exit_code, signal;
	int64_t wall_ns, function_ns, stated_ns, cpu_ns;
	struct stint_sched sched;
	void *storage;
};

int stint_invoke(stint_invoker *invoker, const char *name,
                 const void *input, size_t input_size,
                 uint64_t timeout_ns, struct stint_result *result);
int stint_invoke_with(stint_invoker *invoker,
                      const struct stint_invocation *invocation,
                      struct stint_result *result);
void stint_result_release(struct stint_result *result);

int stint_invoke_start(stint_invoker *invoker,
                       const struct stint_invocation *invocation,
                       stint_pending **ret);
int stint_pending_fd(stint_pending *pending);
int stint_pending_wait(stint_pending *pending, uint64_t timeout_ns,
                       struct stint_result *result);
void stint_pending_free(stint_pending *pending);
```

# DESCRIPTION

*stint_invoke*() runs the function _name_ in a worker, on up to *STINT_DATA_MAX*,
1 GiB, of input, and
waits. Any number of threads may call at once; each waits for a free worker.

The timeout counts from when the worker is asked. Waiting for a worker, copying,
the init and the check do not count. 0 is no limit. It holds while the caller is
stopped, and a call that ended in time is not late because the caller was.

A caller spins for up to 100 microseconds before it sleeps. One that makes calls in
quick succession from a worker's core is moved to another that it may use, and its
affinity is then as before.

*stint_invoke_with*() has two more choices. _output_ is where the output is to go, in
a writable buffer of *stint_shared_new*(3). _figures_ asks for _cpu_ns_ and _sched_,
which costs some tens of microseconds outside the call's time.

## The result

Initialise it with *STINT_INIT(stint_result)*. *stint_result_release*() frees what it
holds, so that it can be used again, and takes NULL.

_verdict_
	The worker lives on after *STINT_OK*; *STINT_FAILED*, when the function or its
	init failed; and *STINT_WRONG*, when its check did.

	It is replaced after *STINT_TIME*, when one of the three ran past its limit;
	*STINT_SIGNAL*, a crash; *STINT_EXIT*, with any status; *STINT_MEMORY*;
	*STINT_SYSCALL*; *STINT_CANCELLED*; and the other verdicts of *stint-run*(1).

_data_, _data_size_
	The output of a function that succeeded, or NULL if it is empty.

_message_
	Why the verdict is not *STINT_OK*. It may hold any bytes from the worker.

_exit_code_, _signal_
	How the worker ended, if it did so itself.

_wall_ns_
	By the caller's clock, from asking to hearing. The worker cannot forge it. It
	includes the time that each side takes to wake.

_function_ns_
	By the worker's clock, around the function alone. More exact, and only as honest
	as the worker.

_stated_ns_
	From *stint_call_state_time*(3).

_cpu_ns_, _sched_
	For the worker's whole box, as in *stint_report*(3), if the function returned.
	_sched_ needs BPF, and its _blocked_ns_ is not measured.

A figure that is not known is *STINT_UNKNOWN*.

## Without waiting

*stint_invoke_start*() queues the same call, and copies the name and an input that is
not in a shared buffer. Queued calls begin in order.

*stint_pending_fd*() returns a descriptor that is readable once the call has ended.
Do not read or close it.

*stint_pending_wait*() waits for at most _timeout_ns_, as *stint_wait*(3) does, and
gives the result once.

*stint_pending_free*() frees the call. One that has not ended is cancelled, along with
its worker. It takes NULL.

# RETURN VALUE

0 with a result, whatever the function did. Else a negative *errno* value, with a
message in *stint_last_error*(3), and _result_ is untouched.

# ERRORS

*-ENOENT*
	No function has that name.

*-E2BIG*, *-EINVAL*
	The input is too large, or an argument is malformed.

*-EAGAIN*, *-EALREADY*
	The pending call has not ended; its result has been taken.

*-ESTALE*
	A new worker is needed, and the caller's program has been replaced on disk.

*-EPIPE*
	The supervisor has ended.

Also those of *stint_invoker_new*(3), when a new worker cannot start.

# EXAMPLES

```
#include <stdio.h>
#include <stint.h>

static int twice(stint_call *call, void *data)
{
	size_t size;
	const int *in = (const int *)stint_call_input(call, &size);

	if (size != sizeof *in)
		return stint_call_fail(call, "expected one int");
	*(int *)stint_call_output(call, sizeof *in) = 2 * *in;
	return 0;
}

int main(int argc, char **argv)
{
	struct stint_result result = STINT_INIT(stint_result);
	stint_supervisor *supervisor = NULL;
	stint_invoker *invoker = NULL;
	int x = 21;

	stint_register("twice", twice, NULL, NULL);
	stint_worker_main(argc, argv);
	if (stint_open(NULL, &supervisor) < 0 ||
	    stint_invoker_new(supervisor, NULL, &invoker) < 0 ||
	    stint_invoke(invoker, "twice", &x, sizeof x, STINT_SEC, &result) < 0)
		fprintf(stderr, "%s\\n", stint_last_error());
	else if (result.verdict == STINT_OK)
		printf("%d\\n", *(const int *)result.data); /* 42 */
	stint_result_release(&result);
	stint_invoker_free(invoker);
	stint_close(supervisor);
}
```

# SEE ALSO

*stint*(3), *stint_register*(3), *stint_invoker_new*(3), *stint*(7)
