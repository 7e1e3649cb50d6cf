#include "base/private.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>

#include "base/config.h"
#include "base/error.h"

/* Set by stint's own programs, and not by a user's that links the static library. */
extern const char private_dir_from_program[] __attribute__((weak, visibility("hidden")));

static bool find_beside(const char *file, const char *relative, const char *name, char *path)
{
	char real[PATH_MAX];

	return realpath(file, real) &&
	       snprintf(path, PATH_MAX, "%s/%s/%s", dirname(real), relative, name) < PATH_MAX &&
	       access(path, X_OK) == 0;
}

/* Looks beside this code first, so that a moved installation and the build folder both work. */
void private_path(const char *name, char path[PATH_MAX])
{
	const char *chosen = secure_getenv("STINT_LIBEXEC_DIR");
	struct link_map *object;
	Dl_info info;

	if (!chosen || !*chosen) {
		if (private_dir_from_program &&
		    find_beside("/proc/self/exe", private_dir_from_program, name, path))
			return;
		if (dladdr1(config_version, &info, (void **)&object, RTLD_DL_LINKMAP) &&
		    object->l_name[0] &&
		    find_beside(object->l_name, config_private_dir_from_library, name, path))
			return;
		chosen = config_private_dir;
	}
	snprintf(path, PATH_MAX, "%s/%s", chosen, name);
}

int private_spawn(const char *const argv[], const char *const environment[], int input, int output,
		  pid_t *ret)
{
	/* Copies above 2, since the caller may have closed a standard descriptor. */
	AUTO_CLOSE int in = fcntl(input, F_DUPFD_CLOEXEC, 3);
	AUTO_CLOSE int out = fcntl(output, F_DUPFD_CLOEXEC, 3);
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	char path[PATH_MAX];
	sigset_t all, none;
	int code;

	if (in < 0 || out < 0)
		return error_errno("cannot start %s", argv[0]);
	private_path(argv[0], path);
	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	if (posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO) ||
	    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO) ||
	    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) ||
	    posix_spawn_file_actions_addclosefrom_np(&actions, 3))
		code = ENOMEM;
	else
		code = posix_spawn(ret, path, &actions, &attributes, (char *const *)argv,
				   (char *const *)environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	errno = code;
	return code ? error_errno("cannot start %s", path) : 0;
}
