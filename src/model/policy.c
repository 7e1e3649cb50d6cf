#include "model/policy.h"

#include "base/error.h"
#include "base/helper.h"
#include "base/io.h"
#include "model/builtin.h"
#include "model/guarded.h"

const char *policy_builtin(const char *name)
{
	if (streq(name, POLICY_LEARNING))
		return "{\"defaultAction\": \"SCMP_ACT_LOG\", \"architectures\": "
		       "[\"SCMP_ARCH_X86\", \"SCMP_ARCH_X32\", \"SCMP_ARCH_ARM\"]}";
	for (const struct builtin_policy *policy = builtin_policies; policy->name; policy++)
		if (streq(policy->name, name))
			return policy->text;
	return NULL;
}

static int read_named(const struct stint_spec *spec, const char *policy, struct buffer *to)
{
	const char *text = policy_builtin(policy);
	AUTO_CLOSE int file = -1;
	int r;

	if (text) {
		buffer_printf(to, "%s", text);
		return buffer_check(to);
	}
	r = file = guarded_open(spec, policy, O_RDONLY);
	if (r >= 0 && (r = io_read_all(file, POLICY_MAX_BYTES, to)) < 0)
		error_prepend("%s", policy);
	if (r == -ENOENT && !strchr(policy, '/'))
		return error_set(
			ENOENT,
			"policy \"%s\" is neither a file nor built in; see \"stint policy list\"",
			policy);
	if (r == -EFBIG)
		return error_set(EFBIG, "policy %s is larger than the limit of %d MiB", policy,
				 (int)(POLICY_MAX_BYTES / MIB));
	return r < 0 ? error_wrap(r, "policy") : 0;
}

int policy_read(const char *policy, struct buffer *to)
{
	return read_named(&(struct stint_spec){0}, policy, to);
}

/* A question is its flags, the policy's name, whether its text follows, and that text. */
static void put_question(struct buffer *question, uint64_t flags, const char *name,
			 const struct buffer *text)
{
	buffer_put_u64(question, flags);
	buffer_put_string(question, name);
	buffer_put_u64(question, text != NULL);
	if (text)
		buffer_put(question, text->data, text->size);
}

int policy_load(const struct stint_spec *spec, unsigned flags, struct buffer *ret)
{
	AUTO_BUFFER struct buffer question = {0};
	AUTO_BUFFER struct buffer text = {0};
	const char *name = spec->policy ?: spec->gpu ? "gpu" : "default";
	/* The build's hash, which is in the cache's key, stands for a built-in text. */
	bool builtin = policy_builtin(name);
	int r = builtin ? 0 : read_named(spec, name, &text);

	if (r < 0)
		return r;
	put_question(&question, flags, name, builtin ? NULL : &text);
	return helper_call_cached("policy", &question, ret);
}

int policy_check(const char *name, const struct buffer *text, struct buffer *ret_warnings)
{
	AUTO_BUFFER struct buffer question = {0};

	put_question(&question, POLICY_ASK_WARNINGS, name, text);
	return helper_call("policy", &question, ret_warnings);
}
