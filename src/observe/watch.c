/* Opening the table, and sharing out its slots among supervisors. */
#include "observe/watch.h"

#include <sys/mman.h>

#include "base/error.h"
#include "observe/attach.h"
#include "observe/lives.h"
#include "observe/pins.h"
#include "slots.h"

struct watch {
	int lock, ledger;
	void *lock_mapping;
	uint64_t owner;
	struct slot_table *table;
};

/* Takes a slot that is free, or whose owner has ended along with all its inits. */
static bool take_slot(const struct watch *watch, struct watch_slot *slot)
{
	uint64_t owner = __atomic_load_n(&slot->owner, __ATOMIC_ACQUIRE);

	if (owner == watch->owner || (owner && pins_held_by(watch->lock, owner)))
		return false;
	return __sync_bool_compare_and_swap(&slot->owner, owner, watch->owner);
}

static void retire_slot(const struct watch *watch, struct watch_slot *slot)
{
	__atomic_store_n(&slot->cgroup_id, 0, __ATOMIC_SEQ_CST);
	lives_forget(watch->ledger, (uint32_t)(slot - watch->table->slots),
		     __atomic_exchange_n(&slot->born, 0, __ATOMIC_SEQ_CST));
	if (__atomic_exchange_n(&slot->started, 0, __ATOMIC_SEQ_CST))
		__atomic_fetch_sub(&watch->table->live, 1, __ATOMIC_SEQ_CST);
}

int watch_claim(struct watch *watch, uint64_t cgroup_id, struct watch_slot **ret)
{
	struct watch_slot *slot = &watch->table->slots[slot_index(cgroup_id)];
	const size_t kept = sizeof slot->owner;

	if (cgroup_id == 0)
		return error_set(EINVAL,
				 "BPF knows a box by its cgroup2 directory, and it has none");
	if (!take_slot(watch, slot))
		return error_set(
			EEXIST,
			"another box has this cgroup's place in the BPF table, which has %d. "
			"Run fewer boxes at once, or set STINT_BPF=off",
			SLOT_COUNT);
	retire_slot(watch, slot);
	memset((char *)slot + kept, 0, sizeof *slot - kept);
	__atomic_store_n(&slot->cgroup_id, cgroup_id, __ATOMIC_RELEASE);
	*ret = slot;
	return 0;
}

void watch_release(struct watch *watch, struct watch_slot *slot)
{
	if (!slot)
		return;
	retire_slot(watch, slot);
	__atomic_store_n(&slot->owner, 0, __ATOMIC_RELEASE);
}

int watch_take_lives(struct watch *watch, struct watch_slot *slot, struct stint_report *report)
{
	return lives_take(watch->ledger, (uint32_t)(slot - watch->table->slots),
			  __atomic_exchange_n(&slot->born, 0, __ATOMIC_SEQ_CST), report);
}

/* The live slots of a killed supervisor would keep the hooks off their shortest path. */
static void sweep(struct watch *watch)
{
	if (__atomic_load_n(&watch->table->live, __ATOMIC_RELAXED) == 0 ||
	    pins_held_by_any(watch->lock))
		return;
	for (size_t i = 0; i < SLOT_COUNT; i++) {
		struct watch_slot *slot = &watch->table->slots[i];

		if (__atomic_load_n(&slot->owner, __ATOMIC_RELAXED) && take_slot(watch, slot))
			watch_release(watch, slot);
	}
}

static int map_shared(int fd, size_t size, int protection, void *ret)
{
	void *address = mmap(NULL, size, protection, MAP_SHARED, fd, 0);

	if (address == MAP_FAILED)
		return error_errno("cannot map the BPF table");
	*(void **)ret = address;
	return 0;
}

static int attach(struct watch *watch)
{
	AUTO_CLOSE int table = -1;
	int r;

	watch->lock = pins_open_lock();
	if (watch->lock < 0)
		return watch->lock;
	r = pins_hold(watch->lock, &watch->owner);
	if (r < 0)
		return r;
	/* A mapping keeps the lock alive in any child that has the table, whatever it closes. */
	r = map_shared(watch->lock, 1, PROT_NONE, &watch->lock_mapping);
	if (r < 0)
		return r;
	table = attach_table();
	if ((r = table) < 0 || (r = watch->ledger = attach_map(PIN_LEDGER)) < 0)
		return r;
	return map_shared(table, sizeof *watch->table, PROT_READ | PROT_WRITE, &watch->table);
}

int watch_open(struct watch **ret)
{
	struct watch *watch;
	int r = attach_check();

	if (r < 0)
		return r;
	watch = calloc(1, sizeof *watch);
	if (!watch)
		return error_no_memory();
	watch->ledger = -1;
	r = attach(watch);
	if (r < 0) {
		watch_close(watch);
		return r;
	}
	sweep(watch);
	*ret = watch;
	return 0;
}

void watch_close(struct watch *watch)
{
	if (!watch)
		return;
	if (watch->table)
		munmap(watch->table, sizeof *watch->table);
	if (watch->lock_mapping)
		munmap(watch->lock_mapping, 1);
	fd_close(&watch->lock);
	fd_close(&watch->ledger);
	free(watch);
}

int watch_unload(void)
{
	AUTO_CLOSE int lock = pins_open_lock();

	return lock < 0 ? lock : pins_remove(lock);
}
