/* bench [SECTION]...: measures stint against its targets, beside its peers. */
#include <fcntl.h>
#include <libgen.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "bench.h"

const char *stint_path, *spinner_path, *work_path, *load_path, *trace_path;
const char *build_path, *scratch_path;
struct trace *trace;

static struct section sections[64];
static size_t section_count;

/* Each section leads a process group, so that all it has started can be ended with it. */
static volatile sig_atomic_t running_group, interrupted;

void section_add(struct section section)
{
	sections[section_count++] = section;
}

static const struct section *find_section(const char *name)
{
	for (size_t i = 0; i < section_count; i++)
		if (streq(name, sections[i].name))
			return &sections[i];
	fprintf(stderr, "bench: there is no section \"%s\". Choose from:", name);
	for (size_t i = 0; i < section_count; i++)
		fprintf(stderr, " %s", sections[i].name);
	fputc('\n', stderr);
	exit(2);
}

static void find_programs(void)
{
	char self[PATH_MAX];

	if (!realpath("/proc/self/exe", self))
		err(1, "/proc/self/exe");
	spinner_path = text_of("%s/spinner", dirname(self));
	work_path = text_of("%s/work", self);
	load_path = text_of("%s/load", self);
	build_path = text_of("%s", dirname(self));
	stint_path = text_of("%s/bin/stint", build_path);
}

/* The runtime directory is the benchmark's own, so that it may unload BPF. */
static void make_scratch(void)
{
	static char folder[] = "/tmp/stint-bench-XXXXXX";
	AUTO_CLOSE int fd = -1;

	if (!mkdtemp(folder) || chmod(folder, 0755) < 0 || chdir(folder) < 0 ||
	    mkdir("share", 0755) < 0 || mkdir("tenants", 0) < 0 || chmod("tenants", 01777) < 0)
		err(1, "cannot make %s", folder);
	scratch_path = folder;
	setenv("STINT_RUNTIME_DIR", text_of("%s/runtime", folder), 1);

	setenv("STINT_SUPERVISOR", "private", 1);

	/* Each peer runs the spinner under another uid. */
	trace_path = text_of("%s/share/trace", folder);
	fd = open(trace_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (fd < 0 || fchmod(fd, 0666) < 0 || ftruncate(fd, sizeof *trace) < 0)
		err(1, "cannot make %s", trace_path);
	trace = mmap(NULL, sizeof *trace, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (trace == MAP_FAILED)
		err(1, "cannot map %s", trace_path);
}

static void end_running_group(void)
{
	if (running_group) {
		kill(-running_group, SIGTERM);
		kill(-running_group, SIGCONT);
	}
}

static void interrupt(int signal_number)
{
	(void)signal_number;
	interrupted = true;
	end_running_group();
}

static void handle_interrupts(void (*handler)(int))
{
	signal(SIGINT, handler);
	signal(SIGTERM, handler);
	signal(SIGHUP, handler);
	signal(SIGPIPE, handler);
}

/* Orphans come to this process, which so learns when the last has finished cleaning up. */
static void await_section(pid_t pid)
{
	siginfo_t ended;

	while (waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT) == 0 && ended.si_pid != pid)
		waitpid(ended.si_pid, NULL, 0);
	/* As a zombie it still holds its group's number. */
	end_running_group();
	running_group = 0;
}

static void await_orphans(void)
{
	const uint64_t start = clock_now();

	for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) >= 0; sleep_for(pid ? 0 : 10 * MS))
		if (since(start) > 60 * STINT_SEC) {
			warnx("a process has outlived its section");
			return;
		}
}

static bool run_section(const struct section *section)
{
	const uint64_t start = clock_now();
	pid_t pid;
	bool good;

	fprintf(stderr, "%s\n", section->name);
	pid = fork_tied(SIGTERM);
	setpgid(pid, pid);
	if (pid == 0) {
		handle_interrupts(SIG_DFL);
		if (interrupted)
			_exit(1);
		/* This fills the caches and loads BPF, which no sample should pay for. */
		run_or_die(WORDS(stint_path, "run", "-t", "10s", "--", "/bin/true"));
		section->run();
		_exit(0);
	}
	running_group = pid;
	if (interrupted)
		end_running_group();
	await_section(pid);
	good = command_finish(pid).status == 0;
	await_orphans();
	if (!good)
		table_skip("the rest", interrupted ? "interrupted" : "FAILED");
	fprintf(stderr, "  (%.0f s)\n", since(start) / STINT_SEC);
	return good;
}

static bool run_sections(char **names, size_t count)
{
	bool good = true;

	for (size_t i = 0; i < (count ?: section_count) && !interrupted; i++) {
		const struct section *section = count ? find_section(names[i]) : &sections[i];

		table_begin(section->name);
		if (section->if_named && count == 0)
			table_skip(section->if_named, "only when named");
		else
			good &= run_section(section);
	}
	return good && !interrupted;
}

int main(int argc, char **argv)
{
	const uint64_t start = clock_now();
	struct utsname system;
	double load = NAN;
	bool good;

	calls_serve(argc, argv);
	for (int i = 1; i < argc; i++)
		find_section(argv[i]);
	uname(&system);
	getloadavg(&load, 1);
	if (!freopen("/dev/null", "r", stdin) || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
		err(1, "cannot start");
	/* The commands that set up and clean up inherit this. */
	handle_interrupts(SIG_IGN);
	table_open();
	find_programs();
	make_scratch();
	peers_set_up();
	handle_interrupts(interrupt);
	good = run_sections(argv + 1, (size_t)argc - 1);
	handle_interrupts(SIG_IGN);
	peers_tear_down();
	run_or_die(WORDS(stint_path, "host", "--unload"));
	run_or_die(WORDS("rm", "-rf", "--one-file-system", scratch_path));
	printf("stint %s on Linux %s, %ld CPUs, uid %u, load %.2f at the start, %.0f s in all\n\n",
	       stint_version(), system.release, sysconf(_SC_NPROCESSORS_ONLN), geteuid(), load,
	       since(start) / STINT_SEC);
	table_print();
	return !good;
}
