#include "base/helper.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/config.h"
#include "base/error.h"
#include "base/io.h"
#include "base/limits.h"
#include "base/memo.h"
#include "base/private.h"
#include "base/rundir.h"

#define ANSWER_MAX (16 * MIB)

/* The helper ends its answer with the task's result. Before a failure stands its message. */
static int read_answer(const char *task, int fd, struct buffer *output)
{
	int result, r;

	r = lseek(fd, 0, SEEK_SET) < 0 ? error_errno("cannot seek")
				       : io_read_all(fd, ANSWER_MAX, output);
	if (r < 0)
		return error_wrap(r, "stint-helper %s", task);
	if (output->size < sizeof result)
		return error_set(EIO, "stint-helper %s ended without an answer", task);
	output->size -= sizeof result;
	memcpy(&result, output->data + output->size, sizeof result);
	output->data[output->size] = '\0';
	return result < 0 ? error_set(-result, "%s", (const char *)output->data) : 0;
}

int helper_call(const char *task, const struct buffer *input, struct buffer *output)
{
	AUTO_CLOSE int in = memfd_create("question", MFD_CLOEXEC);
	AUTO_CLOSE int out = memfd_create("answer", MFD_CLOEXEC);
	int r = rundir_fd(), status = 0;
	pid_t pid;

	if (r < 0 || (r = buffer_check(input)) < 0 || (r = limits_check_file_size(input->size)) < 0)
		return r;
	if (in < 0 || out < 0 || io_write_all(in, input->data, input->size) < 0 ||
	    lseek(in, 0, SEEK_SET) < 0)
		return error_errno("cannot call stint-helper");
	/* The rest of the environment could steer the libraries, and so spoil the cache. */
	r = private_spawn((const char *[]){"stint-helper", task, config_source_hash, NULL},
			  (const char *[]){rundir_assignment(), NULL}, in, out, &pid);
	if (r < 0)
		return r;
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ)
		return error_set(EFBIG,
				 "stint-helper %s has met the limit on a file's size. "
				 "Raise it with \"ulimit -f\"",
				 task);
	if (status != 0)
		return error_set(EIO, "stint-helper %s failed with wait status %d", task, status);
	return read_answer(task, out, output);
}

int helper_call_cached(const char *task, const struct buffer *input, struct buffer *output)
{
	return memo_call(helper_call, task, input, output);
}
