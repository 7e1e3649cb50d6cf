/*
 * libseccomp's programs say which calls each rule matches, but they compare a call's number with
 * each name in turn, and the kernel takes long to install so many instructions. So the fate of each
 * call is read from them, the guards are added, and each run of calls with one fate becomes a span.
 */
#include "policy/compile.h"

#include <seccomp.h>

#include "base/error.h"
#include "policy/calls.h"
#include "policy/fate.h"
#include "policy/profile.h"
#include "policy/search.h"

#define LAUNCH_CALLS "sendmsg recvmsg dup3 prlimit64 set_mempolicy execve exit_group"
/* Above the count of numbers that any arch names. */
#define SPANS_MAX 2048

struct compiler {
	struct diagram diagram;
	struct ruleset rules;
	unsigned flags;
	struct buffer names;
	/* Those of the arch at hand. */
	struct span spans[SPANS_MAX];
	size_t span_count;
};

/* Gives this fate to a number and to all above it. Numbers never decrease. */
static void from_here_on(struct compiler *compiler, uint32_t number, int node)
{
	size_t count = compiler->span_count;

	if (count > 0 && compiler->spans[count - 1].first == number)
		count--;
	if (count == 0 || compiler->spans[count - 1].node != node)
		compiler->spans[count++] = (struct span){number, node};
	compiler->span_count = count;
}

static int allow_with_secret(struct diagram *diagram, int otherwise)
{
	int node = diagram_action(diagram, SECCOMP_RET_ALLOW);

	for (size_t half = 0; half < 2; half++)
		node = diagram_test(diagram, WORD_AT(FILTER_ARGUMENT(5) + half * sizeof(uint32_t)),
				    BPF_OP(FILTER_SECRET_JUMP), FILTER_SECRET_VALUE, node,
				    otherwise);
	return node;
}

static int find_fate(struct compiler *compiler, const struct abi *abi, uint32_t number,
		     const char *name)
{
	struct fate_query query = {
		.diagram = &compiler->diagram,
		.rules = &compiler->rules,
		.flags = compiler->flags,
		.arch = abi->arch,
		.number = number,
		.width = abi == abis ? WIDTH_64 : WIDTH_32,
		.name = name,
	};

	/* Most of x32's calls are the native ones, but libseccomp compares only 32 bits for them.
	 */
	if (abi->token == SCMP_ARCH_X32 && number - abi->owned.first < abi->named[0].count) {
		query.number -= abi->owned.first;
		query.width = WIDTH_64;
	}
	return fate_find(&query);
}

static int add_calls(struct compiler *compiler, const struct abi *abi, struct call_range range)
{
	int unknown = diagram_action(&compiler->diagram, SECCOMP_RET_ERRNO | ENOSYS);
	struct filter_names head = {.arch = abi->arch, .first = range.first};
	AUTO_BUFFER struct buffer names = {0};

	for (uint32_t number = range.first; number < range.first + range.count; number++) {
		AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(abi->token, number);
		int node = name ? find_fate(compiler, abi, number, name) : unknown;

		if (node < 0)
			return node;
		if (name && abi == abis && call_listed(name, LAUNCH_CALLS))
			node = allow_with_secret(&compiler->diagram, node);
		from_here_on(compiler, number, node);
		buffer_put(&names, name ? name : "", name ? strlen(name) + 1 : 1);
	}
	from_here_on(compiler, range.first + range.count, unknown);
	head.size = names.size;
	buffer_put(&compiler->names, &head, sizeof head);
	buffer_put(&compiler->names, names.data, names.size);
	return buffer_check(&names);
}

static int add_abi(struct compiler *compiler, const struct abi *abi)
{
	bool listed = compiler->rules.abis >> (abi - abis) & 1;
	int unknown = diagram_action(&compiler->diagram, SECCOMP_RET_ERRNO | ENOSYS);
	int killed = diagram_action(&compiler->diagram, SECCOMP_RET_KILL_PROCESS);
	int r = 0;

	from_here_on(compiler, abi->owned.first, listed ? unknown : killed);
	for (size_t i = 0; listed && r >= 0 && i < LENGTH(abi->named) && abi->named[i].count; i++)
		r = add_calls(compiler, abi, abi->named[i]);
	/* -1 is the number of a call that a tracer has cancelled. */
	if (listed || abi->owned.first > 0)
		from_here_on(compiler, abi->owned.first + abi->owned.count, unknown);
	return r;
}

/* Gives the node for all the calls of an arch. */
static int add_arch(struct compiler *compiler, uint32_t arch)
{
	compiler->span_count = 0;
	for (size_t i = 0; i < abi_count; i++) {
		int r = abis[i].arch == arch ? add_abi(compiler, &abis[i]) : 0;

		if (r < 0)
			return r;
	}
	return search_build(&compiler->diagram, compiler->spans, compiler->span_count);
}

static int add_arches(struct compiler *compiler)
{
	int root = diagram_action(&compiler->diagram, SECCOMP_RET_KILL_PROCESS);

	for (size_t i = abi_count; i-- > 0;) {
		int calls;

		if (i > 0 && abis[i].arch == abis[i - 1].arch)
			continue;
		calls = add_arch(compiler, abis[i].arch);
		if (calls < 0)
			return calls;
		root = diagram_test(&compiler->diagram,
				    WORD_AT(offsetof(struct seccomp_data, arch)), BPF_JEQ,
				    abis[i].arch, calls, root);
	}
	return root;
}

static int emit(struct compiler *compiler, struct buffer *to)
{
	int r = add_arches(compiler);

	if (r < 0 || (r = diagram_emit(&compiler->diagram, r, to)) < 0 ||
	    (r = buffer_check(&compiler->names)) < 0)
		return r;
	buffer_put(to, compiler->names.data, compiler->names.size);
	return buffer_check(to);
}

static int compile(const char *name, const char *text, size_t size, unsigned flags,
		   struct buffer *to, struct buffer *warnings)
{
	AUTO_FREE struct compiler *compiler = calloc(1, sizeof *compiler);
	int r;

	if (!compiler)
		return error_no_memory();
	compiler->flags = flags;
	r = profile_read(name, text, size, warnings, &compiler->rules);
	if (r >= 0 && (r = emit(compiler, to)) < 0)
		error_prepend("%s", name);
	ruleset_free(&compiler->rules);
	buffer_free(&compiler->names);
	return r;
}

int policy_compile(const char *name, const char *text, size_t size, unsigned flags,
		   struct buffer *to)
{
	return compile(name, text, size, flags, to, NULL);
}

int policy_warnings(const char *name, const char *text, size_t size, struct buffer *to)
{
	AUTO_BUFFER struct buffer filter = {0};

	return compile(name, text, size, 0, &filter, to);
}
