/* What the tests of policies share. Their JSON is written with ' for ". */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "model/policy.h"
#include "policy/calls.h"
#include "policy/compile.h"

#define ALLOWED SECCOMP_RET_ALLOW
#define KILLED SECCOMP_RET_KILL_PROCESS
#define FAILS(code) (SECCOMP_RET_ERRNO | (code))
/* Bits that the kernel drops from an int argument. */
#define HIGH (UINT64_C(0xabcd) << 32)

#define ALL_ABIS "'architectures': ['SCMP_ARCH_X86', 'SCMP_ARCH_X32', 'SCMP_ARCH_ARM']"
#define ALLOW_ALL "{'defaultAction': 'SCMP_ACT_ALLOW', " ALL_ABIS "}"
#define ALLOW_BUT(rules) "{'defaultAction': 'SCMP_ACT_ALLOW', 'syscalls': [" rules "]}"

struct compiled {
	struct buffer bytes;
	struct filter filter;
};

static inline void compiled_free(struct compiled *compiled)
{
	buffer_free(&compiled->bytes);
}

#define AUTO_COMPILED CLEANUP(compiled_free)

/* Takes a built-in name too. The caller frees the result. */
static inline char *json_of(const char *policy)
{
	char *text = strdup(policy_builtin(policy) ?: policy);

	if (!text)
		abort();
	for (char *at = text; !policy_builtin(policy) && (at = strchr(at, '\''));)
		*at = '"';
	return text;
}

static inline struct compiled compile(const char *policy, unsigned flags)
{
	AUTO_FREE char *text = json_of(policy);
	struct compiled compiled = {0};

	if (policy_compile("p.json", text, strlen(text), flags, &compiled.bytes) < 0 ||
	    filter_parse(compiled.bytes.data, compiled.bytes.size, &compiled.filter) < 0) {
		fail_msg("%s\n%s", error_message(), text);
		abort();
	}
	return compiled;
}
