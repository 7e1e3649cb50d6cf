/* stint cancel */
#include <ctype.h>

#include "base/error.h"
#include "cli/arguments.h"
#include "cli/entry.h"
#include "cli/output.h"
#include "model/service.h"

const char private_dir_from_program[] = ".";

static const char *supervisor;

static const struct option_row options[] = {
	{"supervisor", 0, OPTION_TEXT, 0, "NAME",
	 .help = "system, or a socket's path (default: $STINT_SUPERVISOR, or system)"},
	{0},
};

static const struct usage usage = {
	"stint cancel",
	"ID...",
	"End jobs on a shared supervisor, whether they run or wait.",
	.notes =
		"An ID is UID-NUMBER, as \"stint status\" shows it, or NUMBER for a job of your own.\n"
		"Only root can cancel another's.\n"
		"\n"
		"See stint-cancel(1).",
	.sets = (const struct option_set[]){{options, &supervisor}, {0}},
};

struct job_id {
	uint64_t tenant, number;
};

static bool take_number(const char **at, uint64_t *ret)
{
	if (!isdigit((unsigned char)**at))
		return false;
	errno = 0;
	*ret = strtoull(*at, (char **)at, 10);
	return errno == 0;
}

static int parse_id(const char *text, struct job_id *ret)
{
	struct job_id id = {.tenant = geteuid()};
	const char *at = text;
	bool sound = take_number(&at, &id.number);

	if (sound && *at == '-') {
		at++;
		id.tenant = id.number;
		sound = take_number(&at, &id.number) && id.tenant < UINT32_MAX;
	}
	if (*text == '-' && text[1] == '-')
		return error_set(EINVAL, "put %.64s before the first ID", text);
	if (!sound || *at)
		return error_set(EINVAL,
				 "\"%.64s\" is not a job's ID such as 1000-7. See \"stint status\"",
				 text);
	*ret = id;
	return 0;
}

static int work(int argc, char **argv)
{
	const int first = arguments_parse(&usage, argc, argv);
	int r = first, status = EXIT_SUCCESS;
	struct job_id id = {0};

	if (first == 0)
		return EXIT_SUCCESS;
	if (first == argc)
		r = error_set(EINVAL, "no job given. \"stint status\" lists their IDs");
	/* A mistyped line cancels nothing, but a job that has just ended spares no other. */
	for (int i = first; r >= 0 && i < argc; i++)
		r = parse_id(argv[i], &id);
	if (r < 0)
		return output_failure();
	for (int i = first; i < argc; i++)
		if (parse_id(argv[i], &id) < 0 ||
		    service_cancel(supervisor, (uid_t)id.tenant, id.number) < 0)
			status = output_failure();
	return status;
}

int main(int argc, char **argv)
{
	return cli_enter(work, argc, argv);
}
