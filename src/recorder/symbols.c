#include "recorder/symbols.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/io.h"
#include "base/syscalls.h"

#define FILE_SECONDS_MAX 10
#define ALL_FILES_NS_MAX (60 * STINT_SEC)
#define NAMES_BYTES_MAX (64 * MIB)

struct module {
	struct buffer offsets;
	struct inquiry inquiry; /* its findings and names are one shared mapping */
	char bracketed[64];
	const char *trouble;
};

struct symbols {
	size_t count;
	struct module modules[];
};

static int compare_offsets(const void *a, const void *b)
{
	return (*(const uint32_t *)a > *(const uint32_t *)b) -
	       (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void sort_offsets(struct module *module)
{
	uint32_t *offsets = (uint32_t *)module->offsets.data;
	const size_t count = module->offsets.size / sizeof *offsets;

	if (count == 0)
		return;
	qsort(offsets, count, sizeof *offsets, compare_offsets);
	module->inquiry.offsets = offsets;
	for (size_t i = 0; i < count; i++)
		if (i == 0 || offsets[i] != offsets[module->inquiry.count - 1])
			offsets[module->inquiry.count++] = offsets[i];
}

/* Gives how many distinct places there are. */
static size_t gather_offsets(struct symbols *symbols, const struct stacks *stacks)
{
	size_t total = 0;

	for (const struct stack *stack = NULL; (stack = stacks_next(stacks, stack));)
		for (int i = 0; i < stack->depth + stack->hints; i++)
			buffer_put(&symbols->modules[stack->places[i].file].offsets,
				   &stack->places[i].offset, sizeof stack->places[i].offset);
	for (size_t i = MAPPED_FIRST_FILE; i < symbols->count; i++) {
		sort_offsets(&symbols->modules[i]);
		total += symbols->modules[i].inquiry.count;
	}
	return total;
}

static size_t shared_size(const struct inquiry *inquiry)
{
	return inquiry->count * sizeof *inquiry->findings + inquiry->names_size;
}

static _Noreturn void answer_apart(int fd, const struct inquiry *inquiry)
{
	const struct itimerval limit = {.it_value.tv_sec = FILE_SECONDS_MAX};

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || setitimer(ITIMER_REAL, &limit, NULL) < 0 ||
	    io_close_others(&(int){fd}, 1) < 0)
		_exit(EXIT_FAILURE);
	inquiry_answer(fd, inquiry);
	_exit(EXIT_SUCCESS);
}

/* Gives whether the reader ended well. What it found before that is kept anyway. */
static bool inquire(int fd, struct inquiry *inquiry, size_t bytes_a_name)
{
	int status = -1;
	void *shared;
	pid_t reader;

	inquiry->names_size = inquiry->count * bytes_a_name + SYMBOL_BYTES_MAX;
	shared = mmap(NULL, shared_size(inquiry), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		return false;
	inquiry->findings = shared;
	inquiry->names = (char *)(inquiry->findings + inquiry->count);
	reader = fork_with(0, -1);
	if (reader == 0)
		answer_apart(fd, inquiry);
	if (reader > 0)
		TEMP_FAILURE_RETRY(waitpid(reader, &status, 0));
	inquiry->names[inquiry->names_size - 1] = '\0';
	return status == 0;
}

static const char *read_module(const struct mapped_file *file, struct module *module,
			       size_t bytes_a_name, uint64_t deadline)
{
	if (!file->inode)
		return NULL;
	if (file->fd < 0)
		return "was gone too soon, or could not be opened";
	if (!mapped_is_intact(file))
		return "was changed during the run";
	if (clock_now() > deadline)
		return "was not read for lack of time";
	return inquire(file->fd, &module->inquiry, bytes_a_name) ? NULL : "could not be parsed";
}

static void name_module(struct module *module, const char *name)
{
	snprintf(module->bracketed, sizeof module->bracketed,
		 streq(name, "[vdso]") ? "%.60s" : "[%.60s]", name);
}

int symbols_read(const struct mapped *mapped, const struct stacks *stacks, struct symbols **ret)
{
	struct symbols *symbols =
		calloc(1, sizeof *symbols + mapped->count * sizeof(struct module));
	const uint64_t deadline = clock_now() + ALL_FILES_NS_MAX;
	size_t bytes_a_name;

	if (!symbols)
		return error_no_memory();
	symbols->count = mapped->count;
	bytes_a_name = NAMES_BYTES_MAX / (gather_offsets(symbols, stacks) + 1);
	name_module(&symbols->modules[MAPPED_NOWHERE], "unknown");
	name_module(&symbols->modules[MAPPED_ANONYMOUS], "generated code");
	for (size_t i = MAPPED_FIRST_FILE; i < symbols->count; i++) {
		struct module *module = &symbols->modules[i];

		if (module->inquiry.count == 0)
			continue;
		name_module(module, mapped_name(&mapped->files[i]));
		module->trouble = read_module(&mapped->files[i], module,
					      MIN(bytes_a_name, SYMBOL_BYTES_MAX), deadline);
	}
	*ret = symbols;
	return 0;
}

void symbols_free(struct symbols **symbols)
{
	AUTO_FREE struct symbols *freed = pointer_take(symbols);

	for (size_t i = 0; freed && i < freed->count; i++) {
		struct module *module = &freed->modules[i];

		buffer_free(&module->offsets);
		if (module->inquiry.findings)
			munmap(module->inquiry.findings, shared_size(&module->inquiry));
	}
}

/* The reader may have written anything. */
struct function symbols_find(const struct symbols *symbols, struct place place)
{
	const struct module *module = &symbols->modules[place.file];
	const struct inquiry *inquiry = &module->inquiry;
	struct function function = {.name = module->bracketed, .file = place.file};
	const uint32_t *offset = inquiry->findings
					 ? bsearch(&place.offset, inquiry->offsets, inquiry->count,
						   sizeof *offset, compare_offsets)
					 : NULL;
	size_t length = 0;

	if (offset)
		function.finding = inquiry->findings[offset - inquiry->offsets];
	if (offset && function.finding.name < inquiry->names_size)
		length = strnlen(inquiry->names + function.finding.name, SYMBOL_BYTES_MAX);
	function.named = length > 0 && length < SYMBOL_BYTES_MAX;
	if (function.named)
		function.name = inquiry->names + function.finding.name;
	return function;
}

const char *symbols_trouble(const struct symbols *symbols, uint16_t file)
{
	return symbols->modules[file].trouble;
}
