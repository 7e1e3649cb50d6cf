stint(3)

# NAME

stint, stint_last_error, stint_version - run untrusted code under limits, and measure it

# SYNOPSIS

```
#include <stint.h>

const char *stint_last_error(void);
const char *stint_version(void);

STINT_INIT(type, ...)
STINT_USEC, STINT_MSEC, STINT_SEC
```

Compile and link with *pkg-config --cflags --libs stint*. The header is valid C11
and C++20.

# DESCRIPTION

libstint runs commands in boxes, as *stint-run*(1) does, and calls functions in
them. A separate process, the supervisor, makes the boxes, so the caller is never forked and may have many
threads and much memory. The library never prints, exits or installs a signal
handler, and every call is thread-safe. Do not end a thread with *pthread_cancel*(3) while it is in one.

*stint_open*(3)
	Start and stop a supervisor, private or backed by *stintd*(8).

*stint_spec*(3)
	Say what a box may do.

*stint_run*(3)
	Run a command, with or without waiting.

*stint_report*(3)
	Read what happened.

*stint_register*(3)
	Offer functions in a worker.

*stint_invoker_new*(3)
	Start workers, load code into them, and share memory with them.

*stint_invoke*(3)
	Call a function with a time limit, with or without waiting.

*stint_tune*(3)
	Find the fastest of many functions, cutting off the hopeless ones.

*stint_cache*(3)
	Keep measurements between runs, and share them between processes.

*stint_join*(3)
	Say how two values for one key become one.

*stint_task*(3)
	Run many cooperative tasks that wait for boxes and for each other.

*stint_pipeline*(3)
	Have workers turn inputs into batches, leaving out those that hang or crash.

*stint_fork*(3)
	Keep an object usable across a fork.

*stint_host*(3)
	Describe the machine, and place threads and memory on it.

## Errors

A function that can fail returns a negative *errno* value. That means that stint
could not do the job. What the program did, such as crashing or running out of
time, is a verdict in the report, and the call returns 0.

*stint_last_error*() describes the calling thread's last failure: what was being
done, why it failed and, where there is one, the fix. The text lasts until that
thread's next call into the library. It may quote the caller's input unescaped.

## Structures

Each structure starts with its size, so that a program keeps working with a later
library. *STINT_INIT*() sets the size and the fields that are named, and leaves
the others at their defaults:

```
struct stint_spec spec = STINT_INIT(stint_spec, .time_ns = 2 * STINT_SEC);
```

An earlier library refuses, with *-E2BIG*, a structure that sets a field which it does not
know.

C++ wants the fields in the order of their declaration. All times are in
nanoseconds; *STINT_USEC*, *STINT_MSEC* and *STINT_SEC* convert.

## Fork

A forked child neither disturbs its parent's jobs and workers nor keeps them
alive, and may open a supervisor of its own. Freeing an inherited handle does not
affect the parent. Calling or cancelling through an inherited invoker or job fails
with *-ECHILD*, and shared buffers are not inherited.

## Version

*stint_version*() returns the version of the library in use, such as "0.1.0".

# EXAMPLES

```
#include <stdio.h>
#include <stint.h>

int main(void)
{
	const char *const command[] = {"sleep", "5", NULL};
	struct stint_spec spec = STINT_INIT(stint_spec, .time_ns = STINT_SEC);
	struct stint_report report = STINT_INIT(stint_report);
	stint_supervisor *supervisor = NULL;
	int r = stint_open(NULL, &supervisor);

	if (r == 0)
		r = stint_run(supervisor, command, &spec, &report);
	if (r == 0)
		puts(stint_verdict_name(report.verdict)); /* time */
	else
		fprintf(stderr, "%s\\n", stint_last_error());
	stint_report_release(&report);
	stint_close(supervisor);
	return r < 0;
}
```

# SEE ALSO

*stint*(1), *stint*(7), *stintd*(8)
