/* stint bench, stint_tune and the cache, for a tenant with a small quota. */
#include <stint/tune.h>

#include "cache_support.h"
#include "daemon/tenants.h"

#define SOCKET "./" DAEMON_SOCKET

TEST(no_cut_off_asks_for_more_time_than_the_quota_has)
{
	struct run *run;

	daemon_start(format("[default]\ncores = 1\nboxes = 1\ntime = %s\n", slow_option(500)));
	run = shell("%s $STINT bench --cold 1h -r 2 'sleep 1000' true", as(ADA));
	expect_status(run, 0);
	expect_contains(run->out, "'true' is the only one that worked");
}

TEST(the_fingerprint_has_the_cores_of_the_quota)
{
	const struct stint_spec *all = SPEC(.cores = STINT_CORES_ALL);
	stint_cache *cache = cache_open();
	char *text = NULL;

	need_cores(2);
	daemon_start("[default]\ncores = 1\n");
	expect_success(stint_cache_fingerprint(KEY(.spec = all, .supervisor = SOCKET), &text));
	expect_contains(keep(text), "placement: cores=1 ");
	put_text(cache, KEY(.name = "a", .spec = all), "wide");
	expect_equal(held_at(cache, KEY(.name = "a", .spec = all, .supervisor = SOCKET)),
		     "nothing");
}

TEST(a_failure_under_a_quotas_default_limit_is_not_held_against_a_larger_one)
{
	const struct stint_cache_key *tenants = KEY(.name = "a", .supervisor = SOCKET);
	stint_cache *cache = cache_open();

	daemon_start("[default]\nmemory = 64M\n");
	expect_result(stint_cache_put(cache, tenants, ENTRY(.verdict = STINT_MEMORY)), 1);
	expect_result(entry_at(cache, tenants)->limit, 32 * MIB);
	expect_equal(held_at(cache, KEY(.name = "a")), "nothing");
	expect_result(stint_cache_put(cache, KEY(.name = "a"), ENTRY(.verdict = STINT_MEMORY)), 1);
	expect_equal(held_at(cache, KEY(.name = "a")), "memory");
	expect_equal(held_at(cache, tenants), "memory");
}

static int idle(stint_call *call, void *data)
{
	(void)call;
	(void)data;
	return 0;
}

TEST(a_tuning_is_stored_under_the_cores_of_its_invokers_supervisor)
{
	const struct stint_options shared = STINT_INIT(stint_options, .supervisor = SOCKET);
	const struct stint_candidate candidate = STINT_INIT(stint_candidate, .name = "idle");
	const struct stint_tune_options options =
		STINT_INIT(stint_tune_options, .max_runs = 1, .cache = cache_open(), .key = "k");
	struct stint_ranking ranking = STINT_INIT(stint_ranking);
	stint_supervisor *supervisor = NULL;
	stint_invoker *invoker = NULL;
	int r;

	need_cores(2);
	daemon_start("[default]\ncores = 1\n");
	expect_success(stint_open(&shared, &supervisor));
	r = stint_invoker_new(supervisor, SPEC(.cores = STINT_CORES_ALL), &invoker)
		    ?: stint_tune(invoker, &candidate, 1, &options, &ranking);
	stint_ranking_release(&ranking);
	stint_invoker_free(invoker);
	stint_close(supervisor);
	expect_success(r);
	expect_contains(shell_ok(CACHE_COMMAND("list -v")), "placement: cores=1 ");
}

int main(int argc, char **argv)
{
	stint_register("idle", idle, NULL, NULL);
	stint_worker_main(argc, argv);
	return tenants_main(tests_main);
}
