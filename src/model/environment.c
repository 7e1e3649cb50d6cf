#include "model/environment.h"

#include "base/error.h"
#include "base/strv.h"

static bool is_kept_by_default(const char *entry)
{
	static const char *const kept[] = {"PATH=", "LANG=", "LC_", "TZ=", "TERM=", NULL};

	FOR_EACH_STRING (prefix, kept)
		if (after_prefix(entry, *prefix))
			return true;
	return false;
}

/* "NAME" and "NAME=VALUE" have the same name. */
static int compare_names(const char *a, const char *b)
{
	while (*a && *a != '=' && *a == *b)
		a++, b++;
	return (*a == '=' ? 0 : *a) - (*b == '=' ? 0 : *b);
}

static const char *find(const char *const *entries, const char *name)
{
	FOR_EACH_STRING (entry, entries)
		if (compare_names(*entry, name) == 0 && strchr(*entry, '='))
			return *entry;
	return NULL;
}

const char *environment_get(const char *const *entries, const char *name)
{
	const char *entry = find(entries, name);

	return entry ? strchr(entry, '=') + 1 : NULL;
}

/* Takes places in one list: by name, and then in the list's order. */
static int compare_places(const void *a, const void *b)
{
	const char **one = *(const char **const *)a, **other = *(const char **const *)b;

	return compare_names(*one, *other) ?: (one > other) - (one < other);
}

/* Leaves each name once: at its first place, with its last value. */
static int merge_names(const char **entries, size_t count)
{
	AUTO_FREE const char ***places = calloc(count + 1, sizeof *places);
	size_t kept = 0;

	if (!places)
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		places[i] = &entries[i];
	qsort(places, count, sizeof *places, compare_places);
	for (size_t i = count; i > 1; i--)
		if (compare_names(*places[i - 2], *places[i - 1]) == 0)
			*places[i - 2] = pointer_take(places[i - 1]);
	for (size_t i = 0; i < count; i++)
		if (entries[i])
			entries[kept++] = entries[i];
	entries[kept] = NULL;
	return 0;
}

int environment_make(const struct stint_spec *spec, const char ***ret)
{
	const char *const *own = strv_const(environ);
	AUTO_FREE const char **entries =
		calloc(strv_length(own) + strv_length(spec->env) + 4, sizeof *entries);
	const bool keep_all = spec->keep_env || spec->no_sandbox;
	size_t count = 0;

	if (!entries)
		return error_no_memory();
	FOR_EACH_STRING (entry, own)
		if (keep_all || is_kept_by_default(*entry))
			entries[count++] = *entry;
	if (!keep_all)
		entries[count++] = "HOME=/tmp";
	if (!keep_all && !find(entries, "PATH"))
		entries[count++] = "PATH=/usr/local/bin:/usr/bin:/bin";
	/* The box has only its own GPU, whatever number that has outside. */
	if (spec->gpu)
		entries[count++] = "CUDA_VISIBLE_DEVICES=0";
	FOR_EACH_STRING (wanted, spec->env) {
		entries[count] = strchr(*wanted, '=') ? *wanted : find(own, *wanted);
		count += entries[count] != NULL;
	}
	if ((spec->gpu || spec->env) && merge_names(entries, count) < 0)
		return -ENOMEM;
	*ret = pointer_take(&entries);
	return 0;
}
