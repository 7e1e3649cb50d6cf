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

/* The entry with the name of "NAME" or "NAME=VALUE", or else the NULL at the end. */
static const char **find(const char **entries, const char *name)
{
	size_t length = strcspn(name, "=");

	while (*entries && !(strncmp(*entries, name, length) == 0 && (*entries)[length] == '='))
		entries++;
	return entries;
}

int environment_make(const struct stint_spec *spec, const char ***ret)
{
	const char **own = (const char **)environ;
	const char **entries =
		calloc(strv_length(own) + strv_length(spec->env) + 4, sizeof *entries);
	bool keep_all = spec->keep_env || spec->no_sandbox;
	size_t count = 0;

	if (!entries)
		return error_no_memory();
	FOR_EACH_STRING (entry, own)
		if (keep_all || is_kept_by_default(*entry))
			entries[count++] = *entry;
	if (!keep_all)
		entries[count] = "HOME=/tmp";
	if (!keep_all && !*find(entries, "PATH"))
		entries[count + 1] = "PATH=/usr/local/bin:/usr/bin:/bin";

	/* The box has only its own GPU, whatever number that has outside. */
	if (spec->gpu)
		*find(entries, "CUDA_VISIBLE_DEVICES") = "CUDA_VISIBLE_DEVICES=0";

	FOR_EACH_STRING (wanted, spec->env) {
		const char *entry = strchr(*wanted, '=') ? *wanted
				    : own                ? *find(own, *wanted)
							 : NULL;

		if (entry)
			*find(entries, entry) = entry;
	}
	*ret = entries;
	return 0;
}
