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

/* Hashed once, since many candidates may be one function with different inputs. */
static void add_object(stint_invoker *invoker, struct callee *callee, struct sha256_ctx *digest)
{
	pthread_mutex_lock(&invoker->lock);
	if (!*callee->code) {
		struct sha256_ctx object = digest_begin();

		sha256_update(&object, callee->object.size, callee->object.data);
		digest_finish(&object, callee->code);
	}
	pthread_mutex_unlock(&invoker->lock);
	digest_add_text(digest, callee->symbol);
	digest_add_text(digest, callee->code);
}

static int add_function(stint_invoker *invoker, const char *name, struct sha256_ctx *digest)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct callee *callee;

	pthread_mutex_lock(&invoker->lock);
	callee = callee_find(invoker, name);
	pthread_mutex_unlock(&invoker->lock);
	if (callee && callee->symbol) {
		add_object(invoker, callee, digest);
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
	const bool own_input =
		candidate->input != options->input || candidate->input_size != options->input_size;
	const uint64_t own_size = own_input ? candidate->input_size : 0;
	const uint64_t ways[] = {options->clock, !!options->check, own_input, own_size,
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
