/*
 * stint/fork.h
 *
 * No lock is held while a hook runs, and forks do not wait for each other. A hook may wait for a
 * runtime's lock, whose holder may be about to register an object or to fork.
 */
#include <pthread.h>
#include <search.h>
#include <stint/fork.h>
#include <sys/queue.h>

#include "base/error.h"

/* A fork in progress has one bit of a uint64_t, by which it marks entries. */
struct listing {
	TAILQ_ENTRY(listing) link;
	void *object;
	stint_fork_hook *before, *parent, *child;
	bool retired;     /* replaced or unregistered; listed only while a fork holds it */
	uint64_t held;    /* the forks that have reached it, and not yet finished with it */
	uint64_t excused; /* those of them in whose own hooks it was unregistered */
};

static TAILQ_HEAD(entries, listing) entries = TAILQ_HEAD_INITIALIZER(entries);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
static void *current; /* a tsearch tree of the entries that are not retired */
static uint64_t forks;
static int install_error;

static _Thread_local uint64_t own_fork;
/* Above 1 when a hook itself forks. Such a fork runs no hooks. */
static _Thread_local unsigned depth;

static void await_release(void)
{
	int state;

	/* A cancelled thread would take the lock with it. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_cond_wait(&released, &lock);
	pthread_setcancelstate(state, NULL);
}

/* Takes these forks' marks off an entry, frees it if nothing needs it, and gives the next. */
static struct listing *release(struct listing *entry, uint64_t bits)
{
	struct listing *next = TAILQ_NEXT(entry, link);

	entry->held &= ~bits;
	entry->excused &= ~bits;
	if (entry->retired && !entry->held) {
		TAILQ_REMOVE(&entries, entry, link);
		free(entry);
		pthread_cond_broadcast(&released);
	}
	return next;
}

static void call(stint_fork_hook *hook, void *object)
{
	if (!hook)
		return;
	pthread_mutex_unlock(&lock);
	hook(object);
	pthread_mutex_lock(&lock);
}

/* Returns with the lock held, so that the child's copy of the list is whole. */
static void before_fork(void)
{
	struct listing *entry;

	pthread_mutex_lock(&lock);
	if (++depth > 1)
		return;
	while (forks == UINT64_MAX)
		await_release();
	own_fork = ~forks & (forks + 1);
	forks |= own_fork;
	for (entry = TAILQ_LAST(&entries, entries); entry; entry = TAILQ_PREV(entry, entries, link))
		if (!entry->retired) {
			entry->held |= own_fork;
			call(entry->before, entry->object);
		}
}

static void finish_fork(bool in_child)
{
	if (depth == 1) {
		for (struct listing *entry = TAILQ_FIRST(&entries); entry;
		     entry = release(entry, own_fork))
			if (entry->held & ~entry->excused & own_fork)
				call(in_child ? entry->child : entry->parent, entry->object);
		forks &= ~own_fork;
		own_fork = 0;
		pthread_cond_broadcast(&released);
	}
	depth--;
	pthread_mutex_unlock(&lock);
}

static void in_parent(void)
{
	finish_fork(false);
}

/* The other threads are gone, and their forks and waits with them. */
static void in_child(void)
{
	released = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	forks = own_fork;
	for (struct listing *entry = TAILQ_FIRST(&entries); entry;)
		entry = release(entry, ~own_fork);
	finish_fork(true);
}

/* At load: a fork that began before a later installation could copy the lock while it is held. */
__attribute__((constructor)) static void install(void)
{
	install_error = pthread_atfork(before_fork, in_parent, in_child);
}

static int compare(const void *a, const void *b)
{
	const uintptr_t one = (uintptr_t)((const struct listing *)a)->object;
	const uintptr_t other = (uintptr_t)((const struct listing *)b)->object;

	return (one > other) - (one < other);
}

static bool is_retiring(const void *object)
{
	const struct listing *entry;

	if (!forks)
		return false;
	TAILQ_FOREACH (entry, &entries, link)
		if (entry->object == object && entry->retired)
			return true;
	return false;
}

static void retire(struct listing *entry)
{
	entry->retired = true;
	release(entry, 0);
}

int stint_fork_register(void *object, stint_fork_hook *before, stint_fork_hook *parent,
			stint_fork_hook *child)
{
	struct listing *entry, **place;

	if (!object)
		return error_set(EINVAL, "fork hooks need an object to go by, and it is NULL");
	entry = install_error ? NULL : malloc(sizeof *entry);
	if (!entry)
		return error_no_memory();
	*entry = (struct listing){
		.object = object, .before = before, .parent = parent, .child = child};

	pthread_mutex_lock(&lock);
	place = tsearch(entry, &current, compare);
	if (!place) {
		free(entry);
	} else if (*place != entry) {
		/* Forks go backwards, so one that has met the old hooks will not meet the new. */
		TAILQ_INSERT_AFTER(&entries, *place, entry, link);
		retire(*place);
		*place = entry;
	} else {
		TAILQ_INSERT_TAIL(&entries, entry, link);
	}
	pthread_mutex_unlock(&lock);
	return place ? 0 : error_no_memory();
}

/* Spares this thread's fork the object's remaining hook. Says whether another fork holds it. */
static bool excuse(const void *object)
{
	struct listing *entry;
	uint64_t holders = 0;

	TAILQ_FOREACH (entry, &entries, link)
		if (entry->object == object) {
			entry->excused |= entry->held & own_fork;
			holders |= entry->held;
		}
	return holders & ~own_fork;
}

int stint_fork_unregister(void *object)
{
	const struct listing key = {.object = object};
	struct listing **place;
	int r = 0;

	pthread_mutex_lock(&lock);
	place = tfind(&key, &current, compare);
	if (place) {
		struct listing *entry = *place;

		tdelete(&key, &current, compare);
		retire(entry);
	} else if (!is_retiring(object)) {
		r = error_set(ENOENT, "no fork hooks are registered for %p", object);
	}
	/* The other fork may be waiting for a lock that this one's hooks have taken. */
	if (own_fork && excuse(object))
		r = error_set(EINPROGRESS,
			      "another thread's fork still uses %p: unregister it again outside "
			      "the hook, which waits for that fork",
			      object);
	while (!own_fork && is_retiring(object))
		await_release();
	pthread_mutex_unlock(&lock);
	return r;
}
