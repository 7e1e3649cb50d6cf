#include "box/relay.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include "base/io.h"

#define CHUNK (64 * KIB)
/* A wider pipe saves switches. It counts against the box's memory, so only a flood gets one. */
#define FLOOD_BYTES (8 * MIB)
#define WIDE_PIPE ((int)(256 * KIB))

/* How much of a chunk lies within the limit. */
static size_t count(struct relay *relay, size_t size)
{
	struct relays *all = relay->all;
	const struct stream_plan *plan = &all->page->launch.streams;
	uint64_t before;

	if (!(plan->counted >> relay->number & 1))
		return size;
	before = atomic_fetch_add(&all->counted_bytes, size);
	if (before + size <= plan->limit)
		return size;
	all->exceeded = true;
	eventfd_write(all->news, 1);
	return before < plan->limit ? plan->limit - before : 0;
}

/* The end of the pipe may never come: a program can pass it to a process outside the box. */
static ssize_t receive(const struct relay *relay, char chunk[CHUNK])
{
	struct pollfd events[] = {{relay->from, POLLIN, 0}, {relay->all->finished, POLLIN, 0}};
	ssize_t got;

	while ((got = read(relay->from, chunk, CHUNK)) < 0 && errno == EAGAIN) {
		if (events[1].revents)
			return 0;
		if (TEMP_FAILURE_RETRY(poll(events, LENGTH(events), -1)) < 0)
			return -1;
	}
	return got;
}

/* Where the kernel refuses, it stays as it is. */
static void widen_for_flood(const struct relay *relay, uint64_t before, uint64_t after)
{
	if (before < FLOOD_BYTES && after >= FLOOD_BYTES &&
	    fcntl(relay->from, F_GETPIPE_SZ) < WIDE_PIPE)
		fcntl(relay->from, F_SETPIPE_SZ, WIDE_PIPE);
}

static int copy(struct relay *relay)
{
	static const char complaint[] = "ead-only file system";
	const bool errors =
		relay->number == STDERR_FILENO || relay->all->page->launch.streams.joined;
	char chunk[CHUNK];
	ssize_t got;

	for (uint64_t passed = 0; (got = receive(relay, chunk)) > 0; passed += (uint64_t)got) {
		size_t allowed = count(relay, (size_t)got);
		int r = relay->copy >= 0 ? io_write_all(relay->copy, chunk, allowed) : 0;

		if (r >= 0)
			r = io_write_all(relay->to, chunk, allowed);

		/* The pipe stays open past the limit, or SIGPIPE could end the program first. */
		if (r == -EPIPE)
			fd_close(&relay->from);
		if (r < 0 || allowed < (size_t)got)
			return r == -EPIPE ? 0 : r;
		if (errors && memmem(chunk, allowed, complaint, sizeof complaint - 1))
			relay->all->saw_read_only = true;
		widen_for_flood(relay, passed, passed + (uint64_t)got);
	}
	return got < 0 ? error_errno("cannot read") : 0;
}

static void *run(void *data)
{
	struct relay *relay = data;
	struct relays *all = relay->all;
	int r = copy(relay);

	if (close(relay->to) < 0 && r >= 0)
		r = error_errno("cannot write");
	if (r < 0)
		page_fail(all->page,
			  error_wrap(r, relay->number == STDOUT_FILENO ? "stdout" : "stderr"));
	all->running_to_files -= relay->to_file;
	all->running--;
	eventfd_write(all->news, 1);
	return NULL;
}

static int start(struct relays *all, int number, int *stream, int copy)
{
	struct relay *relay = &all->each[number - 1];
	struct stat status;
	pthread_t thread;
	int ends[2];

	/* The mode lets a program with another uid open /dev/stdout. */
	if (fstat(*stream, &status) < 0 || pipe2(ends, O_CLOEXEC) < 0 ||
	    fchmod(ends[1], 0222) < 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0)
		return error_errno("cannot make a pipe");
	*relay = (struct relay){all, number, ends[0], *stream, copy, S_ISREG(status.st_mode)};
	*stream = ends[1];
	all->running++;
	all->running_to_files += relay->to_file;
	errno = pthread_create(&thread, NULL, run, relay);
	return errno ? error_errno("cannot start a thread for the output") : 0;
}

int relays_start(struct relays *relays, struct page *page, int fds[LAUNCH_FDS])
{
	const struct stream_plan *plan = &page->launch.streams;
	int r = 0;

	relays->page = page;
	if (!plan->relayed)
		return 0;
	if ((relays->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 ||
	    (relays->finished = eventfd(0, EFD_CLOEXEC)) < 0)
		return error_errno("cannot make an eventfd");
	for (int i = STDOUT_FILENO; r >= 0 && i < STREAMS; i++)
		if (plan->truncated >> i & 1 && ftruncate(fds[i], 0) < 0)
			r = error_errno("cannot empty the file for the output");
	/* With a position each, they would write over each other. */
	if (r >= 0 && plan->one_file && dup3(fds[STDOUT_FILENO], fds[STDERR_FILENO], O_CLOEXEC) < 0)
		r = error_errno("cannot join stderr to stdout");
	for (int i = STDOUT_FILENO; r >= 0 && i < STREAMS - plan->joined; i++)
		if (plan->relayed >> i & 1)
			r = start(relays, i, &fds[i],
				  i == STDOUT_FILENO ? fd_take(&fds[LAUNCH_CAPTURE]) : -1);
	if (r >= 0 && plan->joined && dup3(fds[STDOUT_FILENO], fds[STDERR_FILENO], O_CLOEXEC) < 0)
		r = error_errno("cannot join stderr to stdout");
	return r;
}
