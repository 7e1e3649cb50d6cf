#include "cgroup/libcg.h"

#include <dlfcn.h>
#include <libcgroup.h>
#include <link.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/memo.h"

/* The whole pages of its table of mounts: 800 KB, of which a host needs a tenth. */
static struct {
	char *start, *end;
} table;

static void find_table(void)
{
	char *address = dlsym(RTLD_DEFAULT, "cg_mount_table");
	const size_t page = (size_t)getpagesize();
	const ElfW(Sym) * symbol;
	Dl_info object;

	if (!address || !dladdr1(address, &object, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
		return;
	table.start = address + -(uintptr_t)address % page;
	table.end = address + symbol->st_size;
	table.end -= (uintptr_t)table.end % page;
}

/* It would write to standard output, which is the program's. */
static void log_nothing(void *data, int level, const char *format, va_list arguments)
{
	(void)data;
	(void)level;
	(void)format;
	(void)arguments;
}

int libcg_start(void)
{
	static bool started;
	int code;

	if (started)
		return 0;
	find_table();
	/* It clears the table, and one fault for each page would be most of its time. */
	if (table.start < table.end)
		madvise(table.start, (size_t)(table.end - table.start), MADV_POPULATE_WRITE);
	cgroup_set_logger(log_nothing, CGROUP_LOG_ERROR, NULL);
	code = cgroup_init();
	started = code == 0;
	return started ? 0 : error_set(EIO, "cannot start libcgroup: %s", cgroup_strerror(code));
}

/* The input only keys the cache. */
static int ask_for_mounts(const char *task, const struct buffer *input, struct buffer *output)
{
	int r = libcg_start();

	(void)task;
	(void)input;
	for (enum controller c = 0; r >= 0 && c < CONTROLLERS; c++) {
		AUTO_FREE char *point = NULL;

		if (cgroup_get_subsys_mount_point(controller_name(c), &point) == ECGOTHER)
			return error_no_memory();
		buffer_put_string(output, point);
	}
	return r < 0 ? r : buffer_check(output);
}

void libcg_find_mounts(struct cgroups *cgroups, struct buffer *storage,
		       const char *ret[CONTROLLERS])
{
	AUTO_BUFFER struct buffer key = {0};
	struct reader points = {.failed = true};

	if (locate_fingerprint(cgroups, &key) >= 0 &&
	    memo_call(ask_for_mounts, "controllers", &key, storage) >= 0)
		points = reader_of(storage);
	for (enum controller c = 0; c < CONTROLLERS; c++)
		ret[c] = reader_string(&points);
}

/* A page that is given back reads as zeros, so this changes no byte. */
void libcg_shrink(void)
{
	const size_t page = (size_t)getpagesize();
	char *unused = table.end;

	while (unused > table.start && !unused[-1] &&
	       memcmp(unused - page, unused - page + 1, page - 1) == 0)
		unused -= page;
	if (unused < table.end)
		madvise(unused, (size_t)(table.end - unused), MADV_DONTNEED);
	table.end = table.start;
}
