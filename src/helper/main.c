/* stint-helper TASK BUILD: does one task for base/helper.h, from stdin to stdout. */
#include "base/config.h"
#include "base/error.h"
#include "base/io.h"
#include "helper/tasks.h"

#define QUESTION_MAX (16 * MIB)

static const struct {
	const char *name;
	int (*run)(const struct buffer *input, struct buffer *output);
} tasks[] = {
	{"bpf", task_bpf},
	{"policy", task_policy},
	{"scope", task_scope},
	{"topology", task_topology},
};

static int run(int argc, char **argv, struct buffer *output)
{
	AUTO_BUFFER struct buffer input = {0};
	int r;

	if (argc != 3 || !streq(argv[2], config_source_hash))
		return error_set(EPROTO, "stint-helper is from another build of stint");
	r = io_read_all(STDIN_FILENO, QUESTION_MAX, &input);
	if (r < 0)
		return r;
	for (size_t i = 0; i < LENGTH(tasks); i++)
		if (streq(argv[1], tasks[i].name)) {
			r = tasks[i].run(&input, output);
			return r < 0 ? r : buffer_check(output);
		}
	return error_set(EINVAL, "stint-helper has no task \"%s\"", argv[1]);
}

int main(int argc, char **argv)
{
	AUTO_BUFFER struct buffer output = {0};
	int result = run(argc, argv, &output);

	if (result < 0) {
		buffer_free(&output);
		buffer_printf(&output, "%s", error_message());
	}
	buffer_put(&output, &result, sizeof result);
	return output.failed || io_write_all(STDOUT_FILENO, output.data, output.size) < 0;
}
