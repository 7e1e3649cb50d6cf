stint-cache(1)

# NAME

stint-cache - list or clear stored measurements

# SYNOPSIS

*stint cache list* [_OPTION_]...

*stint cache clear* [_OPTION_]...

# DESCRIPTION

Tuners keep their results in a cache, so that they measure nothing twice; see
*stint_cache*(3). It grows until it is cleared. Both actions are safe while
tuners run.

# ACTIONS

*list*
	Print a line for each entry, or nothing if there is none. RESULT is the
	verdict, with the limit that a failure ran into. SIZE is that of the value.
	SETUP numbers the fingerprint of machine, device, placement and limits. CODE
	is the start of the code's identity. Control characters are escaped.

*clear*
	Remove the entries that the options choose, or else all, and give the space
	back. With no such option it also replaces a damaged database with an empty
	one. It never touches one of a newer format, or another program's. On a disk
	that is too full even for this, remove the directory while no tuner runs.

# OPTIONS

*--directory* _DIR_
	The cache's directory. The default is _$XDG_CACHE_HOME/stint_, or
	_~/.cache/stint_.

*--key* _GLOB_, *--name* _GLOB_
	Only entries whose key, or candidate's name, is this text or matches it as a
	pattern with \*, ? and [...].

*--failed*
	Only failures. Clear them to have those candidates tried again.

*--older-than* _DUR_
	Only entries that have not changed for that long, such as *30d* or *12h*.

*-v*, *--verbose*
	For *list*: add each entry's message, and the text of each fingerprint.

*--json*
	For *list*: print an object a line, with _key_, _name_, _code_, _verdict_,
	_limit_, _message_, _size_bytes_, _stored_s_ and _fingerprint_. _limit_ is in
	nanoseconds, bytes or processes, or null.

*-h*, *--help*
	Show the options.

# EXIT STATUS

0 on success, also where no entry matched. 125 for bad input, or a cache that
cannot be used.

# EXAMPLES

```
stint cache list --key 'matmul*' -v
stint cache clear --older-than 90d
```

# SEE ALSO

*stint*(1), *stint_cache*(3), *stint-cache*(5)
