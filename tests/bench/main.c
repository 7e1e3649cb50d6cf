/* bench [SECTION]...: measures stint against its targets, beside its peers. */
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "bench.h"

const char *stint_path, *spinner_path, *scratch_path, *trace_path;
struct trace *trace;

static struct section sections[32];
static size_t section_count;

void section_add(struct section section)
{
	sections[section_count++] = section;
}

const char *text_of(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		errx(1, "out of memory");
	va_end(arguments);
	return text;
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
	stint_path = text_of("%s/bin/stint", dirname(self));
}

/* The runtime directory is the benchmark's own, so that it may unload BPF. */
static void make_scratch(void)
{
	static char folder[] = "/tmp/stint-bench-XXXXXX";
	AUTO_CLOSE int fd = -1;

	if (!mkdtemp(folder) || chmod(folder, 0755) < 0 || chdir(folder) < 0 ||
	    mkdir("share", 0755) < 0)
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

/* In a process of its own, so that this one can clean up after a failure or Ctrl-C. */
static bool run_apart(void (*function)(void))
{
	pid_t pid = fork();
	int status;

	if (pid == 0) {
		signal(SIGINT, SIG_DFL);
		signal(SIGTERM, SIG_DFL);
		function();
		_exit(0);
	}
	return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

/* Its first run also fills the caches and loads BPF, which no sample should pay for. */
static void introduce(void)
{
	struct utsname system;
	double load = NAN;

	uname(&system);
	getloadavg(&load, 1);
	printf("stint %s on Linux %s, %ld CPUs, uid %u, load %.2f\n", stint_version(),
	       system.release, sysconf(_SC_NPROCESSORS_ONLN), geteuid(), load);
	puts("The ratio is the peer's figure over stint's. The targets in microseconds are for root.");
	run_or_die(WORDS(stint_path, "run", "-t", "10s", "--", "/bin/true"));
}

static void remove_scratch(void)
{
	run_or_die(WORDS(stint_path, "host", "--unload"));
	run_or_die(WORDS("rm", "-rf", "--one-file-system", scratch_path));
}

int main(int argc, char **argv)
{
	size_t count = argc > 1 ? (size_t)argc - 1 : section_count;
	bool good;

	calls_serve(argc, argv);
	for (int i = 1; i < argc; i++)
		find_section(argv[i]);
	setlinebuf(stdout);
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	find_programs();
	make_scratch();
	peers_set_up();
	good = run_apart(introduce);
	for (size_t i = 0; i < count && good; i++)
		good = run_apart((argc > 1 ? find_section(argv[i + 1]) : &sections[i])->run);
	peers_tear_down();
	remove_scratch();
	return !good;
}
