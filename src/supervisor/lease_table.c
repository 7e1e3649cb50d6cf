#include "supervisor/lease_table.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/rundir.h"

/* It may grow at its end. Any other change of layout or meaning needs a new LEASE_FILE_NAME. */
struct lease_file {
	_Atomic uint64_t last_ticket;
	struct lease_row {
		_Atomic struct lease_use use;
		_Atomic uint64_t ticket, renewed;
		_Atomic uint32_t draining, overtaken;
	} rows[CPU_SETSIZE];
	struct lease_roll roll;
};

/* The locked bytes have nothing to do with the file's content. */
static off_t role_byte(int core, enum lease_role role)
{
	return (off_t)role * CPU_SETSIZE + core;
}

static off_t ticket_byte(uint64_t ticket)
{
	return role_byte(0, LEASE_ROLES) + (off_t)(ticket % INT32_MAX);
}

static int set_lock(const struct lease_table *table, off_t byte, short type)
{
	struct flock lock = {.l_type = type, .l_start = byte, .l_len = 1};

	if (fcntl(table->fd, F_OFD_SETLK, &lock) == 0)
		return 0;
	return error_set(ENOLCK, "cannot lock %s/%s: %m", rundir_path(), LEASE_FILE_NAME);
}

static bool locked_by_another(const struct lease_table *table, off_t byte)
{
	struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};

	return fcntl(table->fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

static int map_file(struct lease_table *table)
{
	const off_t size = sizeof *table->file;
	void *file;

	/* Allocated, not sparse: a full file system must be an error here and no SIGBUS later. */
	while (lseek(table->fd, 0, SEEK_END) < size &&
	       (errno = posix_fallocate(table->fd, 0, size)))
		if (errno != EINTR)
			return -1;
	file = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, table->fd, 0);
	if (file == MAP_FAILED)
		return -1;
	table->file = file;
	table->roll = &table->file->roll;
	/* A child with the mapping would keep the locks alive, and could write to the table. */
	return madvise(file, size, MADV_DONTFORK);
}

int lease_table_open(struct lease_table *table)
{
	int directory = rundir_fd();

	table->fd = -1;
	if (directory < 0)
		return directory;
	table->fd = openat(directory, LEASE_FILE_NAME, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (table->fd >= 0 && lseek(table->fd, 0, SEEK_END) < (off_t)sizeof *table->file &&
	    limits_check_file_size(sizeof *table->file) < 0)
		return error_wrap(-EFBIG, "cannot make %s/%s", rundir_path(), LEASE_FILE_NAME);
	if (table->fd < 0 || map_file(table) < 0)
		return error_errno("cannot use %s/%s", rundir_path(), LEASE_FILE_NAME);
	return 0;
}

void lease_table_close(struct lease_table *table)
{
	if (table->file)
		munmap(pointer_take(&table->file), sizeof *table->file);
	fd_close(&table->fd);
}

struct lease_use lease_table_use(const struct lease_table *table, int core)
{
	return table->file->rows[core].use;
}

static void unlock_if_unused(const struct lease_table *table, int core, enum lease_role role)
{
	/* Explicit, since a child that has not yet closed the descriptor would prolong the lock. */
	if (table->own[core][role] == 0)
		set_lock(table, role_byte(core, role), F_UNLCK);
}

/* The lock is taken before the count rises and outlasts it, so a sweep never loses a live box. */
int lease_table_enter(struct lease_table *table, int core, enum lease_role role,
		      struct lease_use seen)
{
	struct lease_use use = seen;
	int r;

	if (seen.boxes[role] == UINT16_MAX)
		return error_set(EBUSY, "%d boxes already share CPU %d", UINT16_MAX, core);
	if (table->own[core][role] == 0 &&
	    (r = set_lock(table, role_byte(core, role), F_RDLCK)) < 0)
		return r;
	use.arrivals++;
	use.boxes[role]++;
	if (!atomic_compare_exchange_strong(&table->file->rows[core].use, &seen, use)) {
		unlock_if_unused(table, core, role);
		return -EAGAIN;
	}
	table->own[core][role]++;
	return 0;
}

void lease_table_leave(struct lease_table *table, int core, enum lease_role role)
{
	struct lease_use seen = lease_table_use(table, core), use;

	do {
		use = seen;
		use.boxes[role] -= use.boxes[role] > 0;
	} while (!atomic_compare_exchange_weak(&table->file->rows[core].use, &seen, use));
	table->own[core][role]--;
	unlock_if_unused(table, core, role);
}

void lease_table_sweep(struct lease_table *table, int core)
{
	struct lease_use seen = lease_table_use(table, core), use = seen;

	for (enum lease_role role = 0; role < LEASE_ROLES; role++)
		if (use.boxes[role] > table->own[core][role] &&
		    !locked_by_another(table, role_byte(core, role)))
			use.boxes[role] = table->own[core][role];
	if (memcmp(&use, &seen, sizeof use) != 0)
		atomic_compare_exchange_strong(&table->file->rows[core].use, &seen, use);
}

int lease_table_take_ticket(struct lease_table *table, uint64_t *ret)
{
	uint64_t ticket = ++table->file->last_ticket;
	int r = set_lock(table, ticket_byte(ticket), F_RDLCK);

	if (r >= 0)
		*ret = ticket;
	return r;
}

/* In one step, so that no younger waiter finds the core unreserved. */
static void pass_on(const struct lease_table *table, int core, uint64_t ticket)
{
	struct lease_row *row = &table->file->rows[core];
	uint64_t renewed = 0;
	const uint64_t heir = lease_roll_first(table->roll, core, &renewed);

	if (heir)
		row->renewed = renewed;
	if (atomic_compare_exchange_strong(&row->ticket, &ticket, heir) && heir != ticket)
		row->draining = row->overtaken = 0;
}

static void end_reservations(struct lease_table *table, uint64_t ticket)
{
	lease_roll_strike(table->roll, ticket);
	for (int core = 0; core < CPU_SETSIZE; core++)
		if (table->file->rows[core].ticket == ticket)
			pass_on(table, core, ticket);
}

void lease_table_return_ticket(struct lease_table *table, uint64_t ticket)
{
	end_reservations(table, ticket);
	set_lock(table, ticket_byte(ticket), F_UNLCK);
}

void lease_table_sweep_ticket(struct lease_table *table, uint64_t ticket)
{
	if (!locked_by_another(table, ticket_byte(ticket)))
		end_reservations(table, ticket);
}

struct lease_reservation lease_table_reservation(const struct lease_table *table, int core)
{
	const struct lease_row *row = &table->file->rows[core];
	uint64_t ticket = row->ticket;

	if (ticket != 0 && lease_has_lapsed(row->renewed, clock_now())) {
		pass_on(table, core, ticket);
		ticket = row->ticket;
	}
	return ticket ? (struct lease_reservation){ticket, row->draining, row->overtaken}
		      : (struct lease_reservation){0};
}

/* Two waiters may mix their fields here. That only steers choices, and the next renewal ends it. */
uint64_t lease_table_reserve(struct lease_table *table, int core, uint64_t ticket, bool draining)
{
	struct lease_row *row = &table->file->rows[core];
	uint64_t standing = lease_table_reservation(table, core).ticket;

	do {
		if (standing != 0 && standing < ticket)
			return standing;
		row->renewed = clock_now();
	} while (!atomic_compare_exchange_weak(&row->ticket, &standing, ticket));
	if (standing != ticket)
		row->overtaken = 0;
	row->draining = draining;
	return ticket;
}

void lease_table_overtake(struct lease_table *table, int core)
{
	table->file->rows[core].overtaken++;
}
