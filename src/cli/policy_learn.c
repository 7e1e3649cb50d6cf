#include "cli/policy_learn.h"

#include <signal.h>

#include "base/error.h"
#include "base/io.h"
#include "base/strv.h"
#include "cli/arguments.h"
#include "cli/foreground.h"
#include "cli/output.h"
#include "cli/summary.h"
#include "model/policy.h"
#include "model/report.h"
#include "model/service.h"
#include "model/spec.h"
#include "policy/guards.h"

static const struct option_row learn_options[] = {
	{"quiet", 'q', OPTION_FLAG, 0, .help = "print no summary, only errors", .heading = "Other"},
	{0},
};

/* How filter_call_name marks a call of another ABI, and how a policy lists that ABI. */
static const struct {
	const char *prefix;
	const char *name;
} other_abis[] = {{"i386:", "SCMP_ARCH_X86"}, {"x32:", "SCMP_ARCH_X32"}, {"arm:", "SCMP_ARCH_ARM"}};

static const char *without_abi(const char *call)
{
	const char *colon = strchr(call, ':');

	return colon ? colon + 1 : call;
}

static int compare_calls(const void *a, const void *b)
{
	return strcmp(without_abi(((const struct stint_denial *)a)->name),
		      without_abi(((const struct stint_denial *)b)->name));
}

static void put_architectures(struct buffer *to, const struct stint_denial *calls, size_t count)
{
	size_t used = 0;

	for (size_t abi = 0; abi < LENGTH(other_abis); abi++) {
		size_t i = 0;

		while (i < count && !after_prefix(calls[i].name, other_abis[abi].prefix))
			i++;
		if (i < count)
			buffer_printf(to, "%s\"%s\"", used++ ? ", " : "  \"architectures\": [",
				      other_abis[abi].name);
	}
	if (used)
		buffer_printf(to, "],\n");
}

/* A name a line, in order, so that two learned policies compare well. */
static void put_policy(struct buffer *to, struct stint_denial *calls, size_t count)
{
	const char *last = "";

	if (count > 0)
		qsort(calls, count, sizeof *calls, compare_calls);
	buffer_printf(to, "{\n  \"defaultAction\": \"SCMP_ACT_ERRNO\",\n");
	put_architectures(to, calls, count);
	buffer_printf(to, "  \"syscalls\": [\n    {\n      \"action\": \"SCMP_ACT_ALLOW\",\n"
			  "      \"names\": [");
	for (size_t i = 0; i < count; i++) {
		const char *name = without_abi(calls[i].name);

		if (streq(name, last) || guards_forbid(name))
			continue;
		buffer_printf(to, "%s\n        \"%s\"", *last ? "," : "", name);
		last = name;
	}
	buffer_printf(to, "\n      ]\n    }\n  ]\n}\n");
}

static int print_policy(int fd, struct stint_report *report)
{
	AUTO_BUFFER struct buffer text = {0};
	int r;

	if (report->denied_count < 0)
		return error_set(ENOTSUP, "cannot record system calls, since the kernel refused a "
					  "seccomp listener. See \"stint host\"");
	put_policy(&text, report->denied, report->denied_count);
	r = buffer_check(&text);
	if (r >= 0)
		r = io_write_all(fd, text.data, text.size);
	return r < 0 ? error_wrap(r, "no policy on standard output") : 0;
}

/* The recorded calls were no denials, and neither the summary nor its hint may say so. */
static void print_summary(struct stint_report report, bool quiet)
{
	report.denied_count = 0;
	report.hint = NULL;
	summary_print(&report, quiet ? SUMMARY_QUIET : SUMMARY_LINE);
}

static int prepare(const char *const *command, struct stint_spec *spec)
{
	if (!command[0])
		return error_set(EINVAL, "no command to learn from. Try \"stint policy learn -- "
					 "PROGRAM [ARG]...\"");
	if (spec->policy || spec->no_sandbox)
		return error_set(EINVAL, "learning runs under a policy of its own: leave out --%s",
				 spec->policy ? "policy" : "no-sandbox");
	spec->policy = POLICY_LEARNING;
	if (!spec->stdout_path)
		spec->stdout_fd = STDERR_FILENO;
	return spec_check(spec);
}

static int learn(const char *const *command, struct stint_spec *spec, bool quiet)
{
	const char *service = NULL;
	/* foreground_run gives up standard output. */
	AUTO_CLOSE int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	struct stint_report report;
	int status,
		r = out < 0 ? error_errno("cannot use standard output") : prepare(command, spec);

	report_init(&report);
	if (r >= 0)
		r = service_choose(NULL, &service);
	if (r >= 0)
		r = foreground_run(command, spec, service, quiet, &report);
	/* A reader that has gone must not change the exit status. */
	signal(SIGPIPE, SIG_IGN);
	if (r >= 0)
		print_summary(report, quiet);
	/* A program that was cut off has not shown what it needs. */
	if (r >= 0 && (report.verdict == STINT_OK || report.verdict == STINT_EXIT))
		r = print_policy(out, &report);
	status = r < 0 ? output_failure() : report.exit_status;
	report_release(&report);
	foreground_finish();
	return status;
}

int policy_learn(int argc, char **argv)
{
	struct stint_spec spec = STINT_INIT(stint_spec, .show_cwd = true);
	bool quiet = false;
	const struct usage usage = {
		.name = "stint policy learn",
		.operands = "[--] COMMAND [ARG]...",
		.purpose =
			"Run a command in a box, and print a policy that allows only the calls it made.",
		.notes = "The command's own output goes to standard error, or to --stdout FILE.\n"
			 "See stint-policy(1).",
		.sets = (const struct option_set[]){{spec_options, &spec},
						    {learn_options, &quiet},
						    {0}},
	};
	int first = arguments_parse(&usage, argc, argv);
	int status = first < 0 ? output_failure() : EXIT_SUCCESS;

	if (first > 0)
		status = learn(strv_const(argv + first), &spec, quiet);
	options_free(spec_options, &spec);
	return status;
}
