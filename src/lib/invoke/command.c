/* The command and the view that each kind of worker needs. */
#include <dlfcn.h>
#include <link.h>

#include "base/config.h"
#include "base/error.h"
#include "base/io.h"
#include "base/path.h"
#include "base/private.h"
#include "base/strv.h"
#include "lib/invoke/invoker.h"

struct recipe {
	char **command, **ro, **env;
	bool failed;
};

static void add(struct recipe *recipe, char ***list, const char *text)
{
	recipe->failed |= strv_append(list, text) < 0;
}

static void add_all(struct recipe *recipe, char ***list, const char *const *texts)
{
	FOR_EACH_STRING (text, texts)
		add(recipe, list, *text);
}

static bool is_a_system_library(const char *path)
{
	static const char *const directories[] = {
		"/usr/lib", "/usr/lib64", "/usr/local/lib", "/lib", "/lib64", "/nix/store", NULL};

	FOR_EACH_STRING (directory, directories)
		if (path_beneath(path, *directory))
			return true;
	return false;
}

/* The box has the system's anyway, but not a link to one. */
static void show_library(struct recipe *recipe, const char *path)
{
	char real[PATH_MAX];

	if (strchr(path, '/') && !path_beneath(path, "/proc") && realpath(path, real) &&
	    !(is_a_system_library(path) && is_a_system_library(real)))
		add(recipe, &recipe->ro, path);
}

static int show_loaded(struct dl_phdr_info *object, size_t size, void *recipe)
{
	(void)size;
	show_library(recipe, object->dlpi_name);
	return 0;
}

static int from_self(stint_invoker *invoker, bool sandboxed, struct recipe *recipe)
{
	const char *const *arguments = serve_arguments();

	if (!arguments)
		return error_set(
			EINVAL,
			"a worker would run this program's main again: call stint_worker_main early in it");
	invoker->program = realpath("/proc/self/exe", NULL);
	if (!invoker->program || stat("/proc/self/exe", &invoker->program_status) < 0)
		return error_errno("cannot find this program's own file");
	add(recipe, &recipe->command, invoker->program);
	add_all(recipe, &recipe->command, arguments + !!arguments[0]);
	if (sandboxed)
		dl_iterate_phdr(show_loaded, recipe);
	add(recipe, &recipe->env, "LD_LIBRARY_PATH");
	return 0;
}

/* A host such as Python will load this very library. */
static void from_command(const char *const *command, bool sandboxed, struct recipe *recipe)
{
	struct link_map *object;
	Dl_info info;

	add_all(recipe, &recipe->command, command);
	if (sandboxed && dladdr1(config_version, &info, (void **)&object, RTLD_DL_LINKMAP))
		show_library(recipe, object->l_name);
}

static int write_recipe(stint_invoker *invoker, const struct stint_spec *spec,
			struct recipe *recipe)
{
	char stock[PATH_MAX];
	int r = 0;

	if (invoker->options.kind == STINT_WORKER_SELF) {
		r = from_self(invoker, !spec->no_sandbox, recipe);
	} else if (invoker->options.kind == STINT_WORKER_COMMAND) {
		from_command(invoker->options.command, !spec->no_sandbox, recipe);
	} else {
		private_path("stint-worker", stock);
		add(recipe, &recipe->command, stock);
	}
	add_all(recipe, &recipe->ro, spec->ro);
	add_all(recipe, &recipe->env, spec->env);
	add(recipe, &recipe->env, WORKER_VARIABLE "=" WORKER_PROTOCOL);
	return r >= 0 && recipe->failed ? error_no_memory() : r;
}

int command_pack(stint_invoker *invoker, const struct stint_spec *spec)
{
	struct stint_spec whole = *spec;
	struct recipe recipe = {0};
	int r = write_recipe(invoker, spec, &recipe);

	whole.ro = strv_const(recipe.ro);
	whole.env = strv_const(recipe.env);
	whole.time_ns = invoker->untimed_ns;
	/* Workers would take each other's input, and the caller's. */
	if (!whole.stdin_path && !whole.stdin_fd)
		whole.stdin_path = "/dev/null";
	if (r >= 0 &&
	    (r = request_pack(strv_const(recipe.command), &whole, &invoker->request)) >= 0)
		r = request_share_outputs(&whole, &invoker->request);
	strv_free(&recipe.command);
	strv_free(&recipe.ro);
	strv_free(&recipe.env);
	return r;
}

int command_check_unchanged(const stint_invoker *invoker)
{
	struct stat status;

	if (invoker->program && (stat(invoker->program, &status) < 0 ||
				 !io_same_file(&status, &invoker->program_status)))
		return error_set(
			ESTALE,
			"cannot start a worker: %s has been replaced since this program began",
			invoker->program);
	return 0;
}
