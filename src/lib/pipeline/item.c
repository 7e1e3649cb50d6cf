#include "lib/pipeline/item.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/error.h"
#include "base/io.h"
#include "base/sealed.h"
#include "lib/invoke/invoker.h"

struct item *item_new(void)
{
	struct item *item = malloc(sizeof *item);

	if (item) {
		*item = (struct item){.fd = -1};
		result_init(&item->result);
	}
	return item;
}

void item_drop_input(struct item *item)
{
	free(pointer_take(&item->input));
	item->input_size = 0;
	item->has_fd = false;
	fd_close(&item->fd);
}

void item_free(struct item *item)
{
	if (!item)
		return;
	item_drop_input(item);
	stint_result_release(&item->result);
	free(item);
}

int item_fill(struct item *item, const struct stint_input *input)
{
	item->id = input->id;
	item->timeout_ns = input->timeout_ns;
	if (input->fd >= 0 && fcntl(input->fd, F_SETFD, FD_CLOEXEC) < 0)
		return error_errno("the source gave descriptor %d", input->fd);
	item->fd = input->fd;
	item->has_fd = input->fd >= 0;
	if (input->data_size == 0)
		return 0;
	if (!input->data)
		return error_set(EINVAL, "the input is NULL, and its size is not 0");
	if (input->data_size > STINT_DATA_MAX)
		return error_set(E2BIG, "the input has %zu bytes; above 1 GiB, lend a descriptor",
				 input->data_size);
	item->input = malloc(input->data_size);
	if (!item->input)
		return error_no_memory();
	item->input_size = input->data_size;
	pages_prepare(item->input, input->data_size);
	memcpy(item->input, input->data, input->data_size);
	return 0;
}

/* Even a file that is open for reading can be opened again through /proc, or given another mode. */
static int replace_with_copy(int *fd, off_t size)
{
	AUTO_CLOSE int copy = -1;

	if ((uint64_t)size > STINT_DATA_MAX)
		return error_set(E2BIG, "the file has %jd bytes; above 1 GiB it needs lend_fds",
				 (intmax_t)size);
	copy = sealed_copy(*fd, size, "the file");
	if (copy < 0)
		return copy;
	fd_close(fd);
	*fd = fd_take(&copy);
	return 0;
}

int item_protect_fd(struct item *item)
{
	struct statfs system;
	struct stat status;

	if (fstat(item->fd, &status) < 0 || fstatfs(item->fd, &system) < 0)
		return error_errno("cannot examine the descriptor");
	if (S_ISREG(status.st_mode))
		return replace_with_copy(&item->fd, status.st_size);
	/* A directory or a socket would be a way out of the box. */
	if (system.f_type != PIPEFS_MAGIC)
		return error_set(
			EINVAL,
			"the descriptor is not a regular file or an unnamed pipe; others need lend_fds");
	return 0;
}
