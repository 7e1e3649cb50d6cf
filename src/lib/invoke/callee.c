/* The names that an invoker knows, and the shared objects behind those that were loaded. */
#include <search.h>

#include "base/error.h"
#include "base/io.h"
#include "lib/invoke/invoker.h"

#define OBJECT_MAX GIB

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct callee *)a)->name, ((const struct callee *)b)->name);
}

struct callee *callee_find(const stint_invoker *invoker, const char *name)
{
	struct callee **found = tfind(&(struct callee){.name = name}, &invoker->callees, compare);

	return found ? *found : NULL;
}

static struct callee *callee_new(const char *name, const char *symbol)
{
	struct callee *callee = calloc(1, sizeof *callee + strlen(name) + strlen(symbol ?: "") + 2);
	char *text = (char *)(callee + 1);

	if (!callee)
		return NULL;
	callee->name = text;
	text = stpcpy(text, name) + 1;
	if (symbol)
		callee->symbol = memcpy(text, symbol, strlen(symbol) + 1);
	return callee;
}

static void callee_free(void *data)
{
	struct callee *callee = data;

	if (!callee)
		return;
	registry_unload(&callee->local);
	buffer_free(&callee->object);
	free(callee);
}

void callees_free(stint_invoker *invoker)
{
	tdestroy(invoker->callees, callee_free);
	buffer_free(&invoker->unloaded);
}

/* Gives the callee that has the name afterwards, or NULL. */
static struct callee *insert(stint_invoker *invoker, struct callee *callee)
{
	struct callee **found, *listed;

	pthread_mutex_lock(&invoker->lock);
	found = tsearch(callee, &invoker->callees, compare);
	listed = found ? *found : NULL;
	if (listed == callee)
		callee->id = invoker->callee_count++;
	pthread_mutex_unlock(&invoker->lock);
	return listed;
}

static int taken(const char *name)
{
	return error_set(EEXIST, "the invoker already has a function \"%s\"", name);
}

int callee_add(stint_invoker *invoker, struct callee *callee)
{
	const struct callee *listed = insert(invoker, callee);

	return listed == callee ? 0 : listed ? taken(callee->name) : error_no_memory();
}

int callee_learn(stint_invoker *invoker, const char *name, struct callee **ret)
{
	struct callee *callee = callee_new(name, NULL);

	*ret = callee ? insert(invoker, callee) : NULL;
	if (*ret != callee)
		callee_free(callee);
	return *ret ? 0 : error_no_memory();
}

/* A file for each worker, so that none can change another's code. */
int callee_object_fd(const struct callee *callee)
{
	AUTO_CLOSE int file = shared_file("object", callee->object.size);
	int r = file < 0 ? file : io_write_all(file, callee->object.data, callee->object.size);

	if (r < 0)
		return error_wrap(r, "cannot copy the object of \"%s\"", callee->name);
	return fd_take(&file);
}

static int read_object(int fd, struct buffer *to)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return error_errno("cannot read the shared object");
	if (!S_ISREG(status.st_mode) || (uint64_t)status.st_size > OBJECT_MAX)
		return error_set(EINVAL, "a shared object must be a regular file of at most 1 GiB");
	if (!buffer_reserve(to, (size_t)status.st_size + 1))
		return error_no_memory();
	/* From the start, wherever the compiler has left the position. */
	for (ssize_t got = 1; got > 0 && to->size < (size_t)status.st_size; to->size += (size_t)got)
		if ((got = TEMP_FAILURE_RETRY(pread(fd, to->data + to->size,
						    (size_t)status.st_size - to->size,
						    (off_t)to->size))) < 0)
			return error_errno("cannot read the shared object");
	return 0;
}

static int load_here(stint_invoker *invoker, struct callee *callee)
{
	AUTO_CLOSE int object = callee_object_fd(callee);
	int r = object < 0 ? object
			   : registry_load(callee->name, object, callee->symbol, &callee->local);

	return r < 0 ? r : callee_add(invoker, callee);
}

int stint_invoker_load(stint_invoker *invoker, const char *name, int fd, const char *symbol)
{
	struct callee *callee;
	int r = invoker_check(invoker);

	if (r < 0 || (r = registry_check_name(name)) < 0 ||
	    (r = registry_check_name(symbol ?: name)) < 0)
		return r;
	callee = callee_new(name, symbol ?: name);
	if (!callee)
		return error_no_memory();
	r = read_object(fd, &callee->object);
	if (r >= 0)
		r = invoker->seat_count > 0 ? errand_load(invoker, callee)
					    : load_here(invoker, callee);
	if (r < 0)
		callee_free(callee);
	return r;
}

size_t callee_unloaded(stint_invoker *invoker, size_t index)
{
	size_t id;

	pthread_mutex_lock(&invoker->lock);
	id = ((const size_t *)invoker->unloaded.data)[index];
	pthread_mutex_unlock(&invoker->lock);
	return id;
}

/* Under the lock. Each worker catches up at its next call. */
static int unlist(stint_invoker *invoker, const char *name, struct callee **ret)
{
	struct callee *callee = callee_find(invoker, name);

	if (!callee || !callee->symbol)
		return error_set(ENOENT, "no function has been loaded as \"%s\"", name);
	buffer_put(&invoker->unloaded, &callee->id, sizeof callee->id);
	if (invoker->unloaded.failed)
		return error_no_memory();
	invoker->unload_count++;
	tdelete(callee, &invoker->callees, compare);
	*ret = callee;
	return 0;
}

int stint_invoker_unload(stint_invoker *invoker, const char *name)
{
	struct callee *callee = NULL;
	int r = invoker_check(invoker);

	if (r < 0 || (r = registry_check_name(name)) < 0)
		return r;
	pthread_mutex_lock(&invoker->lock);
	r = unlist(invoker, name, &callee);
	pthread_mutex_unlock(&invoker->lock);
	callee_free(callee);
	return r;
}
