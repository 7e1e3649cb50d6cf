/* stintd */
#include <linux/keyctl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/config.h"
#include "base/limits.h"
#include "base/rundir.h"
#include "cli/abilities.h"
#include "cli/arguments.h"
#include "cli/entry.h"
#include "cli/output.h"
#include "daemon/daemon.h"
#include "daemon/listener.h"

const char private_dir_from_program[] = "../libexec/stint";

/* For boxes that are stuck in their tenants' file systems. The next start removes what they leave.
 */
#define LAST_WAIT (5 * STINT_SEC)

struct service {
	struct daemon daemon;
	struct source signals;
	const char *socket, *group, *config;
	const char *made_socket;
	bool foreground, check_config, version;
};

#define FIELD(name) offsetof(struct service, name)

static const struct option_row options[] = {
	{"foreground", 0, OPTION_FLAG, FIELD(foreground),
	 .help = "stay in the foreground, as stintd always does"},
	{"socket", 0, OPTION_TEXT, FIELD(socket), "PATH",
	 .help = "listen here, unless systemd passes a socket (default: " SERVICE_SOCKET ")"},
	{"group", 0, OPTION_TEXT, FIELD(group), "NAME",
	 .help = "the group that may connect (default: stint, if it exists)"},
	{"config", 0, OPTION_TEXT, FIELD(config), "FILE",
	 .help = "read the quotas from FILE (default: " CONFIG_PATH ", if it exists)"},
	{"check-config", 0, OPTION_FLAG, FIELD(check_config), .help = "only check that file"},
	{"version", 'V', OPTION_FLAG, FIELD(version), .help = "show the version"},
	{0},
};

static int choose_cpus(const struct config *config, const struct caller *own, cpu_set_t *ret)
{
	const cpu_set_t *named = config_cpus(config);

	FOR_EACH_CPU (cpu, named)
		if (!CPU_ISSET(cpu, &own->cpus))
			return error_set(
				EINVAL,
				"[stintd] cores: CPU %d is not available to stintd. Choose from %s",
				cpu, cpus_format(&own->cpus, (char[CPUS_TEXT_MAX]){0}));
	*ret = CPU_COUNT(named) > 0 ? *named : own->cpus;
	return 0;
}

static void reload(struct service *service)
{
	struct daemon *daemon = &service->daemon;
	struct config *fresh = NULL, *old = daemon->config;
	struct tenant *tenant;
	struct line *line;
	cpu_set_t cpus;

	if (config_load(service->config, &fresh) < 0 ||
	    choose_cpus(fresh, &daemon->own, &cpus) < 0) {
		error_prepend("keeping the old settings");
		output_failure();
		config_free(fresh);
		return;
	}
	daemon->config = fresh;
	LIST_FOREACH (tenant, &daemon->tenants, link) {
		LIST_FOREACH (line, &tenant->lines, link)
			line->quota = tenant_quota(daemon, &line->credentials);
		bookings_review(tenant);
	}
	config_free(old);
	fprintf(stderr, "stintd: reloaded%s\n",
		CPU_EQUAL(&cpus, &daemon->cpus) ? ""
						: ", except [stintd] cores, which needs a restart");
}

static void stop_listening(struct service *service)
{
	loop_remove(service->daemon.yard.loop, &service->daemon.listener);
	fd_close(&service->daemon.listener.fd);
	if (service->made_socket)
		unlink(pointer_take(&service->made_socket));
}

/* The first time, running jobs may end. Until they have, `stint status` and `stint cancel` work. */
static void stop(struct daemon *daemon)
{
	const bool again = daemon->draining;
	struct booking *booking;
	struct tenant *tenant;

	daemon->draining = true;
	fprintf(stderr, "stintd: %s\n",
		again ? "cancelling the running jobs"
		      : "stopping when the running jobs have ended");
	LIST_FOREACH (tenant, &daemon->tenants, link) {
		bookings_review(tenant);
		TAILQ_FOREACH (booking, &tenant->running, link)
			if (again)
				booking_cancel(booking);
	}
}

static void on_signal(void *data)
{
	struct service *service = data;
	struct signalfd_siginfo signal;

	if (read(service->signals.fd, &signal, sizeof signal) < 0)
		return;
	if (signal.ssi_signo == SIGHUP)
		reload(service);
	else
		stop(&service->daemon);
}

static int take_signals(struct service *service)
{
	sigset_t handled;

	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&handled);
	sigaddset(&handled, SIGHUP);
	sigaddset(&handled, SIGINT);
	sigaddset(&handled, SIGTERM);
	sigprocmask(SIG_BLOCK, &handled, NULL);
	service->signals = (struct source){signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK),
					   on_signal, service};
	if (service->signals.fd < 0)
		return error_errno("cannot watch for signals");
	return loop_add(service->daemon.yard.loop, &service->signals, EPOLLIN);
}

/* Every box inherits the session keyring, so it becomes one that nobody may use. */
static int seal_keyring(void)
{
	const long keyring = syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);

	if (keyring < 0 ? errno != ENOSYS && errno != EPERM
			: syscall(SYS_keyctl, KEYCTL_SETPERM, keyring, 0) < 0)
		return error_errno("cannot give up the session keyring");
	return 0;
}

static int check_cgroups(const struct cgroups_support *support)
{
	const struct cgroups_feature *needed[] = {&support->tree, &support->memory, &support->pids,
						  &support->cpus};

	for (size_t i = 0; i < LENGTH(needed); i++)
		if (!needed[i]->by)
			return error_set(ENOTSUP, "cannot hold tenants to their quotas: %s",
					 needed[i]->why_not);
	return 0;
}

/* Else other processes may run on the rest of a job's core. */
static bool has_whole_cores(const struct daemon *daemon)
{
	const struct topology_cpu *cpus = daemon->topology.cpus;

	for (size_t i = 1; i < daemon->topology.cpu_count; i++)
		if (cpus[i].core == cpus[i - 1].core &&
		    !CPU_ISSET(cpus[i].id, &daemon->cpus) !=
			    !CPU_ISSET(cpus[i - 1].id, &daemon->cpus))
			return false;
	return true;
}

static uint32_t count_cores(const struct daemon *daemon)
{
	const struct topology_cpu *cpus = daemon->topology.cpus;
	cpu_set_t cores;

	CPU_ZERO(&cores);
	for (size_t i = 0; i < daemon->topology.cpu_count; i++)
		if (CPU_ISSET(cpus[i].id, &daemon->cpus))
			CPU_SET(cpus[i].core, &cores);
	return (uint32_t)CPU_COUNT(&cores);
}

/* It also fills the caches, so that no tenant waits for that. */
static int probe_host(struct daemon *daemon)
{
	struct abilities abilities;
	int r = abilities_probe(&abilities);

	if (r >= 0)
		abilities_pack(&abilities, &daemon->abilities);
	return r;
}

static int open_daemon(struct daemon *daemon)
{
	int r = geteuid() == 0
			? seal_keyring()
			: error_set(EPERM,
				    "only root can run boxes for others. Start stintd with sudo");

	if (r < 0 || (r = limits_raise_files()) < 0 || (r = rundir_fd()) < 0 ||
	    (r = probe_host(daemon)) < 0 || (r = yard_open(&daemon->yard)) < 0 ||
	    (r = check_cgroups(cgroups_support(daemon->yard.cgroups))) < 0 ||
	    (r = topology_load(&daemon->topology)) < 0)
		return r;
	daemon->core_count = count_cores(daemon);
	cgroups_sweep(daemon->yard.cgroups);
	if (!CPU_EQUAL(&daemon->cpus, &daemon->own.cpus) &&
	    ((r = nest_open(daemon->yard.cgroups, &daemon->partition)) < 0 ||
	     (r = nest_reserve(&daemon->partition, &daemon->cpus)) < 0))
		return r;
	daemon->reserved = r > 0 && has_whole_cores(daemon);
	grants_keep_off(daemon, &daemon->cpus);
	return 0;
}

static void announce(const struct service *service)
{
	const struct daemon *daemon = &service->daemon;

	if (!daemon->yard.watch)
		fprintf(stderr, "stintd: no BPF: %s\n", daemon->yard.no_watch.message);
	fprintf(stderr, "stintd: listening at %s; jobs get CPUs %s, which other processes %s\n",
		service->made_socket ?: "the socket unit's path",
		cpus_format(&daemon->cpus, (char[CPUS_TEXT_MAX]){0}),
		daemon->reserved ? "are kept off" : "may use too");
}

static bool has_jobs(const struct daemon *daemon)
{
	const struct tenant *tenant;

	LIST_FOREACH (tenant, &daemon->tenants, link)
		if (!TAILQ_EMPTY(&tenant->running) || tenant->queue_length > 0 ||
		    tenant->checkers_due > 0)
			return true;
	return false;
}

/* Gives whether anything is left that needs another. */
static bool tick(struct daemon *daemon, bool last)
{
	struct tenant *next = LIST_FIRST(&daemon->tenants), *tenant;
	bool busy = false;

	if (daemon->deaf && daemon->listener.fd >= 0)
		daemon->deaf = loop_add(daemon->yard.loop, &daemon->listener, EPOLLIN) < 0;
	while ((tenant = next)) {
		next = LIST_NEXT(tenant, link);
		bookings_tick(tenant);
		if (tenant_tidy(tenant, last))
			busy = true;
		else if (last || tenant->last_number == 0)
			tenant_free(tenant);
	}
	return undertakers_tidy(daemon) || busy;
}

static int serve(struct daemon *daemon)
{
	uint64_t next_tick = NEVER, next_chore = NEVER;
	int r = 0;

	while (r >= 0 && (!daemon->draining || next_chore != NEVER || has_jobs(daemon))) {
		r = loop_step(daemon->yard.loop, MIN(next_tick, next_chore));
		if (next_tick == NEVER)
			next_tick = clock_now() + TICK;
		else if (clock_now() >= next_tick)
			next_tick =
				tick(daemon, false) || daemon->deaf ? clock_now() + TICK : NEVER;
		if (daemon->must_arbitrate)
			arbiter_run(daemon);
		next_chore = chores_do(daemon);
	}
	return r;
}

static void close_daemon(struct daemon *daemon)
{
	const uint64_t give_up = clock_now() + LAST_WAIT;

	while (tick(daemon, true))
		if (clock_now() > give_up ||
		    loop_step(daemon->yard.loop, clock_now() + STINT_MSEC) < 0)
			return;
	nest_close(&daemon->partition);
	yard_close(&daemon->yard);
	topology_free(&daemon->topology);
	free(daemon->turns);
	buffer_free(&daemon->undertakers);
	buffer_free(&daemon->abilities);
}

static int run(struct service *service)
{
	struct daemon *daemon = &service->daemon;
	struct kept_error failure = {0};
	int r = daemon->yard.loop = loop_new();

	TAILQ_INIT(&daemon->spent);
	daemon->listener = (struct source){-1, lines_accept, daemon};
	if (r >= 0 && (r = take_signals(service)) >= 0 && (r = open_daemon(daemon)) >= 0 &&
	    (r = daemon->listener.fd =
		     listener_open(service->socket, service->group, &service->made_socket)) >= 0 &&
	    (r = loop_add(daemon->yard.loop, &daemon->listener, EPOLLIN)) >= 0) {
		announce(service);
		r = serve(daemon);
	}
	error_keep(&failure, MIN(r, 0));
	stop_listening(service);
	close_daemon(daemon);
	return error_recall(&failure);
}

static int work(int argc, char **argv)
{
	static struct service service = {.socket = SERVICE_SOCKET};
	struct daemon *daemon = &service.daemon;
	const struct usage usage = {
		.name = "stintd",
		.purpose = "Run boxes for many users, each within a quota and on cores of its own.",
		.notes =
			"SIGHUP reloads the quotas. SIGTERM lets the running jobs end; a second one cancels them.\n\nSee stintd(8) and stintd.conf(5).",
		.sets = (const struct option_set[]){{options, &service}, {0}},
	};
	int r = arguments_parse(&usage, argc, argv);

	if (r > 0 && service.version)
		printf("stintd %s\n", config_version);
	else if (r > 0 && (r = config_load(service.config, &daemon->config)) >= 0 &&
		 (r = caller_get(&daemon->own)) >= 0 &&
		 (r = choose_cpus(daemon->config, &daemon->own, &daemon->cpus)) >= 0 &&
		 !service.check_config)
		r = run(&service);
	return r < 0 ? output_failure() : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	output_program = "stintd";
	return cli_enter(work, argc, argv);
}
