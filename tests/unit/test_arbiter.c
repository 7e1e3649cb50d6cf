/* stintd's turns and grants on a machine of 384 threads, with jobs that are never launched. */
#include "daemon/daemon.h"
#include "machine.h"

#define MACHINE "pack:2 [numa(memory=1073741824)] l3:12 core:8 pu:2"
#define CORES 192
#define JOBS_MAX 2000

struct job {
	struct booking booking;
	struct line line;
	struct request request;
	struct run run;
};

static const struct quota quota = {
	.cores = CORES, .memory_bytes = GIB, .boxes = JOBS_MAX, .time_ns = STINT_SEC};
static struct daemon stintd;
static struct job *jobs;
static size_t job_count;
/* In the order of their launches. Those before `ended` have left. */
static struct booking *launched[JOBS_MAX];
static size_t launch_count, ended;

/* The linker puts it in the place of booking_launch. */
void note_launch(struct booking *booking);

void note_launch(struct booking *booking)
{
	for (size_t i = ended; i < launch_count; i++) {
		cpu_set_t common;

		CPU_AND(&common, &launched[i]->grant->cores, &booking->grant->cores);
		if (launched[i]->tenant != booking->tenant || booking->placement.exclusive)
			assert_int_equal(CPU_COUNT(&common), 0);
	}
	launched[launch_count++] = booking;
}

static struct booking *submit(uid_t uid, struct stint_spec spec)
{
	struct tenant *tenant = tenant_find(&stintd, uid) ?: tenant_new(&stintd, uid);
	struct job *job = &jobs[job_count++];

	job->request.spec = spec;
	job->run.waiting_since = job_count;
	job->booking = (struct booking){.line = &job->line,
					.tenant = tenant,
					.quota = &quota,
					.number = job_count,
					.request = &job->request,
					.run = &job->run};
	assert_int_equal(placement_plan(&stintd.topology, &spec, &stintd.cpus, &stintd.own.nodes, 0,
					&job->booking.placement),
			 0);
	TAILQ_INSERT_TAIL(&tenant->queue, &job->booking, link);
	tenant->queue_length++;
	return &job->booking;
}

static void end_oldest(void)
{
	grant_leave(launched[ended++], &(struct stint_report){0});
	arbiter_run(&stintd);
}

UNIT_TEST(tenants_with_long_queues_get_equal_parts_and_their_jobs_start_in_order)
{
	const struct tenant *tenant;
	uint64_t latest[48] = {0};

	for (size_t i = 0; i < 1000; i++)
		submit((uid_t)(i / 21), (struct stint_spec){.cores = 1});
	arbiter_run(&stintd);
	LIST_FOREACH (tenant, &stintd.tenants, link)
		assert_int_equal(tenant->cores, CORES / LENGTH(latest));
	while (ended < launch_count) {
		assert_int_equal(launch_count - ended, MIN(CORES, job_count - ended));
		end_oldest();
	}
	assert_int_equal(launch_count, job_count);
	for (size_t i = 0; i < launch_count; i++) {
		assert_true(launched[i]->number > latest[launched[i]->tenant->uid]);
		latest[launched[i]->tenant->uid] = launched[i]->number;
	}
}

UNIT_TEST(default_jobs_fill_each_core_evenly_up_to_the_limit)
{
	for (size_t i = 0; i < CORES * SHARERS_MAX + 1; i++)
		submit(1, (struct stint_spec){0});
	arbiter_run(&stintd);
	assert_int_equal(launch_count, CORES * SHARERS_MAX);
	assert_int_equal(arbiter_place(tenant_find(&stintd, 1), 0), 1);
	assert_false(launched[0]->run->site.exclusive);
}

UNIT_TEST(a_job_for_the_whole_machine_waits_only_for_those_that_run)
{
	const struct booking *wide;

	for (size_t i = 0; i < 1000; i++)
		submit(1, (struct stint_spec){.patient = true});
	arbiter_run(&stintd);
	assert_int_equal(launch_count, CORES);
	wide = submit(2, (struct stint_spec){.cores = STINT_CORES_ALL});
	while (ended < CORES)
		end_oldest();
	assert_int_equal(launch_count, CORES + 1);
	assert_int_equal(CPU_COUNT(&wide->grant->site.cpus), CORES);
}

static int set_up(void **state __attribute__((unused)))
{
	stintd = (struct daemon){.topology = machine_of(MACHINE), .cpus = set_of("0-383")};
	stintd.own = (struct caller){stintd.cpus, set_of("0-1"), 0};
	job_count = launch_count = ended = 0;
	jobs = calloc(JOBS_MAX, sizeof *jobs);
	return !jobs;
}

static int tear_down(void **state __attribute__((unused)))
{
	while (ended < launch_count)
		grant_leave(launched[ended++], &(struct stint_report){0});
	for (size_t i = 0; i < job_count; i++)
		placement_free(&jobs[i].booking.placement);
	while (!LIST_EMPTY(&stintd.tenants))
		tenant_free(LIST_FIRST(&stintd.tenants));
	free(stintd.turns);
	free(jobs);
	topology_free(&stintd.topology);
	return 0;
}

#define ARBITER_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ARBITER_TEST(
			tenants_with_long_queues_get_equal_parts_and_their_jobs_start_in_order),
		ARBITER_TEST(default_jobs_fill_each_core_evenly_up_to_the_limit),
		ARBITER_TEST(a_job_for_the_whole_machine_waits_only_for_those_that_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
