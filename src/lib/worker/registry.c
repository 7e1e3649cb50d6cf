/* This process's functions, by name. They are only added, with no lock that a fork could copy. */
#include <dlfcn.h>
#include <stdio.h>

#include "base/error.h"
#include "lib/worker/call.h"

#define SETUPS_MAX 64
#define BUCKETS 256

struct listing {
	struct listing *next;
	struct function function;
	stint_function *_Atomic check;
	char name[];
};

static struct listing *_Atomic buckets[BUCKETS];
static struct {
	stint_function *_Atomic run; /* set last */
	void *data;
} setups[SETUPS_MAX];
static atomic_size_t setup_count;

static struct listing *_Atomic *bucket_of(const char *name)
{
	unsigned hash = 0;

	while (*name)
		hash = hash * 31 + (unsigned char)*name++;
	return &buckets[hash % BUCKETS];
}

static struct listing *find_from(struct listing *listing, const char *name)
{
	while (listing && !streq(listing->name, name))
		listing = listing->next;
	return listing;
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
	struct listing *listing = r < 0 ? NULL : calloc(1, sizeof *listing + strlen(name) + 1);

	if (!listing)
		return r < 0 ? r : error_no_memory();
	memcpy(listing->name, name, strlen(name) + 1);
	listing->function = (struct function){.init = init, .run = function, .data = data};
	/* A failed exchange updates `next`. */
	while (!find_from(listing->next, name))
		if (atomic_compare_exchange_weak(bucket_of(name), &listing->next, listing))
			return 0;
	free(listing);
	return taken(name);
}

int stint_register_check(const char *name, stint_function *check)
{
	int r = registry_check_name(name);
	struct listing *listing = r < 0 ? NULL : find_from(*bucket_of(name), name);

	if (!listing)
		return r < 0 ? r : unknown(name);
	listing->check = check;
	return 0;
}

int stint_register_setup(stint_function *setup, void *data)
{
	const size_t place = setup ? setup_count++ : SETUPS_MAX;

	if (place >= SETUPS_MAX)
		return error_set(EINVAL, "a set-up must not be NULL, and there may be %d",
				 SETUPS_MAX);
	setups[place].data = data;
	setups[place].run = setup;
	return 0;
}

int registry_find(const char *name, struct function *ret)
{
	const struct listing *listing = find_from(*bucket_of(name), name);

	if (!listing)
		return unknown(name);
	*ret = listing->function;
	ret->check = listing->check;
	return 0;
}

bool registry_set_up(struct stint_call *call)
{
	for (size_t i = 0; i < SETUPS_MAX && setups[i].run; i++)
		if (!call_step(call,
			       &(struct function){.run = setups[i].run, .data = setups[i].data},
			       STEP_RUN))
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

/* dlsym also searches the libraries that the object needs, and libc has such names as sem_init. */
static stint_function *find_symbol(void *handle, const char *symbol, const char *suffix)
{
	char whole[CALL_NAME_MAX + 8];
	void *address, *object, *holder;

	snprintf(whole, sizeof whole, "%s%s", symbol, suffix);
	address = dlsym(handle, whole);
	if (!address || dlinfo(handle, RTLD_DI_LINKMAP, &object) < 0 ||
	    !dladdr1(address, &(Dl_info){0}, &holder, RTLD_DL_LINKMAP))
		return NULL;
	return holder == object ? (stint_function *)address : NULL;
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
				 find_symbol(handle, symbol, "_check"), NULL, handle};
	if (ret->run)
		return 0;
	dlclose(handle);
	return error_set(ENOENT, "the object of \"%s\" has no symbol %s", name, symbol);
}

void registry_unload(struct function *function)
{
	if (function->object)
		dlclose(function->object);
	*function = (struct function){0};
}
