#include "supervisor/holding.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/rundir.h"
#include "supervisor/lease_bell.h"

/* A call may be timed on a worker's core at any moment, so the supervisor's work stays off them. */
static void keep_off_seats(const struct holdings *all)
{
	cpu_set_t cpus = all->own_cpus;
	const struct holding *holding;

	LIST_FOREACH (holding, &all->seats, link)
		if (holding->held) {
			FOR_EACH_CPU (cpu, lease_cpus(holding->lease))
				CPU_CLR(cpu, &cpus);
		}
	sched_setaffinity(0, sizeof cpus, CPU_COUNT(&cpus) > 0 ? &cpus : &all->own_cpus);
}

/* Or the last seats would wait for ever for the cores of the first. */
static int check_all_fit(const struct holdings *all, const struct request *request)
{
	struct stint_spec together = request->spec;
	struct lease *trial;
	int r;

	if (request->worker.seats <= 1 || !(together.cores || together.smt || together.node))
		return 0;
	together.cores =
		(uint32_t)MIN((uint64_t)(together.cores ?: 1) * request->worker.seats, CPU_SETSIZE);
	r = lease_new(all->leases, &together, &request->caller, &trial);
	if (r < 0)
		return error_wrap(r, "%u workers", request->worker.seats);
	lease_free(trial);
	return 0;
}

/* A worker and its caller wait for each other by spinning, so it wants a core near, and not theirs.
 */
static int new_lease(const struct holdings *all, const struct request *request, struct lease **ret)
{
	struct caller caller = request->caller;
	const int r = check_all_fit(all, request);
	cpu_set_t vacant;

	if (request->worker.seat) {
		leases_vacant(all->leases, &caller.cpus, caller.current_cpu, &vacant);
		if (cpus_next(&vacant, MAX(caller.current_cpu, 0)) >= 0)
			caller.current_cpu = cpus_next(&vacant, MAX(caller.current_cpu, 0));
		else if (CPU_COUNT(&vacant) > 0)
			caller.current_cpu = cpus_next(&vacant, 0);
	}
	return r < 0 ? r : lease_new(all->leases, &request->spec, &caller, ret);
}

static int open_gpu_lock(int gpu)
{
	char name[32];
	int lock;

	snprintf(name, sizeof name, "gpu-%d.lock", gpu);
	lock = openat(rundir_fd(), name, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
	return lock < 0 ? error_errno("cannot open %s/%s", rundir_path(), name) : lock;
}

static void end_tenancy(void *data)
{
	struct holding *holding = data;

	loop_remove(holding->all->loop, &holding->tenancy);
	fd_close(&holding->tenancy.fd);
	holding_drop(holding);
}

/* A seat keeps its cores between one worker and the next. */
static int begin_tenancy(struct holding *holding, struct request *request)
{
	int r;

	holding->tenancy = (struct source){request->tenancy, end_tenancy, holding};
	r = loop_add(holding->all->loop, &holding->tenancy, EPOLLIN);
	if (r < 0)
		return r;
	fd_take(&request->tenancy);
	holding->users++;
	return 0;
}

void holdings_close(struct holdings *all)
{
	struct holding *next = LIST_FIRST(&all->seats), *holding;

	while ((holding = next)) {
		next = LIST_NEXT(holding, link);
		end_tenancy(holding);
	}
}

int holding_get(struct holdings *all, struct request *request, int gpu, struct holding **ret)
{
	const uint64_t seat = request->worker.seat;
	struct holding *holding;
	int r = 0;

	LIST_FOREACH (holding, &all->seats, link)
		if (holding->seat == seat) {
			holding->users++;
			*ret = holding;
			return 0;
		}
	if (seat && CPU_COUNT(&all->own_cpus) == 0 &&
	    sched_getaffinity(0, sizeof all->own_cpus, &all->own_cpus) < 0)
		return error_errno("cannot read the CPU affinity");
	holding = malloc(sizeof *holding);
	if (!holding)
		return error_no_memory();
	*holding = (struct holding){.all = all, .gpu_lock = -1, .seat = seat, .users = 1};
	if (seat)
		LIST_INSERT_HEAD(&all->seats, holding, link);
	if (gpu >= 0)
		r = holding->gpu_lock = open_gpu_lock(gpu);
	if (r < 0 || (r = new_lease(all, request, &holding->lease)) < 0 ||
	    (seat && (r = begin_tenancy(holding, request)) < 0))
		holding_drop(holding);
	else
		*ret = holding;
	return r;
}

/* The GPU comes first, so that no one holds cores while waiting. */
int holding_try(struct holding *holding)
{
	int r;

	if (holding->held)
		return 0;
	if (holding->gpu_lock >= 0 && flock(holding->gpu_lock, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			return error_errno("cannot lock the GPU");
		r = leases_listen(holding->all->leases);
		return r < 0 ? r : error_set(EAGAIN, "the GPU is busy");
	}
	r = lease_try(holding->lease);
	holding->held = r >= 0;
	if (holding->held && holding->seat)
		keep_off_seats(holding->all);
	return r;
}

void holding_drop(struct holding *holding)
{
	if (!holding || --holding->users > 0)
		return;
	if (holding->seat) {
		LIST_REMOVE(holding, link);
		keep_off_seats(holding->all);
	}
	lease_free(holding->lease);
	if (holding->gpu_lock >= 0) {
		flock(holding->gpu_lock, LOCK_UN);
		close(holding->gpu_lock);
		lease_bell_ring();
	}
	free(holding);
}
