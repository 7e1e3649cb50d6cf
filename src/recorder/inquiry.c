#include "recorder/inquiry.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdio.h>

#define SEGMENTS_MAX 16
#define BUILD_ID_BYTES_MAX 64
#define MANGLED_BYTES_MAX 4096

/* DWARF's numbers for the registers of x86-64. */
enum {
	RBP = 6,
	RSP = 7,
	RETURN_ADDRESS = 16
};

struct image {
	Dwfl_Module *module;
	Dwarf_Addr bias;
	bool is_x86_64;
	GElf_Phdr code[SEGMENTS_MAX];
	size_t code_count;
};

struct symbol {
	const char *name;
	uint64_t size;
	bool global;
};

struct name {
	char text[SYMBOL_BYTES_MAX];
	size_t length;
	jmp_buf full;
};

static int give_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		    char **ret_path, Elf **ret)
{
	(void)module, (void)name, (void)base, (void)ret_path;
	*ret = *data;
	return -1;
}

/* libdw's own search would follow names in the file, and ask servers. */
static int open_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *path, const char *link, GElf_Word crc, char **ret_path)
{
	char digits[2 * BUILD_ID_BYTES_MAX + 1], wanted[sizeof digits + 64];
	const unsigned char *id;
	const int size = dwfl_module_build_id(module, &id, &(GElf_Addr){0});

	(void)data, (void)name, (void)base, (void)path, (void)link, (void)crc, (void)ret_path;
	if (size < 2 || size > BUILD_ID_BYTES_MAX)
		return -1;
	for (int i = 0; i < size; i++)
		snprintf(digits + 2 * i, 3, "%02x", id[i]);
	snprintf(wanted, sizeof wanted, "/usr/lib/debug/.build-id/%.2s/%s.debug", digits,
		 digits + 2);
	return openat(AT_FDCWD, wanted, DEBUG_FILE_FLAGS);
}

static bool open_image(int fd, struct image *image)
{
	static const Dwfl_Callbacks callbacks = {.find_elf = give_elf,
						 .find_debuginfo = open_debug_file};
	Dwfl *session = dwfl_begin(&callbacks);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	GElf_Ehdr header;
	void **data;

	if (!session || !elf || !gelf_getehdr(elf, &header))
		return false;
	image->is_x86_64 = header.e_machine == EM_X86_64;
	for (int i = 0; i < header.e_phnum && image->code_count < SEGMENTS_MAX; i++) {
		GElf_Phdr *segment = &image->code[image->code_count];

		if (gelf_getphdr(elf, i, segment) && segment->p_type == PT_LOAD &&
		    (segment->p_flags & PF_X))
			image->code_count++;
	}
	image->module = dwfl_report_module(session, "", 0, UINT64_MAX);
	if (!image->module || dwfl_report_end(session, NULL, NULL) != 0)
		return false;
	dwfl_module_info(image->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = elf;
	return dwfl_module_getelf(image->module, &image->bias);
}

/* Addresses are the file's own. Both give UINT64_MAX outside its code. */
static uint64_t address_of(const struct image *image, uint64_t offset)
{
	for (const GElf_Phdr *code = image->code; code < image->code + image->code_count; code++)
		if (offset - code->p_offset < code->p_filesz)
			return offset - code->p_offset + code->p_vaddr;
	return UINT64_MAX;
}

static uint64_t offset_of(const struct image *image, uint64_t address)
{
	for (const GElf_Phdr *code = image->code; code < image->code + image->code_count; code++)
		if (address - code->p_vaddr < code->p_filesz)
			return address - code->p_vaddr + code->p_offset;
	return UINT64_MAX;
}

static size_t first_not_below(const struct inquiry *inquiry, uint64_t offset)
{
	size_t low = 0, high = inquiry->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (inquiry->offsets[middle] < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Of a function's aliases, the one that its callers are likely to have written. */
static bool is_better(const struct symbol *one, const struct symbol *other)
{
	if (!other->name || one->size != other->size)
		return !other->name || one->size < other->size;
	if (strspn(one->name, "_") != strspn(other->name, "_"))
		return strspn(one->name, "_") < strspn(other->name, "_");
	if (one->global != other->global)
		return one->global;
	return strlen(one->name) < strlen(other->name);
}

/* One pass over the table, where dwfl_module_addrinfo would make one for each offset. */
static void choose_symbols(const struct image *image, const struct inquiry *inquiry,
			   struct symbol *chosen)
{
	const int count = dwfl_module_getsymtab(image->module);

	for (int index = 0; index < count; index++) {
		GElf_Addr address;
		GElf_Sym entry;
		struct symbol symbol = {.name = dwfl_module_getsym_info(image->module, index,
									&entry, &address, NULL,
									NULL, NULL)};
		uint64_t start;

		if (!symbol.name || !*symbol.name || GELF_ST_TYPE(entry.st_info) == STT_TLS)
			continue;
		symbol.size = entry.st_size;
		symbol.global = GELF_ST_BIND(entry.st_info) != STB_LOCAL;
		start = offset_of(image, address - image->bias);
		for (size_t i = first_not_below(inquiry, start);
		     i < inquiry->count && inquiry->offsets[i] - start < symbol.size; i++)
			if (is_better(&symbol, &chosen[i]))
				chosen[i] = symbol;
	}
}

/* Jumps out when it is full, since a short name can stand for an endless one. */
static void extend_name(const char *text, size_t length, void *data)
{
	struct name *name = data;
	const size_t taken = MIN(length, sizeof name->text - 1 - name->length);

	memcpy(name->text + name->length, text, taken);
	name->length += taken;
	name->text[name->length] = '\0';
	if (taken < length)
		longjmp(name->full, 1);
}

static void demangle(const char *symbol, struct name *name)
{
	static char mangled[MANGLED_BYTES_MAX];

	/* A version may follow. */
	snprintf(mangled, sizeof mangled, "%s", symbol);
	*strchrnul(mangled + 1, '@') = '\0';
	if (setjmp(name->full)) {
		memset(name->text + name->length - 3, '.', 3);
		return;
	}
	/* Rust's older names are also C++ names. */
	name->length = 0;
	if (rust_demangle_callback(mangled, DMGL_NO_OPTS, extend_name, name))
		return;
	name->length = 0;
	/* Its own limit refuses all names above 1,024 bytes. MANGLED_BYTES_MAX bounds the depth. */
	if (cplus_demangle_v3_callback(mangled, DMGL_NO_RECURSE_LIMIT, extend_name, name))
		return;
	name->length = 0;
	extend_name(mangled, strlen(mangled), name);
}

static void find_names(const struct image *image, const struct inquiry *inquiry)
{
	AUTO_FREE struct symbol *chosen = calloc(inquiry->count, sizeof *chosen);
	struct name name = {0};
	size_t used = 1;

	if (!chosen)
		return;
	choose_symbols(image, inquiry, chosen);
	for (size_t i = 0; i < inquiry->count; i++) {
		if (!chosen[i].name)
			continue;
		if (i > 0 && chosen[i].name == chosen[i - 1].name) {
			inquiry->findings[i].name = inquiry->findings[i - 1].name;
			continue;
		}
		demangle(chosen[i].name, &name);
		if (used + name.length >= inquiry->names_size)
			continue;
		memcpy(inquiry->names + used, name.text, name.length);
		inquiry->findings[i].name = (uint32_t)used;
		used += name.length + 1;
	}
}

static void describe_frame(Dwarf_Frame *frame, struct finding *finding)
{
	Dwarf_Op room[3], *steps;
	uint64_t size;
	size_t count;

	if (dwarf_frame_register(frame, RETURN_ADDRESS, room, &steps, &count) == 0 && count == 0 &&
	    steps) {
		finding->frame = FRAME_OUTERMOST;
		return;
	}
	if (dwarf_frame_cfa(frame, &steps, &count) != 0 || count != 1 || steps->atom != DW_OP_bregx)
		return;
	if (steps->number == RBP)
		finding->frame = FRAME_POINTER;
	if (steps->number != RSP)
		return;
	size = steps->number2;
	finding->frame = FRAME_SIZED;
	finding->words = (uint16_t)MIN(size / sizeof(uint64_t), UINT16_MAX);
	/* In an epilogue, a register that is said to be saved below the stack is back in place. */
	if (dwarf_frame_register(frame, RBP, room, &steps, &count) == 0 && count > 0)
		finding->reuses_pointer = count != 2 || -steps[1].number <= size;
}

/* Elsewhere the tables do not tell whether a function keeps a frame pointer. */
static void find_frames(const struct image *image, const struct inquiry *inquiry)
{
	Dwarf_CFI *tables =
		image->is_x86_64 ? dwfl_module_eh_cfi(image->module, &(Dwarf_Addr){0}) : NULL;

	for (size_t i = 0; tables && i < inquiry->count; i++) {
		AUTO_FREE Dwarf_Frame *frame = NULL;

		if (dwarf_cfi_addrframe(tables, address_of(image, inquiry->offsets[i]), &frame) ==
		    0)
			describe_frame(frame, &inquiry->findings[i]);
	}
}

void inquiry_answer(int fd, const struct inquiry *inquiry)
{
	struct image image = {0};

	if (!open_image(fd, &image))
		return;
	find_names(&image, inquiry);
	find_frames(&image, inquiry);
}
