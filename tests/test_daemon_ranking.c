/* stint bench and the cache, for a tenant with a small quota. */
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

int main(void)
{
	return tenants_main(tests_main);
}
