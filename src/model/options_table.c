#include <limits.h>

#include "base/cpus.h"
#include "base/error.h"
#include "base/path.h"
#include "base/strv.h"
#include "base/words.h"
#include "model/options.h"
#include "model/spec.h"

/* Far from where sums and multiples of a limit overflow. */
#define DURATION_MAX (365 * (86400 * STINT_SEC))
#define BYTES_MAX (GIB * MIB)
/* The kernel's own limits, on pids and on one string of the environment. */
#define PIDS_MAX (4 * MIB)
#define VARIABLE_MAX (128 * KIB)
#define VARIABLES_MAX 4096

static int check_length(const char *text, size_t limit)
{
	if (strnlen(text, limit) == limit)
		return error_set(ENAMETOOLONG, "\"%.32s...\" is longer than the limit of %zu bytes",
				 text, limit - 1);
	return 0;
}

static int check_path(const char *text)
{
	return check_length(text, PATH_MAX);
}

static int check_share(const char *text)
{
	if (text[0] == ':' || text[strlen(text) - 1] == ':')
		return error_set(EINVAL, "\"%s\" is not of the form PATH or PATH:DEST", text);
	return check_path(text);
}

static int check_variable(const char *text)
{
	if (text[0] == '=')
		return error_set(EINVAL, "\"%s\" is not of the form NAME or NAME=VALUE", text);
	return check_length(text, VARIABLE_MAX);
}

static int check_command(const char *text)
{
	AUTO_STRV char **words = NULL;
	int r = check_length(text, PATH_MAX);

	return r < 0 ? r : words_split(text, &words);
}

static int check_set(const char *text)
{
	cpu_set_t set;
	int r = check_length(text, CPUS_TEXT_MAX);

	return r < 0 ? r : cpus_parse(text, &set);
}

static int check_number(const char *text)
{
	const size_t digits = strspn(text, "0123456789");

	if (digits > 3 || text[digits])
		return error_set(EINVAL, "\"%.32s\" is not a number from 0 to 999", text);
	return 0;
}

static int check_ending(const char *text, const char *one, const char *other)
{
	if (path_has_ending(text, one) || path_has_ending(text, other))
		return check_path(text);
	return error_set(EINVAL,
			 "the name \"%.64s\" must end in %s or %s, which chooses the format", text,
			 one, other);
}

static int check_trace(const char *text)
{
	return check_ending(text, ".json", ".svg");
}

static int check_profile(const char *text)
{
	return check_ending(text, ".svg", ".folded");
}

#define FIELD(name) offsetof(struct stint_spec, name)

const struct option_row spec_options[] = {
	{"time", 't', OPTION_DURATION, FIELD(time_ns), "DUR", "wall time, from the program's exec",
	 .min = STINT_USEC, .max = DURATION_MAX, .heading = "Limits"},
	{"cpu-time", 'c', OPTION_DURATION, FIELD(cpu_time_ns), "DUR",
	 "CPU time of the whole tree; alone, it implies a wall limit of 3 x DUR + 1 s",
	 .min = STINT_USEC, .max = DURATION_MAX},
	{"memory", 'm', OPTION_SIZE, FIELD(memory_bytes), "SIZE",
	 "memory of the whole tree, swap and scratch files included (default: half of yours)",
	 .min = MIB, .max = BYTES_MAX},
	{"pids", 0, OPTION_COUNT, FIELD(pids), "N", "processes and threads (default: 1024)",
	 .max = PIDS_MAX},
	{"max-output", 0, OPTION_SIZE, FIELD(max_output_bytes), "SIZE",
	 "bytes written to stdout and stderr together (default: 1G to --stdout or --stderr, else none)",
	 .max = BYTES_MAX},
	{"disk", 0, OPTION_SIZE, FIELD(disk_bytes), "SIZE",
	 "size of /tmp and /dev/shm (default: --memory)", .min = 4 * KIB, .max = BYTES_MAX,
	 .flags = OPTION_NEEDS_SANDBOX},
	{"stack", 0, OPTION_SIZE, FIELD(stack_bytes), "SIZE", "main thread's stack (default: 8M)",
	 .min = 64 * KIB, .max = BYTES_MAX},

	{"cores", 0, OPTION_CORES, FIELD(cores), "N|all",
	 "wait for whole cores, and hold them exclusively", .max = CPU_SETSIZE,
	 .heading = "Placement (default: one core, a free one if there is one)"},
	{"smt", 0, OPTION_FLAG, FIELD(smt), .help = "use every hardware thread of those cores"},
	{"cpuset", 0, OPTION_TEXT, FIELD(cpuset), "LIST", "run on these CPUs, such as 0-3,8",
	 .check = check_set},
	{"node", 0, OPTION_TEXT, FIELD(node), "N", "take cores and memory from this NUMA node",
	 .check = check_set},

	{"gpu", 0, OPTION_TEXT, FIELD(gpu), "N",
	 "wait for this NVIDIA GPU, hold it exclusively, and show it", .check = check_number,
	 .flags = OPTION_NEEDS_SANDBOX},

	{"ro", 0, OPTION_LIST, FIELD(ro), "PATH[:DEST]", "show PATH read-only",
	 .max = SPEC_PATHS_MAX, .check = check_share, .flags = OPTION_NEEDS_SANDBOX,
	 .heading = "Files (default: the system and the working directory, read-only)"},
	{"rw", 0, OPTION_LIST, FIELD(rw), "PATH[:DEST]", "show PATH, and let the box write to it",
	 .max = SPEC_PATHS_MAX, .check = check_share, .flags = OPTION_NEEDS_SANDBOX},
	{"hide", 0, OPTION_LIST, FIELD(hide), "PATH", "cover a file or directory that would show",
	 .max = SPEC_PATHS_MAX, .check = check_path, .flags = OPTION_NEEDS_SANDBOX},
	{"device", 0, OPTION_LIST, FIELD(device), "PATH", "let the box use this device",
	 .max = SPEC_PATHS_MAX, .check = check_path, .flags = OPTION_NEEDS_SANDBOX},
	{"root", 0, OPTION_TEXT, FIELD(root), "DIR", "show DIR in place of the host's system",
	 .check = check_path, .flags = OPTION_NEEDS_SANDBOX},
	{"chdir", 0, OPTION_TEXT, FIELD(chdir), "DIR", "start in this directory of the box",
	 .check = check_path},
	{"show-cwd", 0, OPTION_FLAG, FIELD(show_cwd), .help = NULL},
	{"parallel", 0, OPTION_COUNT, FIELD(parallel), "N", .max = PIDS_MAX},
	{"patient", 0, OPTION_FLAG, FIELD(patient), .help = NULL},
	{"distrust", 0, OPTION_LIST, FIELD(distrust), "PATH", .max = SPEC_PATHS_MAX,
	 .check = check_path},

	{"net", 0, OPTION_FLAG, FIELD(net), .help = "share the host's network",
	 .flags = OPTION_NEEDS_SANDBOX, .heading = "Sandbox"},
	{"policy", 0, OPTION_TEXT, FIELD(policy), "NAME|FILE",
	 "seccomp policy; see \"stint policy list\"", .check = check_path,
	 .flags = OPTION_NEEDS_SANDBOX},
	{"env", 'e', OPTION_LIST, FIELD(env), "NAME[=VALUE]", "pass on a variable, or set it",
	 .max = VARIABLES_MAX, .check = check_variable},
	{"keep-env", 0, OPTION_FLAG, FIELD(keep_env), .help = "pass on the whole environment"},
	{"no-sandbox", 0, OPTION_FLAG, FIELD(no_sandbox),
	 .help = "limits and measurement only, for trusted code"},

	{"stdin", 0, OPTION_TEXT, FIELD(stdin_path), "FILE", "read standard input from FILE",
	 .check = check_path, .flags = OPTION_LOCAL, .heading = "Streams (default: inherited)"},
	{"stdout", 0, OPTION_TEXT, FIELD(stdout_path), "FILE", "write standard output to FILE",
	 .check = check_path, .flags = OPTION_LOCAL},
	{"stderr", 0, OPTION_TEXT, FIELD(stderr_path), "FILE", "write standard error to FILE",
	 .check = check_path, .flags = OPTION_LOCAL},

	{"workdir", 0, OPTION_TEXT, FIELD(workdir), "DIR",
	 "start in a writable, throwaway copy of DIR", .check = check_path,
	 .flags = OPTION_NEEDS_SANDBOX, .heading = "Grading"},
	{"collect", 0, OPTION_LIST, FIELD(collect), "FILE[:DEST]", "keep this file of that copy",
	 .max = SPEC_PATHS_MAX, .check = check_share, .flags = OPTION_NEEDS_SANDBOX},
	{"expect", 0, OPTION_TEXT, FIELD(expect), "FILE",
	 "compare standard output with FILE, word by word", .check = check_path},
	{"checker", 0, OPTION_TEXT, FIELD(checker), "'CMD'",
	 "judge it by running CMD INPUT OUTPUT ANSWER in another box", .check = check_command},
	{"interactor", 0, OPTION_TEXT, FIELD(interactor), "'CMD'",
	 "talk to CMD INPUT OUTPUT ANSWER, in another box", .check = check_command},

	{"trace", 0, OPTION_TEXT, FIELD(trace), "FILE",
	 "write a timeline: FILE.json for Perfetto, or FILE.svg", .check = check_trace,
	 .heading = "Where the time went"},
	{"profile", 0, OPTION_TEXT, FIELD(profile), "FILE",
	 "write a flame graph: FILE.svg, or FILE.folded for other tools", .check = check_profile},
	{"counters", 0, OPTION_FLAG, FIELD(counters),
	 .help = "count cycles, instructions and misses, where the host can"},
	{0},
};
