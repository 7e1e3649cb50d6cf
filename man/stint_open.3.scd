stint_open(3)

# NAME

stint_open, stint_close - start and stop a supervisor

# SYNOPSIS

```
#include <stint.h>

struct stint_options {
	size_t size;
	const char *supervisor;
};

int stint_open(const struct stint_options *options,
               stint_supervisor **ret);
void stint_close(stint_supervisor *supervisor);
```

# DESCRIPTION

*stint_open*() starts a supervisor, the process that makes and watches boxes, and
stores its handle in _\*ret_. Open one and use it for every run, from any number
of threads: it keeps prepared boxes ready, which makes later runs start sooner.

_options_ may be NULL. The environment variables of *stint*(1) apply. _supervisor_
is one of:

"private"
	The supervisor makes the boxes itself, with the caller's rights.

"system", or the path of a socket
	It plans each box with the caller's rights, and has *stintd*(8) make it, within
	the caller's quota. A path must have a slash.

NULL
	*STINT_SUPERVISOR*; else "system" for a caller that is not root, can connect, and
	is not in a Slurm job; else "private".

The choice holds for the life of the handle. A daemon that cannot be reached fails
*stint_open*(), and later each job that is started meanwhile: none falls back to a
private box.

*stint_close*() cancels what still runs, and returns when every box is gone. It
takes NULL. No other call on the handle may be in progress.

If the caller dies, the supervisor and every box die with it.

# RETURN VALUE

*stint_open*() returns 0, or a negative *errno* value with a message in
*stint_last_error*(3). After a failure _\*ret_ is untouched.

# FILES

_PREFIX/libexec/stint/stint-supervisor_
	The supervisor's program. The shared library finds it by a path relative to
	its own file; the static one by the prefix that it was built for.
	*STINT_LIBEXEC_DIR* overrides both.

# SEE ALSO

*stint*(1), *stint*(3), *stint_run*(3), *stintd*(8)
