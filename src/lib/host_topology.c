/* The library asks hwloc itself, since a caller inside a box can reach no stint-helper. */
#include <fcntl.h>

#include "base/error.h"
#include "host/discover.h"
#include "lib/host.h"
#include "lib/thread.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct topology topology;
static _Atomic bool loaded;

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
	pthread_mutex_unlock(&lock);
}

/*
 * A fork during the load would leave this lock and hwloc's held in the child. The priority makes
 * these the innermost handlers, so that a fork hook may make host calls.
 */
__attribute__((constructor(101))) static void survive_forks(void)
{
	pthread_atfork(take_lock, drop_lock, drop_lock);
}

static int load(void)
{
	AUTO_BUFFER struct buffer bytes = {0};
	int r = discover_machine(&bytes);

	return r < 0 ? r : topology_parse(&bytes, &topology);
}

/* hwloc complains about faulty firmware on stderr. Here that is a descriptor of this thread's. */
static void *load_silently(void *failure)
{
	if (close_range(STDERR_FILENO, ~0U, CLOSE_RANGE_UNSHARE) == 0) {
		int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

		if (null >= 0)
			dup2(null, STDERR_FILENO);
	}
	error_keep(failure, load());
	return NULL;
}

static int load_in_thread(void)
{
	struct kept_error failure = {0};
	pthread_t thread;

	/* As under a tight limit on processes. */
	if (thread_start(&thread, load_silently, &failure) < 0)
		return load();
	pthread_join(thread, NULL);
	return error_recall(&failure);
}

int host_topology(const struct topology **ret)
{
	int r = 0, cancel_state;

	if (!loaded) {
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		take_lock();
		if (!loaded)
			r = load_in_thread();
		loaded = r >= 0;
		drop_lock();
		pthread_setcancelstate(cancel_state, NULL);
	}
	if (r < 0)
		return error_wrap(r, "cannot learn the machine's topology");
	*ret = &topology;
	return 0;
}
