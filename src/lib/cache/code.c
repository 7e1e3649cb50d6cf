/* The identity of a candidate's code. */
#include <dlfcn.h>
#include <link.h>
#include <nettle/base16.h>

#include "base/error.h"
#include "base/io.h"
#include "lib/cache/digest.h"

void digest_finish(struct sha256_ctx *digest, char text[STINT_CODE_SIZE])
{
	uint8_t bytes[SHA256_DIGEST_SIZE];

	sha256_digest(digest, sizeof bytes, bytes);
	base16_encode_update(text, sizeof bytes, bytes);
	text[STINT_CODE_SIZE - 1] = '\0';
}

static int add_file(struct sha256_ctx *digest, int fd)
{
	uint8_t block[16 * KIB];
	struct stat status;
	ssize_t got;

	if (fstat(fd, &status) < 0)
		return error_errno("cannot read it");
	if (!S_ISREG(status.st_mode))
		return error_set(EINVAL, "it is not a regular file");
	for (off_t at = 0; (got = TEMP_FAILURE_RETRY(pread(fd, block, sizeof block, at))) > 0;
	     at += got)
		sha256_update(digest, (size_t)got, block);
	return got < 0 ? error_errno("cannot read it") : 0;
}

static int add_path(struct sha256_ctx *digest, const char *path)
{
	/* Opening a FIFO would wait for a writer. */
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	return fd < 0 ? error_errno("cannot open it") : add_file(digest, fd);
}

int stint_code_of_fd(int fd, char code[STINT_CODE_SIZE])
{
	struct sha256_ctx digest = digest_begin();
	int r = add_file(&digest, fd);

	if (r < 0)
		return error_wrap(r, "cannot identify the code in descriptor %d", fd);
	digest_finish(&digest, code);
	return 0;
}

int stint_code_of_file(const char *path, char code[STINT_CODE_SIZE])
{
	struct sha256_ctx digest = digest_begin();
	int r;

	if (!path)
		return error_set(EINVAL, "the path of the code is NULL");
	r = add_path(&digest, path);
	if (r < 0)
		return error_wrap(r, "cannot identify the code in %s", path);
	digest_finish(&digest, code);
	return 0;
}

typedef ElfW(Phdr) elf_segment;

static const uint8_t *start_of(const struct dl_phdr_info *object, const elf_segment *segment)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (const uint8_t *)(object->dlpi_addr + segment->p_vaddr);
}

static const elf_segment *end_of(const struct dl_phdr_info *object)
{
	return object->dlpi_phdr + object->dlpi_phnum;
}

static bool holds(const struct dl_phdr_info *object, uintptr_t address)
{
	for (const elf_segment *segment = object->dlpi_phdr; segment < end_of(object); segment++)
		if (segment->p_type == PT_LOAD &&
		    address - (uintptr_t)start_of(object, segment) < segment->p_memsz)
			return true;
	return false;
}

static bool add_build_id(struct sha256_ctx *digest, const uint8_t *notes, size_t size, size_t align)
{
	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
		const size_t body = at + roundup(sizeof *note + note->n_namesz, align);

		if (body + note->n_descsz > size)
			break;
		if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
		    memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
			sha256_update(digest, note->n_descsz, notes + body);
			return true;
		}
		at = body + roundup(note->n_descsz, align);
	}
	return false;
}

static int add_object(struct sha256_ctx *digest, const struct dl_phdr_info *object)
{
	const char *path = *object->dlpi_name ? object->dlpi_name : "/proc/self/exe";
	int r;

	for (const elf_segment *segment = object->dlpi_phdr; segment < end_of(object); segment++)
		if (segment->p_type == PT_NOTE &&
		    add_build_id(digest, start_of(object, segment), segment->p_memsz,
				 segment->p_align == 8 ? 8 : 4))
			return 0;
	/* The file may have been rebuilt since it was loaded. Only it has the first state of data.
	 */
	for (const elf_segment *segment = object->dlpi_phdr; segment < end_of(object); segment++)
		if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
			sha256_update(digest, segment->p_filesz, start_of(object, segment));
	r = add_path(digest, path);
	return r < 0 ? error_wrap(r, "%s was linked without --build-id", path) : 0;
}

struct search {
	uintptr_t address;
	struct sha256_ctx digest;
};

/* The object cannot be unloaded while this runs. */
static int visit(struct dl_phdr_info *object, size_t size, void *data)
{
	struct search *search = data;
	const uint64_t offset = search->address - object->dlpi_addr;

	(void)size;
	if (!holds(object, search->address))
		return 0;
	sha256_update(&search->digest, sizeof offset, (const uint8_t *)&offset);
	return add_object(&search->digest, object) ?: 1;
}

/* A program that is not position-independent knows a library's function by a stub of its own. */
static bool is_stub(const void *address)
{
	const ElfW(Sym) *symbol = NULL;
	Dl_info place;

	return dladdr1(address, &place, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
	       symbol->st_shndx == SHN_UNDEF;
}

int stint_code_of_function(stint_function *function, char code[STINT_CODE_SIZE])
{
	struct search search = {(uintptr_t)function, digest_begin()};
	int r = is_stub((const void *)function)
			? error_set(ENOENT, "this is only the program's stub for it. Compile with "
					    "-fPIE, or take its address with dlsym")
			: dl_iterate_phdr(visit, &search);

	if (r == 0)
		r = error_set(ENOENT, "it is in no loaded object. For generated code, put its "
				      "source or a digest of it in the key");
	if (r < 0)
		return error_wrap(r, "cannot identify the code of the function");
	digest_finish(&search.digest, code);
	return 0;
}
