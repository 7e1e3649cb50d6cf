/* A worker's life: it sets up, and then answers its caller's questions. */
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/channel.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/strv.h"
#include "lib/worker/call.h"

#define FD(name) (FIRST_WORKER_FD + CALL_FD_##name)

struct server {
	struct mailbox *mailbox;
	struct buffer functions; /* of struct function */
	struct {
		unsigned char *base;
		size_t size;
	} buffers[CALL_BUFFERS_MAX + 1];
	struct stint_call call;
};

static _Atomic(char **) arguments;

const char *const *serve_arguments(void)
{
	return strv_const(arguments);
}

static int receive_parcel(void)
{
	AUTO_MESSAGE struct message message = {0};
	int r = channel_receive(FD(PARCELS), &message);

	return r < 0 ? r : fd_take(&message.fds[0]);
}

static int find(struct server *server, bool load, struct answer *answer)
{
	AUTO_CLOSE int object = load ? receive_parcel() : -1;
	const char *name = server->mailbox->text;
	struct function function;
	int r = !load        ? registry_find(name, &function)
		: object < 0 ? object
			     : registry_load(name, object, name + strlen(name) + 1, &function);

	if (r < 0)
		return r;
	answer->function = (uint32_t)(server->functions.size / sizeof function);
	answer->traits = function_traits(&function);
	buffer_put(&server->functions, &function, sizeof function);
	return buffer_check(&server->functions);
}

static int attach(struct server *server, const struct span *span)
{
	AUTO_CLOSE int file = span->size ? receive_parcel() : -1;
	void *base;

	if (server->buffers[span->buffer].base)
		munmap(pointer_take(&server->buffers[span->buffer].base),
		       server->buffers[span->buffer].size);
	if (span->size == 0)
		return 0;
	/* A buffer that is not writable is sealed. */
	base = mmap(NULL, span->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
	if (base == MAP_FAILED && errno == EPERM)
		base = mmap(NULL, span->size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
	if (base == MAP_FAILED)
		return error_errno("the worker cannot map a shared buffer");
	server->buffers[span->buffer].base = base;
	server->buffers[span->buffer].size = span->size;
	return 0;
}

static void begin_call(struct server *server, const struct question *question)
{
	const struct span *input = &question->input, *output = &question->output;

	server->call = (struct stint_call){
		.input = server->buffers[input->buffer].base + input->offset,
		.input_size = input->size,
		.fd = -1,
		.room = question->reused ? OUTPUT_REUSED : OUTPUT_SHARED,
		.output = server->buffers[output->buffer].base + output->offset,
		.output_capacity = output->size,
		.function_ns = STINT_UNKNOWN,
		.stated_ns = STINT_UNKNOWN,
		.message = server->mailbox->text,
	};
}

static bool take_descriptor(stint_call *call)
{
	call->fd = receive_parcel();
	if (call->fd >= 0)
		return true;
	stint_call_fail(call, "the worker cannot take its descriptor: %s", error_message());
	stint_call_retire(call);
	return false;
}

/* Gives whether the last call that it ran is good. */
static bool run_followers(struct server *server, struct question question,
			  const struct function *function)
{
	struct sequel *sequel = &server->mailbox->sequel;
	const uint64_t last_start = server->mailbox->begun_ns + sequel->window_ns;
	bool good = true;

	for (uint32_t i = 0;
	     good && i < question.followers && !server->call.retire && clock_now() < last_start;
	     i++) {
		struct follower *follower = &sequel->followers[i];

		follower->previous_size = server->call.output_size;
		atomic_store_explicit(&sequel->passed, i + 1, memory_order_release);
		question.input = (struct span){follower->input_offset, follower->input_size, 0};
		question.output.offset = follower->output_offset;
		fd_close(&server->call.fd);
		begin_call(server, &question);
		good = call_step(&server->call, function, STEP_RUN);
	}
	return good;
}

static void run(struct server *server, const struct question *question, struct answer *answer)
{
	const struct function *function =
		(struct function *)server->functions.data + question->function;
	stint_call *call = &server->call;
	bool good = true;

	if (question->step == (function->init ? STEP_INIT : STEP_RUN)) {
		begin_call(server, question);
		good = !question->parcel || take_descriptor(call);
	}
	good = good && call_step(call, function, question->step) &&
	       (!question->followers || run_followers(server, *question, function));
	if (!good || question->step == (function->check ? STEP_CHECK : STEP_RUN))
		fd_close(&call->fd);
	answer->error = good ? 0 : ECANCELED;
	answer->retire = call->retire;
	answer->output_size = call->output_size;
	answer->function_ns = call->function_ns;
	answer->stated_ns = call->stated_ns;
}

static void answer_question(struct server *server, const struct question *question,
			    struct answer *answer)
{
	int r = 0;

	if (question->step == STEP_FIND || question->step == STEP_LOAD)
		r = find(server, question->step == STEP_LOAD, answer);
	else if (question->step == STEP_ATTACH)
		r = attach(server, &question->input);
	else if (question->step == STEP_UNLOAD)
		registry_unload((struct function *)server->functions.data + question->function);
	else if (question->step == STEP_FLUSH)
		fflush(stdout);
	else
		run(server, question, answer);
	if (r < 0) {
		answer->error = (uint32_t)-r;
		snprintf(server->mailbox->text, CALL_TEXT_MAX, "%s", error_message());
	}
}

/* Only the next number counts, so that a stray write of a function's asks nothing. */
static void await_question(struct mailbox *mailbox, uint32_t number, bool spin)
{
	const uint64_t give_up = spin ? clock_now() + CALL_SPIN_NS : 0;
	uint32_t asked;

	for (unsigned turns = 1; spin; turns++) {
		if (mailbox->asked == number)
			return;
		spin_pause();
		spin = turns % 64 != 0 || clock_now() < give_up;
	}
	mailbox->worker_sleeps = true;
	while ((asked = mailbox->asked) != number)
		syscall(SYS_futex, &mailbox->asked, FUTEX_WAIT, asked, NULL);
	mailbox->worker_sleeps = false;
}

static _Noreturn void serve(struct server *server)
{
	struct mailbox *mailbox = server->mailbox;
	struct question question = {0};

	for (uint32_t number = 1;; number++) {
		struct answer answer = {0};

		await_question(mailbox, number, question.spin);
		question = mailbox->question;
		atomic_store_explicit(&mailbox->begun_ns, clock_now(), memory_order_relaxed);
		answer_question(server, &question, &answer);
		/* A worker is ended by SIGKILL, which would lose it. */
		answer.unflushed = __fpending(stdout) > 0;
		mailbox->answer = answer;
		mailbox->answered = number;
		/* A function has closed it. The caller notices the exit, and finds the answer. */
		if (mailbox->caller_sleeps && eventfd_write(FD(ANSWERED), 1) < 0)
			_exit(EXIT_FAILURE);
	}
}

static int open_mailbox(struct server *server, const char *protocol)
{
	if (!streq(protocol, WORKER_PROTOCOL))
		return error_set(EPROTO, "its libstint is of another version than its caller's");
	server->mailbox = mmap(NULL, MAILBOX_SIZE, PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_NORESERVE, FD(MAILBOX), 0);
	if (server->mailbox == MAP_FAILED)
		return error_errno("it cannot map its caller's memory");
	server->buffers[0].base = (unsigned char *)server->mailbox;
	/* Neither a program that a function starts, nor a fork of this one, is a worker. */
	madvise(server->mailbox, MAILBOX_SIZE, MADV_DONTFORK);
	close(FD(MAILBOX));
	fcntl(FD(ANSWERED), F_SETFD, FD_CLOEXEC);
	fcntl(FD(PARCELS), F_SETFD, FD_CLOEXEC);
	unsetenv(WORKER_VARIABLE);
	return 0;
}

void stint_worker_main(int argc, char **argv)
{
	static struct server server;
	static char *none[] = {NULL};
	const char *protocol = secure_getenv(WORKER_VARIABLE);
	char **copy, **unset = NULL;

	if (!protocol) {
		/* A copy, since programs reorder and rewrite their arguments. */
		copy = argc > 0 && argv ? strv_copy(strv_const(argv)) : NULL;
		if (!atomic_compare_exchange_strong(&arguments, &unset, copy ?: none))
			strv_free(&copy);
		return;
	}
	if (open_mailbox(&server, protocol) < 0) {
		dprintf(STDERR_FILENO, "stint: this process cannot be a worker: %s\n",
			error_message());
		_exit(EXIT_FAILURE);
	}
	begin_call(&server, &(struct question){0});
	server.mailbox->answer.error = registry_set_up(&server.call) ? 0 : ECANCELED;
	fflush(stdout);
	eventfd_write(FD(ANSWERED), 1);
	serve(&server);
}
