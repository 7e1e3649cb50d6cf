/* Compiles a seccomp policy for model/policy.h. */
#include "model/policy.h"

#include "base/error.h"
#include "helper/tasks.h"
#include "policy/compile.h"

int task_policy(const struct buffer *input, struct buffer *output)
{
	struct reader reader = reader_of(input);
	uint64_t flags = reader_u64(&reader);
	const char *name = reader_string(&reader);
	bool has_text = reader_u64(&reader);
	size_t size = reader.left;
	const char *text = reader_bytes(&reader, size);

	if (name && !has_text) {
		text = policy_builtin(name);
		size = text ? strlen(text) : 0;
	}
	if (!name || !text)
		return error_set(EBADMSG, "malformed question about a policy");
	if (flags & POLICY_ASK_WARNINGS)
		return policy_warnings(name, text, size, output);
	return policy_compile(name, text, size, flags, output);
}
