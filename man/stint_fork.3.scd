stint_fork(3)

# NAME

stint_fork_register, stint_fork_unregister - keep an object usable across a fork

# SYNOPSIS

```
#include <stint.h>

typedef void stint_fork_hook(void *object);

int stint_fork_register(void *object, stint_fork_hook *before,
                        stint_fork_hook *parent,
                        stint_fork_hook *child);
int stint_fork_unregister(void *object);
```

# DESCRIPTION

*stint_fork_register*() has each *fork*(2) call _before_ ahead of the fork, and then
_parent_ in the parent and _child_ in the child. Each gets _object_, runs in the
forking thread, and may be NULL. _parent_ also runs after a fork that failed.
Unlike those of *pthread_atfork*(3), these hooks belong to an object and can be
removed. They need no supervisor, and the child inherits them.

_before_ hooks run from the last object registered to the first, and the others
from the first to the last. Registering an object again replaces its hooks and
keeps its place.

*stint_fork_unregister*() removes an object's hooks. Once it has returned 0, none of
them starts, and none is running in another thread, so the object may be freed.

*vfork*(2), *posix_spawn*(3), *\_Fork*(3) and *clone*(2) run no hooks. Neither does a
fork made inside a hook.

## During a fork

Both calls may be made from any thread and from inside a hook, but not from a
signal handler. The library holds no lock while a hook runs, so a hook may wait
for another thread, and two threads that fork at once may run the same hook at
once.

A fork has _reached_ an object once the turn of its _before_ hook has come.

- A new object takes part only in forks that begin later.
- A fork that has reached an object finishes with the hooks that it began with,
  even if they are replaced. *stint_fork_register*() does not wait for it.
- *stint_fork_unregister*() waits until each fork that has reached the object has
  run its _parent_ hook. Do not call it with a lock that any hook takes. In
  Python, call it through *ctypes.CDLL*, which releases the interpreter's lock.
- Inside a hook, *stint_fork_unregister*() never waits. The calling thread's fork
  runs no further hook of that object, so the caller must undo whatever the
  object's _before_ hook has done.

# RETURN VALUE

0, or a negative *errno* value with a message in *stint_last_error*(3).

*-EINVAL*
	The object to register is NULL.

*-ENOMEM*
	Out of memory. Hooks that the object had stay in place.

*-ENOENT*
	The object to unregister has no hooks.

*-EINPROGRESS*
	Only inside a hook: the object is unregistered, but another thread's fork
	has reached it and will finish. Before freeing the object, unregister it
	again outside the hook. That call waits, and returns 0 or *-ENOENT*.

# EXAMPLES

Give the child a cache that no vanished thread has left locked:

```
static void lock(void *cache)
{
	pthread_mutex_lock(&((struct cache *)cache)->mutex);
}

static void unlock(void *cache)
{
	pthread_mutex_unlock(&((struct cache *)cache)->mutex);
}
```

Register it for as long as it lives:

```
stint_fork_register(cache, lock, unlock, unlock);
...
stint_fork_unregister(cache);
free(cache);
```

A runtime whose lock the forking thread holds does the reverse: it releases the
lock in _before_, so that other threads' work can finish, and retakes it in the
other two.

# SEE ALSO

*fork*(2), *pthread_atfork*(3), *stint*(3)
