/* Under what code the cache knows a candidate. */
#include <link.h>

#include "base/error.h"
#include "base/path.h"
#include "lib/cache/digest.h"
#include "lib/invoke/invoker.h"
#include "lib/tune/tuning.h"

static char program_code[STINT_CODE_SIZE];
static struct kept_error program_error;

static int note_object(struct dl_phdr_info *object, size_t size, void *addresses)
{
	const char *name = object->dlpi_name;

	(void)size;
	/* Those are the kernel's own object, and candidates that were loaded into this process. */
	if (*name && (!strchr(name, '/') || path_beneath(name, "/proc")))
		return 0;
	for (size_t i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_LOAD) {
			buffer_put_u64(addresses, object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
			break;
		}
	return 0;
}

/* A registered function is often a few lines around a kernel that lies in a library. */
static void identify_program(void)
{
	struct sha256_ctx digest = digest_begin();
	AUTO_BUFFER struct buffer addresses = {0};
	char code[STINT_CODE_SIZE];
	int r;

	dl_iterate_phdr(note_object, &addresses);
	r = buffer_check(&addresses);
	for (struct reader from = reader_of(&addresses); r >= 0 && from.left > 0;) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		r = stint_code_of_function((stint_function *)(uintptr_t)reader_u64(&from), code);
		digest_add_text(&digest, r < 0 ? NULL : code);
	}
	digest_finish(&digest, program_code);
	if (r < 0)
		error_keep(&program_error, r);
}

static int add_function(stint_invoker *invoker, const char *name, struct sha256_ctx *digest)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct callee *callee;

	pthread_mutex_lock(&invoker->lock);
	callee = callee_find(invoker, name);
	pthread_mutex_unlock(&invoker->lock);
	if (callee && callee->symbol) {
		digest_add_text(digest, callee->symbol);
		sha256_update(digest, callee->object.size, callee->object.data);
		return 0;
	}
	if (invoker->options.kind == STINT_WORKER_STOCK)
		return error_set(ENOENT, "no function has been loaded as \"%.200s\"", name);
	if (invoker->options.kind == STINT_WORKER_COMMAND)
		return error_set(
			EINVAL,
			"its code lies in another program: set its `code`, as with stint_code_of_file");
	pthread_once(&once, identify_program);
	digest_add_text(digest, program_code);
	return error_recall(&program_error);
}

int identity_of(const struct tuning *tuning, size_t index, char code[STINT_CODE_SIZE])
{
	const struct stint_candidate *candidate = &tuning->candidates[index];
	const struct stint_tune_options *options = &tuning->options;
	const uint64_t own_size = candidate->input == options->input ? 0 : candidate->input_size;
	const uint64_t ways[] = {options->clock, !!options->check, own_size,
				 tuning->invoker->options.kind == STINT_WORKER_NONE};
	struct sha256_ctx digest = digest_begin();
	char check[STINT_CODE_SIZE] = "";
	int r;

	/* A check that was made at run time, as in Python, has no identity beyond being there. */
	if (options->check)
		stint_code_of_function((stint_function *)(void (*)(void))options->check, check);
	sha256_update(&digest, sizeof ways, (const uint8_t *)ways);
	if (own_size > 0)
		sha256_update(&digest, own_size, candidate->input);
	digest_add_text(&digest, check);
	digest_add_text(&digest, candidate->function);
	digest_add_text(&digest, candidate->code);
	r = candidate->code ? 0 : add_function(tuning->invoker, candidate->function, &digest);
	digest_finish(&digest, code);
	return r < 0 ? error_wrap(r, "cannot cache the candidate \"%.200s\"", candidate->name) : 0;
}
