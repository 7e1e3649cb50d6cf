stint_join(3)

# NAME

stint_join, stint_value_set - join a second value for a key with the first

# SYNOPSIS

```
#include <stint.h>

struct stint_value {
	void *data;
	size_t size;
};

typedef int stint_join(struct stint_value *kept, const void *offered,
                       size_t size, void *data);

int stint_value_set(struct stint_value *kept, const void *bytes,
                    size_t size);
```

# DESCRIPTION

A _join rule_ decides what a key holds when it gets a second value. The same
function serves *stint_cache*(3) and the futures of *stint_task*(3). Without a
rule the new value replaces the old one, and is a change if the bytes differ.

_kept_ is a private copy of the present value, aligned for any type. The rule
may write to its bytes and lower its size. *stint_value_set*() replaces it with a
copy of any _bytes_, which may be part of it. _data_ is the pointer that was
given with the rule.

A rule runs under a lock, so it should be quick. It may not fork, nor call the
cache or the tasks that called it. A stored value may come from another version
of the program, so check its size.

# RETURN VALUE

A rule returns 1 if it changed the value and 0 if not. A negative *errno* value
refuses the offer, and goes to the caller that made it. Only with 1 is a change
to _kept_ stored.

*stint_value_set*() returns 1, so that a rule can return its result; or
*-ENOMEM*, or *-EINVAL* for a NULL pointer.

# EXAMPLES

Keep the least time:

```
static int least(struct stint_value *kept, const void *offered,
                 size_t size, void *data)
{
	if (kept->size == sizeof(uint64_t) &&
	    *(uint64_t *)kept->data <= *(const uint64_t *)offered)
		return 0;
	return stint_value_set(kept, offered, size);
}
```

# SEE ALSO

*stint*(3), *stint_cache*(3), *stint_task*(3)
