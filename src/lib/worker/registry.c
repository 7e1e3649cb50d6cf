/* This process's functions, by name. */
#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>

#include "base/error.h"
#include "lib/worker/call.h"

#define SETUPS_MAX 64

struct listing {
	const char *name;
	struct function function;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *entries;
static struct function setups[SETUPS_MAX];
static atomic_size_t setup_count;

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
	pthread_mutex_unlock(&lock);
}

/* A forked child must not inherit the lock from a thread that it does not have. */
__attribute__((constructor)) static void survive_forks(void)
{
	pthread_atfork(take_lock, drop_lock, drop_lock);
}

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct listing *)a)->name, ((const struct listing *)b)->name);
}

static struct listing *find(const char *name)
{
	struct listing **found = tfind(&(struct listing){.name = name}, &entries, compare);

	return found ? *found : NULL;
}

static int unknown(const char *name)
{
	return error_set(ENOENT, "no function is registered as \"%s\"", name);
}

static int taken(const char *name)
{
	return error_set(EEXIST, "a function is already registered as \"%s\"", name);
}

int registry_check_name(const char *name)
{
	if (!name || !*name || strnlen(name, CALL_NAME_MAX) == CALL_NAME_MAX)
		return error_set(EINVAL, "a function's name must have from 1 to %d bytes",
				 CALL_NAME_MAX - 1);
	return 0;
}

int stint_register(const char *name, stint_function *function, stint_function *init, void *data)
{
	int r = function ? registry_check_name(name) : error_set(EINVAL, "the function is NULL");
	struct listing *entry = r < 0 ? NULL : malloc(sizeof *entry + strlen(name) + 1), **found;

	if (!entry)
		return r < 0 ? r : error_no_memory();
	*entry = (struct listing){memcpy(entry + 1, name, strlen(name) + 1),
				  {.init = init, .run = function, .data = data}};
	take_lock();
	found = tsearch(entry, &entries, compare);
	r = !found ? error_no_memory() : *found != entry ? taken(name) : 0;
	drop_lock();
	if (r < 0)
		free(entry);
	return r;
}

int stint_register_check(const char *name, stint_function *check)
{
	int r = registry_check_name(name);
	struct listing *entry;

	if (r < 0)
		return r;
	take_lock();
	entry = find(name);
	if (entry)
		entry->function.check = check;
	drop_lock();
	return entry ? 0 : unknown(name);
}

int stint_register_setup(stint_function *setup, void *data)
{
	int r = 0;

	take_lock();
	if (!setup || setup_count == SETUPS_MAX) {
		r = error_set(EINVAL, "a set-up must not be NULL, and there may be %d", SETUPS_MAX);
	} else {
		setups[setup_count] = (struct function){.run = setup, .data = data};
		setup_count++;
	}
	drop_lock();
	return r;
}

int registry_find(const char *name, struct function *ret)
{
	const struct listing *entry;

	take_lock();
	entry = find(name);
	if (entry)
		*ret = entry->function;
	drop_lock();
	return entry ? 0 : unknown(name);
}

bool registry_set_up(struct stint_call *call)
{
	for (size_t i = 0; i < setup_count; i++)
		if (!call_step(call, &setups[i], STEP_RUN))
			return false;
	return true;
}

/* The loader knows an object by its path, and a descriptor's number is used again. */
static void *open_object(int object)
{
	static atomic_uint count;
	char path[128] = "/proc/self/fd/", *end = path + strlen(path);

	for (unsigned bits = ++count; bits; bits >>= 1)
		end = stpcpy(end, bits & 1 ? "./" : ".//");
	snprintf(end, (size_t)(path + sizeof path - end), "%d", object);
	return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static stint_function *find_symbol(void *handle, const char *symbol, const char *suffix)
{
	char whole[CALL_NAME_MAX + 8];

	snprintf(whole, sizeof whole, "%s%s", symbol, suffix);
	return (stint_function *)dlsym(handle, whole);
}

int registry_load(const char *name, int object, const char *symbol, struct function *ret)
{
	void *handle;

	if (registry_find(name, ret) >= 0)
		return taken(name);
	handle = open_object(object);
	if (!handle) {
		const char *cause = dlerror(), *colon = after_prefix(cause, "/proc/self/fd/")
								? strchr(cause, ':')
								: NULL;

		return error_set(ENOEXEC, "cannot load the object of \"%s\": %s", name,
				 colon ? colon + 2 : cause);
	}
	*ret = (struct function){find_symbol(handle, symbol, "_init"),
				 find_symbol(handle, symbol, ""),
				 find_symbol(handle, symbol, "_check"), NULL};
	if (ret->run)
		return 0;
	dlclose(handle);
	return error_set(ENOENT, "the object of \"%s\" has no symbol %s", name, symbol);
}
