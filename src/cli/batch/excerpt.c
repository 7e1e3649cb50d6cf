#include "cli/batch/excerpt.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "base/error.h"
#include "base/json.h"
#include "base/loop.h"

#define CHUNK (64 * KIB)
/* Never part of UTF-8, and so shown as U+FFFD. */
#define UNREADABLE '\xff'

static void absorb(struct excerpt *excerpt, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size && excerpt->size + i < EXCERPT_PART; i++)
		excerpt->head[excerpt->size + i] = bytes[i];
	for (size_t i = size - MIN(size, EXCERPT_PART); i < size; i++)
		excerpt->tail[(excerpt->size + i) % EXCERPT_PART] = bytes[i];
	excerpt->size += size;
}

static ssize_t read_chunk(struct excerpt *excerpt)
{
	char chunk[CHUNK];
	ssize_t got = read(excerpt->from, chunk, sizeof chunk);

	if (got > 0)
		absorb(excerpt, chunk, (size_t)got);
	return got;
}

static void *read_all(void *data)
{
	struct excerpt_reader *reader = data;
	struct epoll_event event;

	while (TEMP_FAILURE_RETRY(epoll_wait(reader->events, &event, 1, -1)) > 0 &&
	       event.data.ptr) {
		struct excerpt *excerpt = event.data.ptr;

		pthread_mutex_lock(&reader->lock);
		if (excerpt->open)
			read_chunk(excerpt);
		pthread_mutex_unlock(&reader->lock);
	}
	return NULL;
}

static int watch(const struct excerpt_reader *reader, int fd, struct excerpt *excerpt)
{
	struct epoll_event event = {.events = EPOLLIN, .data.ptr = excerpt};

	if (epoll_ctl(reader->events, EPOLL_CTL_ADD, fd, &event) < 0)
		return error_errno("cannot watch the jobs' output");
	return 0;
}

int excerpt_reader_start(struct excerpt_reader *reader)
{
	AUTO_CLOSE int events = loop_new();
	AUTO_CLOSE int stop = eventfd(0, EFD_CLOEXEC);
	int r = stop < 0 ? error_errno("cannot make an eventfd") : events;

	*reader = (struct excerpt_reader){events, stop, .lock = PTHREAD_MUTEX_INITIALIZER};
	if (r < 0 || (r = watch(reader, stop, NULL)) < 0)
		return r;
	errno = pthread_create(&reader->thread, NULL, read_all, reader);
	if (errno)
		return error_errno("cannot start a thread for the jobs' output");
	fd_take(&events);
	fd_take(&stop);
	return 0;
}

void excerpt_reader_stop(struct excerpt_reader *reader)
{
	eventfd_write(reader->stop, 1);
	pthread_join(reader->thread, NULL);
	fd_close(&reader->stop);
	fd_close(&reader->events);
}

int excerpt_open(struct excerpt_reader *reader, struct excerpt *excerpt)
{
	int ends[2], r;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno("cannot make a pipe");
	pthread_mutex_lock(&reader->lock);
	r = fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0 ? error_errno("cannot make a pipe") : 0;
	excerpt->open = true;
	excerpt->from = ends[0];
	excerpt->to = ends[1];
	excerpt->size = 0;
	pthread_mutex_unlock(&reader->lock);
	return r < 0 || (r = watch(reader, excerpt->from, excerpt)) < 0 ? r : excerpt->to;
}

/* Only what is there by now: the job may have passed the pipe to a process outside its box. */
static void read_rest(struct excerpt *excerpt)
{
	ssize_t got;
	int left = 0;

	ioctl(excerpt->from, FIONREAD, &left);
	while (left > 0 && (got = read_chunk(excerpt)) > 0)
		left -= (int)got;
}

static void put_text(const struct excerpt *excerpt, const char *name, struct buffer *json)
{
	const uint64_t head = MIN(excerpt->size, EXCERPT_PART);
	const uint64_t tail = MIN(excerpt->size - head, EXCERPT_PART);
	char text[2 * EXCERPT_PART + 64], *end = mempcpy(text, excerpt->head, head);

	if (head + tail < excerpt->size)
		end += sprintf(end, "\n[%" PRIu64 " bytes left out]\n",
			       excerpt->size - head - tail);
	for (uint64_t at = excerpt->size - tail; at < excerpt->size; at++)
		*end++ = excerpt->tail[at % EXCERPT_PART];
	for (char *at = text; (at = memchr(at, '\0', (size_t)(end - at)));)
		*at = UNREADABLE;
	*end = '\0';
	json_put_text(json, name, text);
}

void excerpt_close(struct excerpt_reader *reader, struct excerpt *excerpt, const char *name,
		   struct buffer *json)
{
	const bool was_open = excerpt->open;
	char key[32];

	if (was_open) {
		epoll_ctl(reader->events, EPOLL_CTL_DEL, excerpt->from, NULL);
		pthread_mutex_lock(&reader->lock);
		excerpt->open = false;
		pthread_mutex_unlock(&reader->lock);
		read_rest(excerpt);
		fd_close(&excerpt->from);
		fd_close(&excerpt->to);
		put_text(excerpt, name, json);
	} else {
		json_put_null(json, name);
	}
	snprintf(key, sizeof key, "%s_bytes", name);
	json_put_figure(json, key, was_open ? (int64_t)excerpt->size : -1);
}
