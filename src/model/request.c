#include "model/request.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/io.h"
#include "base/strv.h"
#include "model/environment.h"
#include "model/guarded.h"

static const char *const stream_names[STREAMS] = {"stdin", "stdout", "stderr"};

static int open_stream(const struct stint_spec *spec, int number, const char *path, int given)
{
	int fd;

	/* Output that is judged is shown only on request. */
	if (number == STDOUT_FILENO && !path && !given && (spec->expect || spec->checker))
		path = "/dev/null";
	if (path && path_named_fd(path, number) >= 0)
		return io_dup_named(path, path_named_fd(path, number),
				    number == 0 ? O_RDONLY : O_WRONLY);
	if (path)
		return guarded_open(spec, path, number == 0 ? O_RDONLY : O_WRONLY | O_CREAT);
	fd = fcntl(given ? given : number, F_DUPFD_CLOEXEC, STREAMS);
	if (fd < 0 && errno == EBADF && !given)
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	return fd < 0 ? error_errno("cannot use descriptor %d", given ? given : number) : fd;
}

static int open_streams(const struct stint_spec *spec, int fds[STREAMS], uint64_t *ret_named)
{
	const char *paths[] = {spec->stdin_path, spec->stdout_path, spec->stderr_path};
	const int given[] = {spec->stdin_fd, spec->stdout_fd, spec->stderr_fd};
	struct stat status[STREAMS];

	for (int i = 0; i < STREAMS; i++) {
		const char *what = paths[i] ? paths[i] : "it";

		fds[i] = open_stream(spec, i, paths[i], given[i]);
		if (fds[i] < 0)
			return error_wrap(fds[i], "%s", stream_names[i]);
		if (fstat(fds[i], &status[i]) < 0)
			return error_errno("%s", stream_names[i]);
		/* A directory's descriptor would lead out of the view. */
		if (S_ISDIR(status[i].st_mode))
			return error_set(EISDIR, "%s: %s is a directory", stream_names[i], what);
		if (i > 0 && paths[i] && S_ISREG(status[i].st_mode) &&
		    io_same_file(&status[i], &status[0]))
			return error_set(EINVAL, "%s: %s is also the input, which would be lost",
					 stream_names[i], what);
		*ret_named |= (uint64_t)(paths[i] && path_named_fd(paths[i], i) < 0) << i;
	}
	return 0;
}

/* The recorder empties the file, which must be none that the run needs. */
static int open_recording(const struct stint_spec *spec, const char *path, enum request_fd place,
			  int *fds)
{
	static const char *const names[] = {"stdin",
					    "stdout",
					    "stderr",
					    [REQUEST_ANSWER] = "--expect",
					    [REQUEST_TRACE] = "--trace",
					    [REQUEST_PROFILE] = "--profile"};
	struct stat status, other;

	if (!path)
		return 0;
	fds[place] = guarded_open(spec, path, O_WRONLY | O_CREAT);
	if (fds[place] < 0 || fstat(fds[place], &status) < 0)
		return error_wrap(fds[place] < 0 ? fds[place] : error_errno("%s", path), "%s",
				  names[place]);
	for (size_t i = 0; i < place; i++)
		if (fstat(fds[i], &other) == 0 && S_ISREG(other.st_mode) &&
		    io_same_file(&status, &other))
			return error_set(EINVAL, "%s: %s is also the file of %s: name another",
					 names[place], path, names[i]);
	return 0;
}

static int pack(const char *const *command, const struct stint_spec *spec, struct message *message)
{
	AUTO_FREE const char **environment = NULL;
	struct buffer *to = &message->body;
	struct caller caller;
	uint64_t named = 0;
	int r;

	if (!command || !command[0])
		return error_set(EINVAL, "there is no command to run");
	if ((r = spec_check(spec)) < 0 || (r = caller_get(&caller)) < 0 ||
	    (r = environment_make(spec, &environment)) < 0)
		return r;
	buffer_put_strv(to, command);
	buffer_put_strv(to, environment);
	if (to->size > REQUEST_TEXT_MAX)
		return error_set(E2BIG,
				 "the command and its environment are over the limit of %d MiB",
				 (int)(REQUEST_TEXT_MAX / MIB));

	r = open_streams(spec, message->fds, &named);
	if (r < 0)
		return r;
	/* A directory that the caller cannot search is as good as none. */
	message->fds[REQUEST_DIRECTORY] = open(".", O_PATH | O_CLOEXEC);
	if (message->fds[REQUEST_DIRECTORY] < 0 && errno != EACCES)
		return error_errno("cannot open the working directory");
	if (spec->expect &&
	    (r = message->fds[REQUEST_ANSWER] = guarded_open(spec, spec->expect, O_RDONLY)) < 0)
		return error_wrap(r, "--expect");
	if ((r = open_recording(spec, spec->trace, REQUEST_TRACE, message->fds)) < 0 ||
	    (r = open_recording(spec, spec->profile, REQUEST_PROFILE, message->fds)) < 0)
		return r;
	buffer_put_string(to, getenv("HOME"));
	buffer_put_string(to, getenv("PWD"));
	buffer_put(to, &caller, sizeof caller);
	buffer_put_u64(to, named);
	spec_pack(spec, to);
	buffer_put(to, &(struct worker_order){0}, sizeof(struct worker_order));
	return buffer_check(to);
}

int request_pack(const char *const *command, const struct stint_spec *spec, struct message *ret)
{
	struct message message = {.type = WIRE_REQUEST, .fd_count = REQUEST_REPLY};
	int r;

	memset(message.fds, -1, sizeof message.fds);
	r = pack(command, spec, &message);

	if (r < 0)
		message_free(&message);
	else
		*ret = message;
	return r;
}

int request_share_outputs(const struct stint_spec *spec, const struct message *message)
{
	const char *paths[] = {NULL, spec->stdout_path, spec->stderr_path};
	struct stat status;

	for (int i = STDOUT_FILENO; i < STREAMS; i++)
		if (paths[i] && path_named_fd(paths[i], i) < 0 &&
		    (fstat(message->fds[i], &status) < 0 ||
		     (S_ISREG(status.st_mode) && (ftruncate(message->fds[i], 0) < 0 ||
						  fcntl(message->fds[i], F_SETFL, O_APPEND) < 0))))
			return error_errno("cannot empty %s", paths[i]);
	return 0;
}

void request_unpack_words(struct reader *from, struct request *request)
{
	const size_t before = from->left;

	request->command = reader_strv(from);
	request->environment = reader_strv(from);
	from->failed |=
		before - from->left > REQUEST_TEXT_MAX || !request->command || !request->command[0];
}

int request_check(const struct request *request)
{
	const struct stint_spec *spec = &request->spec;

	if (request->worker.seat && (spec->trace || spec->profile || spec->counters))
		return error_set(
			EINVAL,
			"a trace, a profile and counters are of one command's run, and not of workers");
	return spec_check(spec);
}

static int unpack(struct request *request)
{
	struct reader from = reader_of(&request->storage);
	int r;

	request_unpack_words(&from, request);
	request->home = reader_string(&from);
	request->pwd = reader_string(&from);
	reader_copy(&from, &request->caller, sizeof request->caller);
	request->named_streams = reader_u64(&from);
	spec_unpack(&from, &request->spec);
	reader_copy(&from, &request->worker, sizeof request->worker);
	r = reader_finish(&from);
	if (r < 0)
		return r;
	if (request->streams[0] < 0 || request->streams[1] < 0 || request->streams[2] < 0)
		return error_set(EPROTO, "a request lacks a stream");
	for (size_t i = 0; request->worker.seat && i < CALL_FDS; i++)
		if (request->calls[i] < 0)
			return error_set(EPROTO, "a request for a worker lacks a descriptor");
	return request_check(request);
}

static int take_fd(struct message *message, size_t place)
{
	return place < message->fd_count ? fd_take(&message->fds[place]) : -1;
}

struct request *request_new(void)
{
	struct request *request = malloc(sizeof *request);

	if (!request)
		return NULL;
	*request = (struct request){.streams = {-1, -1, -1},
				    .directory = -1,
				    .answer = -1,
				    .trace = -1,
				    .profile = -1,
				    .tenancy = -1,
				    .connection = -1};
	memset(request->calls, -1, sizeof request->calls);
	return request;
}

int request_unpack(struct message *message, struct request **ret)
{
	struct request *request = request_new();
	int r;

	if (!request) {
		message_free(message);
		return error_no_memory();
	}
	for (size_t i = 0; i < STREAMS; i++)
		request->streams[i] = take_fd(message, i);
	request->directory = take_fd(message, REQUEST_DIRECTORY);
	request->answer = take_fd(message, REQUEST_ANSWER);
	request->trace = take_fd(message, REQUEST_TRACE);
	request->profile = take_fd(message, REQUEST_PROFILE);
	request->tenancy = take_fd(message, REQUEST_TENANCY);
	for (size_t i = 0; i < CALL_FDS; i++)
		request->calls[i] = take_fd(message, REQUEST_CALLS + i);
	request->storage = message->body;
	message->body = (struct buffer){0};
	message_free(message);

	r = unpack(request);
	if (r < 0)
		request_free(request);
	else
		*ret = request;
	return r;
}

void request_close_streams(struct request *request)
{
	for (int i = 0; i < STREAMS; i++)
		fd_close(&request->streams[i]);
}

void request_free(struct request *request)
{
	if (!request)
		return;
	request_close_streams(request);
	fd_close(&request->directory);
	fd_close(&request->answer);
	fd_close(&request->trace);
	fd_close(&request->profile);
	fd_close(&request->tenancy);
	for (size_t i = 0; i < CALL_FDS; i++)
		fd_close(&request->calls[i]);
	spec_unpacked_free(&request->spec);
	free(request->command);
	free(request->environment);
	buffer_free(&request->storage);
	free(request);
}

int wire_send_failure(int channel, int error)
{
	AUTO_BUFFER struct buffer body = {0};

	buffer_put_u64(&body, (uint64_t)-error);
	buffer_put_string(&body, error_message());
	return channel_send(channel, WIRE_FAILURE, body.data, body.size, NULL, 0);
}

int wire_failure(const struct message *message)
{
	struct reader from = reader_of(&message->body);
	uint64_t code = reader_u64(&from);
	const char *text = reader_string(&from);

	if (message->type != WIRE_FAILURE || !text || code == 0 || code > 4095)
		return error_set(EPROTO, "the supervisor's answer is malformed");
	return error_set((int)code, "%s", text);
}
