stint-cache(5)

# NAME

stint-cache - the files of the tuning cache

# DESCRIPTION

The cache's directory is made with mode 0700. Whoever can write to it decides
what tuners believe, so never share it with a box as writable.

_measurements.db_
	An SQLite database, whose _application_id_ is 0x73746e74 ("stnt").

_measurements.lock_
	An empty file whose bytes are locked, with open file description locks. Byte 0
	is held while a process opens the database. A claim holds the byte that a
	digest of its key names.

On ext4, XFS, Btrfs, F2FS, ZFS, tmpfs and overlayfs the database has a
write-ahead log, in _measurements.db-wal_ and _measurements.db-shm_. A power
failure may then lose the latest entries, and damages nothing. Elsewhere, as on
NFS, it has a rollback journal, which is slower, and needs locks that work
between the hosts.

# VERSIONS

_user_version_ holds the format's version. stint reads every format up to its
own. It refuses a newer one, and leaves it alone. The present version is 1.

# TABLES

_fingerprints_ has an _id_ and a unique _text_: lines of "NAME: TEXT", as
*stint_cache_fingerprint*(3) gives them. The text is only compared, so a release
that adds a line keeps the format and measures anew.

_entries_ has these columns. The first four are unique together.

_key_, _name_, _code_
	The caller's texts; empty where it gave none.

_fingerprint_
	An _id_ of the other table.

_verdict_
	"ok", or the name of a failure, as in a report.

_failed_under_
	The limit that the verdict names, in nanoseconds, bytes or processes; else 0.

_message_
	A text, or NULL.

_stored_
	When the entry last changed, in seconds since 1970.

_size_, _compressed_, _value_
	The caller's _size_ bytes. If _compressed_ is 1 they are in Snappy's raw
	format, which is used from 1 KiB where it saves an eighth.

# SEE ALSO

*sqlite3*(1), *stint-cache*(1), *stint_cache*(3)
