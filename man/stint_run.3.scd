stint_run(3)

# NAME

stint_run, stint_start, stint_job_fd, stint_wait, stint_cancel, stint_job_free - run a command in a box

# SYNOPSIS

```
#include <stint.h>

int stint_run(stint_supervisor *supervisor, const char *const command[],
              const struct stint_spec *spec, struct stint_report *report);

int stint_start(stint_supervisor *supervisor, const char *const command[],
                const struct stint_spec *spec, stint_job **ret);
int stint_job_fd(const stint_job *job);
int stint_wait(stint_job *job, uint64_t timeout_ns,
               struct stint_report *report);
int stint_cancel(stint_job *job);
void stint_job_free(stint_job *job);
```

# DESCRIPTION

*stint_run*() runs _command_, a list that ends with NULL, and waits for its
report. _spec_ may be NULL for the defaults. _report_ must have been initialised
with *STINT_INIT(stint_report)*, and is later released with
*stint_report_release*(3).

The environment, the working directory, the standard streams and the CPU affinity
are the calling thread's at the time of the call; *stintd*(8) ignores the affinity.
The command and its environment
may take up to 6 MiB together.

*stint_start*() starts the same job, and waits neither for its cores nor for its end. It
copies the command and the spec. In a burst it keeps pace with the supervisor, which may be
about twenty jobs behind.

*stint_job_fd*() returns a descriptor that is readable once the job has ended,
for *poll*(2) or *epoll*(7). It belongs to the job: do not read or close it.

*stint_wait*() waits for the report for at most _timeout_ns_. With 0 it only
looks, and with *STINT_FOREVER* it has no timeout. The timeout does not end the
job.

*stint_cancel*() ends the job with *STINT_CANCELLED*, unless it has ended already.
It does not wait, and another thread may call it during *stint_wait*().

*stint_job_free*() frees the job, and cancels it if it has not ended. It takes
NULL.

# RETURN VALUE

*stint_run*() and *stint_wait*() return 0 with a report, whatever the program did.
A program that was not found or is not executable is such a case: the verdict is
*STINT_ERROR*, and _exit_status_ is 127 or 126.

Failures are negative *errno* values, with a message in *stint_last_error*(3).

# ERRORS

*-EAGAIN*
	From *stint_wait*(): the job has not ended within the timeout.

*-EINVAL*, *-ERANGE*, *-E2BIG*, *-ENAMETOOLONG*
	The command is empty, or the spec is malformed, contradicts itself or is
	past a limit.

*-EDQUOT*, *-EPERM*, *-EUSERS*, *-ESHUTDOWN*
	From *stintd*(8): the job can never fit the quota; the quota forbids its policy,
	a device or the network; the caller's queue is full, or it asks too often; the daemon is stopping.

*-ETOOMANYREFS*
	For 10 s the user's sockets have held more unread descriptors than *ulimit -n* allows.

Any other value comes from opening a path of the spec, from a limit that the host
cannot enforce, or from a failed step of the set-up. The program has then not run.

# EXAMPLES

Do other work until a job ends:

```
stint_job *job;
int r = stint_start(supervisor, command, &spec, &job);

if (r == 0) {
	while ((r = stint_wait(job, 100 * STINT_MSEC, &report)) == -EAGAIN)
		show_progress();
	stint_job_free(job);
}
```

# SEE ALSO

*stint-run*(1), *stint*(3), *stint_open*(3), *stint_report*(3), *stint_spec*(3)
