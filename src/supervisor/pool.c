#include "supervisor/pool.h"

#include <fcntl.h>
#include <poll.h>

#include "base/clock.h"

#define PLANS 4
#define SPARES 2
/* A prepared box keeps the file systems that it shows in use. */
#define IDLE_MAX (10 * STINT_SEC)

struct shelf {
	struct buffer key;
	uint64_t made_ns, used_ns;
	struct box *spares[SPARES]; /* the oldest first, and NULL where there is none */
};

struct pool {
	struct yard *yard;
	int mounts; /* polls as changed after a mount or an unmount */
	struct shelf shelves[PLANS];
};

static void clear(struct shelf *shelf)
{
	for (size_t i = 0; i < SPARES; i++)
		box_discard(shelf->spares[i]);
	buffer_free(&shelf->key);
	*shelf = (struct shelf){0};
}

static void clear_all(struct pool *pool)
{
	for (size_t i = 0; i < PLANS; i++)
		clear(&pool->shelves[i]);
}

/* A spare speaks only to say that it has failed. The next run will meet the same cause itself. */
static void on_spare(void *shelf)
{
	clear(shelf);
}

int pool_new(struct yard *yard, struct pool **ret)
{
	AUTO_CLOSE int mounts = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);

	if (mounts < 0)
		return error_errno("cannot open /proc/self/mountinfo");
	*ret = calloc(1, sizeof **ret);
	if (!*ret)
		return error_no_memory();
	(*ret)->yard = yard;
	yard->recycles = true;
	(*ret)->mounts = fd_take(&mounts);
	return 0;
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	clear_all(pool);
	yard_drop_networks(pool->yard);
	close(pool->mounts);
	free(pool);
}

static struct shelf *find(struct pool *pool, const struct buffer *key)
{
	for (struct shelf *shelf = pool->shelves; shelf < pool->shelves + PLANS; shelf++)
		if (shelf->key.size == key->size && shelf->key.data &&
		    memcmp(shelf->key.data, key->data, key->size) == 0)
			return shelf;
	return NULL;
}

struct box *pool_take(struct pool *pool, const struct buffer *key)
{
	struct shelf *shelf;
	struct box *box;

	if (poll(&(struct pollfd){.fd = pool->mounts, .events = POLLPRI}, 1, 0) != 0)
		clear_all(pool);
	shelf = find(pool, key);
	if (!shelf)
		return NULL;
	box = shelf->spares[0];
	for (size_t i = 0; i < SPARES; i++)
		shelf->spares[i] = i + 1 < SPARES ? shelf->spares[i + 1] : NULL;
	return box;
}

static void remember(struct pool *pool, const struct buffer *key)
{
	struct shelf *oldest = pool->shelves;

	for (struct shelf *shelf = pool->shelves; shelf < pool->shelves + PLANS; shelf++)
		if (shelf->used_ns < oldest->used_ns)
			oldest = shelf;
	clear(oldest);
	buffer_put(&oldest->key, key->data, key->size);
	oldest->made_ns = oldest->used_ns = clock_now();
}

static int prepare(struct pool *pool, const struct plan *plan, struct frame *frame,
		   const cpu_set_t *cpus, struct shelf *shelf, struct box **ret)
{
	static const cpu_set_t anywhere;
	struct box *box;
	int r = box_new(pool->yard, &plan->blueprint, frame, cpus, &box);

	fd_close(&frame->namespace);
	if (r < 0)
		return r;
	box->channel.ready = on_spare;
	box->channel.data = shelf;
	r = box_populate(box, &plan->terms, &plan->filter, &anywhere, &anywhere);
	if (r < 0)
		box_discard(box);
	else
		*ret = box;
	return r;
}

void pool_refill(struct pool *pool, const struct buffer *key, const struct plan *plan,
		 struct frame *frame, const cpu_set_t *cpus)
{
	struct shelf *shelf = find(pool, key);

	if (!shelf) {
		remember(pool, key);
		return;
	}
	shelf->used_ns = clock_now();
	/* It may be from before a change of the host's mounts. */
	if (frame->made_ns < shelf->made_ns)
		fd_close(&frame->namespace);
	for (size_t i = 0; i < SPARES; i++)
		if (!shelf->spares[i] &&
		    prepare(pool, plan, frame, cpus, shelf, &shelf->spares[i]) < 0)
			return;
}

uint64_t pool_expire(struct pool *pool)
{
	uint64_t now = clock_now(), next = NEVER;

	for (struct shelf *shelf = pool->shelves; shelf < pool->shelves + PLANS; shelf++)
		if (shelf->spares[0] && now - shelf->used_ns >= IDLE_MAX)
			clear(shelf);
		else if (shelf->spares[0])
			next = MIN(next, shelf->used_ns + IDLE_MAX);
	return next;
}
