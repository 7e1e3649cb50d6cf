#include "policy/profile.h"

#include <ctype.h>

#include "policy/calls.h"

/* Those that a libseccomp may be too old to know. None of them runs on this machine. */
#define NEWER_ARCHES "loongarch64 m68k sh sheb riscv64 parisc parisc64"

/* Gives libseccomp's token, which is 0 for an architecture that it does not know. */
static int read_arch(struct item item, uint32_t *ret)
{
	int r = item_require(item, JSON_STRING);
	const char *text = json_string_value(item.value), *rest;
	char name[32] = "";

	if (r < 0)
		return r;
	rest = after_prefix(text, "SCMP_ARCH_");
	for (size_t i = 0; rest && rest[i] && i < sizeof name - 1; i++)
		name[i] = tolower((unsigned char)rest[i]);
	*ret = streq(name, "native") ? abis[0].token : seccomp_arch_resolve_name(name);
	if (*ret == 0 && !call_listed(name, NEWER_ARCHES))
		return item_error(
			item,
			"unknown architecture \"%.60s\"; expected a name such as SCMP_ARCH_X86_64",
			text);
	return 0;
}

/* Adds a bit for each of this machine's ABIs in the list. */
static int read_arches(struct item list, unsigned *listed)
{
	int r = item_expect(list, JSON_ARRAY);

	for (size_t i = 0; r >= 0 && i < json_array_size(list.value); i++) {
		uint32_t token = 0;

		r = read_arch(item_element(list, i), &token);
		for (size_t abi = 0; abi < abi_count; abi++)
			if (abis[abi].token == token)
				*listed |= 1U << abi;
	}
	return r;
}

static int read_arch_map(struct item map, unsigned *listed)
{
	int r = item_expect(map, JSON_ARRAY);

	for (size_t i = 0; r >= 0 && i < json_array_size(map.value); i++) {
		struct item entry = item_element(map, i);
		unsigned below = 0;
		uint32_t token = 0;

		if ((r = item_expect_object(entry, "architecture subArchitectures")) < 0 ||
		    (r = read_arch(item_member(entry, "architecture"), &token)) < 0)
			return r;
		r = read_arches(item_member(entry, "subArchitectures"), &below);
		if (token == abis[0].token)
			*listed |= below;
	}
	return r;
}

static int check_root(struct item root)
{
	struct item listener = item_member(root, "listenerPath");
	int r = item_expect_object(root,
				   "defaultAction defaultErrnoRet defaultErrno architectures "
				   "archMap syscalls flags listenerPath listenerMetadata comment");

	if (r < 0 || (r = item_expect(listener, JSON_STRING)) < 0 ||
	    (r = item_expect_array(item_member(root, "flags"), JSON_STRING)) < 0)
		return r;
	if (json_string_length(listener.value) > 0)
		return item_error(listener,
				  "stint listens to the filter itself; remove \"listenerPath\"");
	return 0;
}

static int read_root(struct item root, struct ruleset *set)
{
	int r;

	/* The native one, whether it is listed or not. */
	set->abis = 1;
	if ((r = check_root(root)) < 0 || (r = rule_read_default(root, &set->default_action)) < 0 ||
	    (r = read_arches(item_member(root, "architectures"), &set->abis)) < 0 ||
	    (r = read_arch_map(item_member(root, "archMap"), &set->abis)) < 0)
		return r;
	return ruleset_add(set, item_member(root, "syscalls"));
}

int profile_read(const char *name, const char *text, size_t size, struct buffer *warnings,
		 struct ruleset *set)
{
	CLEANUP(document_free)
	struct document document = {.name = name, .text = text, .size = size, .warnings = warnings};
	struct item root;
	int r = document_parse(&document, &root);

	return r < 0 ? r : read_root(root, set);
}
