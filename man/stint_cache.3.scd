stint_cache(3)

# NAME

stint_cache_open, stint_cache_close, stint_cache_get, stint_cache_put,
stint_cache_forget, stint_cache_claim, stint_claim_free,
stint_cache_entry_release, stint_cache_fingerprint, stint_code_of_file,
stint_code_of_fd, stint_code_of_function - store measurements, and share them

# SYNOPSIS

```
#include <stint.h>

int stint_cache_open(const struct stint_cache_options *options,
                     stint_cache **ret);
void stint_cache_close(stint_cache *cache);

int stint_cache_get(stint_cache *cache,
                    const struct stint_cache_key *key,
                    struct stint_cache_entry *entry);
int stint_cache_put(stint_cache *cache,
                    const struct stint_cache_key *key,
                    const struct stint_cache_entry *entry);
int stint_cache_forget(stint_cache *cache,
                       const struct stint_cache_key *key);
void stint_cache_entry_release(struct stint_cache_entry *entry);

int stint_cache_claim(stint_cache *cache,
                      const struct stint_cache_key *key, bool wait,
                      struct stint_cache_entry *entry,
                      stint_claim **ret);
void stint_claim_free(stint_claim *claim);

int stint_cache_fingerprint(const struct stint_cache_key *key,
                            char **ret);
int stint_code_of_file(const char *path, char code[STINT_CODE_SIZE]);
int stint_code_of_fd(int fd, char code[STINT_CODE_SIZE]);
int stint_code_of_function(stint_function *function,
                           char code[STINT_CODE_SIZE]);
```

# DESCRIPTION

The cache holds one result for each problem, candidate, code and fingerprint.
Many processes may use it at once. What a call has stored survives *kill -9*.

*stint_cache_open*() opens the cache in the options' _directory_, and makes it if
it is missing. The default is _$XDG_CACHE_HOME/stint_, or _~/.cache/stint_. It
starts no supervisor. Threads may share a handle, and the child of a *fork*(2)
may go on using it. Free its claims before *stint_cache_close*().

## Keys

Initialise each struct with *STINT_INIT*. Only _name_ is required. Each text has
at most *STINT_CACHE_TEXT_MAX*, 64 KiB.

_key_
	The problem, such as "matmul 512x512 f32". It must cover all that the result
	depends on and the rest does not: inputs, shared files and checks.

_name_, _code_
	The candidate, and a text that changes with its code.

_spec_, _timeout_ns_
	The spec that the candidate runs under, and a call's timeout, which stands in
	for the spec's _time_ns_.

_supervisor_
	Who runs the candidate's boxes, as in *stint_open*(3), and with the same default.
	A shared one is asked for its CPUs and the caller's quota, at most once a second.
	For a measurement in the caller's own process, give "private".

_device_
	Any text, for hardware other than the spec's GPU.

_join_, _join_data_
	The rule for a second success. See *stint_join*(3).

Each call adds the _fingerprint_, which *stint_cache_fingerprint*() gives as text
for the caller to *free*(3). It covers:

- the processor's model, features and microcode, the topology, and the kernel;
- the number and kind of cores that the spec gets, given the calling thread's
  affinity, or else the CPUs and the quota of *stintd*(8); and its _smt_, _cpuset_ and _node_;
- the model, firmware and driver of the spec's GPU, and _device_;
- the spec's limits, except those on time;
- a digest of the spec's _env_, policy, _device_ paths, _root_, _net_, _keep_env_ and
  _no_sandbox_. Of the variables that are inherited, only those named in _env_
  count.

The host's name is no part of it, so equal machines share their results.

## Entries

*stint_cache_put*() stores an entry's _verdict_, _message_, and the _data_size_
bytes at _data_: at most *STINT_CACHE_DATA_MAX*, 256 MiB, which it compresses
where that pays. The key
must have the limits that the result was got under. *STINT_ERROR*,
*STINT_CANCELLED* and *STINT_SKIPPED* say nothing about a candidate, and are
refused. Where there is an entry already:

- two successes are joined by the key's rule;
- running out of wall or CPU time replaces only doing so under a lower limit;
- any other result replaces the entry.

*stint_cache_get*() fills an entry, which *stint_cache_entry_release*() frees. It
also sets _stored_s_, the time of the last change, and _limit_, the limit that a
failure's verdict names. A candidate that ran out of time is found only by a key
that allows it no more time than it had then. Likewise one that ran into a
default limit on memory, scratch space or processes is not found once the caller or
its quota has more. A success is found under any time limit.

*stint_cache_forget*() removes an entry. Nothing else does, apart from
*stint-cache*(1).

## Sharing a measurement

*stint_cache_claim*() is *stint_cache_get*(), but where there is no entry it gives
one caller a claim. That one measures, puts its result, and calls
*stint_claim_free*(). With _wait_, the others sleep until then and get the entry.
If the claimant puts nothing, or dies, one of them gets the claim. A forked
child does not hold its parent's claims.

Callers that hold one claim while they wait for another must take them in the
same order. The wait does not yield a task's turn: among the tasks of one
process, use *stint_task_spawn_once*(3).

## Identifying code

These write a SHA-256 digest in hexadecimal.

*stint_code_of_file*() and *stint_code_of_fd*() read a regular file, and leave a
descriptor's position alone. Identify the descriptor that you load, since a path
may come to name another file.

*stint_code_of_function*() takes the function's place in the program or shared
object that holds it, and that object's build ID. Without one, it takes the
object's read-only memory and its file. Other libraries that the function calls
are not covered.

# RETURN VALUE

*stint_cache_get*() and *stint_cache_forget*() return 1 if there was an entry, and
0 if not. *stint_cache_put*() returns 1 if the entry changed, and 0 if not.
*stint_cache_claim*() returns 1 with an entry and a NULL claim, or 0 with a
claim. The others return 0. A failure is a negative *errno* value with a message
in *stint_last_error*(3), and stores nothing.

*-EBUSY*
	Another caller has the claim, and _wait_ is false.

*-EINTR*
	A signal handler without SA_RESTART ended the wait for a claim.

*-EDEADLK*
	The thread would wait for its own claim, or a join rule called the cache.

*-EBADMSG*
	The database is damaged. *stint cache clear* repairs it.

*-EPROTONOSUPPORT*, *-EEXIST*
	The database has a newer format, or is another program's.

*-ETIMEDOUT*
	Another process has kept the database locked for 60 s.

*-ENODEV*
	The driver does not describe the spec's GPU, and _device_ is not set.

*-E2BIG*, *-EFBIG*
	A text, or the value, is too large.

*-ENAMETOOLONG*
	The directory's absolute path has more than 487 bytes, which is SQLite's limit.

*-ELIBACC*, *-ELIBBAD*
	_libsqlite3.so.0_ or _libsnappy.so.1_ is missing or too old. The first cache loads each,
	unless the program is linked with its own copy.

A shared supervisor that cannot be reached gives the errors of *stint_open*(3).

# EXAMPLES

```
char code[STINT_CODE_SIZE];
struct stint_cache_key key = STINT_INIT(stint_cache_key,
	.key = "512x512", .name = "tiled", .code = code, .spec = &spec);
struct stint_cache_entry entry = STINT_INIT(stint_cache_entry);
stint_claim *claim;

if (stint_code_of_file("./tiled", code) < 0)
	return -1;
r = stint_cache_claim(cache, &key, true, &entry, &claim);
if (r == 0) {
	r = stint_run(supervisor, command, &spec, &report);
	entry.verdict = report.verdict;
	entry.data = &report.wall_ns;
	entry.data_size = sizeof report.wall_ns;
	if (r == 0)
		r = stint_cache_put(cache, &key, &entry);
	stint_claim_free(claim);
}
...
stint_cache_entry_release(&entry);
```

# SEE ALSO

*stint-cache*(1), *stint*(3), *stint_join*(3), *stint_tune*(3), *stint-cache*(5)
