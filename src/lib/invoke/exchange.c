/* The questions that make up one call to a worker, whose answers are not to be trusted. */
#include <stdio.h>

#include "base/error.h"
#include "base/units.h"
#include "lib/invoke/invoker.h"
#include "model/report.h"

#define ERRNO_MAX 4095

static const char *const step_names[] = {
	[STEP_FIND] = "finding it",
	[STEP_LOAD] = "loading it",
	[STEP_ATTACH] = "mapping its buffers",
	[STEP_UNLOAD] = "unloading another",
	[STEP_FLUSH] = "flushing its output",
	[STEP_INIT] = "its init",
	[STEP_RUN] = "it",
	[STEP_CHECK] = "its check",
};

static int judge_ending(struct remote *remote, enum call_step step, struct stint_result *result)
{
	CLEANUP(report_release) struct stint_report report = STINT_INIT(stint_report);
	int r = stint_wait(remote->job, STINT_FOREVER, &report);

	remote->spent = true;
	if (r < 0)
		return r;
	result->exit_code = report.exit_code;
	result->signal = report.signal;
	return result_decide(result, report.verdict == STINT_OK ? STINT_EXIT : report.verdict,
			     "%s%s%s", report.message, step == STEP_RUN ? "" : ", in ",
			     step == STEP_RUN ? "" : step_names[step]);
}

static int judge_late(enum call_step step, uint64_t limit_ns, struct stint_result *result)
{
	char limit[UNITS_TEXT_MAX];

	return result_decide(result, STINT_TIME, "%s ran past the limit of %s", step_names[step],
			     units_format_duration(limit_ns, limit));
}

static int judge_spoilt(struct remote *remote, struct stint_result *result)
{
	remote->spent = true;
	return result_decide(result, STINT_FAILED,
			     "the worker spoilt what it shares with its caller");
}

/* What stint's own code in the worker refused is an errno. What the function did is a verdict. */
static int judge_failure(struct remote *remote, enum call_step step, uint32_t error,
			 struct stint_result *result)
{
	AUTO_FREE char *text = remote_text(remote);

	if (!text)
		return error_no_memory();
	if (error > ERRNO_MAX)
		return judge_spoilt(remote, result);
	if (step < STEP_INIT)
		return error_set((int)error, "%s", text);
	return result_decide(result, step == STEP_CHECK ? STINT_WRONG : STINT_FAILED, "%s", text);
}

/* The last turn of a series may start at the end of its window. */
static uint64_t allowed_ns(const struct errand *errand, const struct question *question,
			   uint64_t limit_ns)
{
	return limit_ns && question->followers ? MAX(limit_ns + errand->window_ns, limit_ns)
					       : limit_ns;
}

static int ask(const stint_invoker *invoker, struct errand *errand, struct question question,
	       enum call_step step, struct answer *answer, struct stint_result *result)
{
	struct remote *remote = errand->seat->active;
	const uint64_t limit_ns =
		step == STEP_RUN ? errand->invocation->timeout_ns : invoker->untimed_ns;
	int64_t wall_ns = STINT_UNKNOWN;
	int reply;

	question.step = (uint8_t)step;
	reply = remote_ask(remote, &question, allowed_ns(errand, &question, limit_ns), answer,
			   &wall_ns);
	if (step == STEP_RUN)
		result->wall_ns = wall_ns;
	errand->unflushed = reply == REPLY_ANSWERED && answer->unflushed;
	remote->spent |= reply != REPLY_ANSWERED || answer->retire;
	if (reply == REPLY_EXPIRED)
		return judge_late(step, limit_ns, result);
	if (reply != REPLY_ANSWERED)
		return reply < 0 ? reply : judge_ending(remote, step, result);
	if (step == STEP_RUN) {
		result->function_ns = MIN(MAX(answer->function_ns, 0), wall_ns);
		result->stated_ns = MAX(answer->stated_ns, STINT_UNKNOWN);
		/* It ended before init could stop it, and says itself that it was late. */
		if (limit_ns && (uint64_t)result->function_ns > limit_ns) {
			remote->spent = true;
			return judge_late(step, limit_ns, result);
		}
	}
	return answer->error ? judge_failure(remote, step, answer->error, result) : 0;
}

static int send_parcel(struct remote *remote, int fd, struct stint_result *result)
{
	const int r = remote_send_parcel(remote, fd);

	if (r == -EPIPE && remote->control->ended)
		return judge_ending(remote, STEP_ATTACH, result);
	return r == -EPIPE || r == -EAGAIN ? judge_spoilt(remote, result) : r;
}

int exchange_bind(stint_invoker *invoker, struct errand *errand, const struct callee *callee,
		  struct binding *ret, struct stint_result *result)
{
	struct remote *remote = errand->seat->active;
	const char *symbol = callee ? callee->symbol : NULL;
	AUTO_CLOSE int object = symbol ? callee_object_fd(callee) : -1;
	struct answer answer;
	int r = !symbol ? 0 : object < 0 ? object : send_parcel(remote, object, result);

	snprintf(remote->mailbox->text, CALL_TEXT_MAX, "%s%c%s", errand->invocation->name, '\0',
		 symbol ?: "");
	if (r == 0)
		r = ask(invoker, errand, errand->question, symbol ? STEP_LOAD : STEP_FIND, &answer,
			result);
	if (r == 0)
		*ret = (struct binding){true, (uint8_t)answer.traits, answer.function};
	return r;
}

int exchange_remember(struct remote *remote, const struct callee *callee, struct binding binding)
{
	if (callee->id >= remote->binding_count) {
		const size_t count = 2 * callee->id + 8;
		struct binding *bindings = reallocarray(remote->bindings, count, sizeof *bindings);

		if (!bindings)
			return error_no_memory();
		memset(bindings + remote->binding_count, 0,
		       (count - remote->binding_count) * sizeof *bindings);
		remote->bindings = bindings;
		remote->binding_count = count;
	}
	remote->bindings[callee->id] = binding;
	return 0;
}

static int find_function(stint_invoker *invoker, struct errand *errand, struct binding *ret,
			 struct stint_result *result)
{
	struct remote *remote = errand->seat->active;
	int r;

	if (errand->callee && errand->callee->id < remote->binding_count &&
	    remote->bindings[errand->callee->id].bound) {
		*ret = remote->bindings[errand->callee->id];
		return 0;
	}
	r = exchange_bind(invoker, errand, errand->callee, ret, result);
	if (r == 0 && !errand->callee)
		r = callee_learn(invoker, errand->invocation->name, &errand->callee);
	return r != 0 ? r : exchange_remember(remote, errand->callee, *ret);
}

/* With no buffer, the worker only lets go of the one that it had at that place. */
static int attach(stint_invoker *invoker, struct errand *errand, uint32_t place,
		  const struct shared_buffer *buffer, struct stint_result *result)
{
	struct remote *remote = errand->seat->active;
	struct question question = {.input = {.size = buffer ? buffer->size : 0, .buffer = place},
				    .spin = errand->question.spin};
	int r = buffer ? send_parcel(remote, buffer->fd, result) : 0;

	if (r == 0)
		r = ask(invoker, errand, question, STEP_ATTACH, &(struct answer){0}, result);
	remote->buffer_ids[place] = r == 0 && buffer ? buffer->id : 0;
	return r;
}

static int share_buffers(stint_invoker *invoker, struct errand *errand, struct stint_result *result)
{
	const uint32_t needed[] = {errand->question.input.buffer, errand->question.output.buffer};
	const struct shared_buffer *places = invoker->buffers.places;
	struct remote *remote = errand->seat->active;
	const uint64_t epoch = invoker->buffers.epoch;
	int r = 0;

	for (uint32_t place = 1;
	     r == 0 && remote->buffers_epoch != epoch && place <= CALL_BUFFERS_MAX; place++)
		if (remote->buffer_ids[place] && remote->buffer_ids[place] != places[place].id)
			r = attach(invoker, errand, place, NULL, result);
	remote->buffers_epoch = epoch;
	for (size_t i = 0; r == 0 && i < LENGTH(needed); i++)
		if (needed[i] && remote->buffer_ids[needed[i]] != places[needed[i]].id)
			r = attach(invoker, errand, needed[i], &places[needed[i]], result);
	return r;
}

static int drop_unloaded(stint_invoker *invoker, struct errand *errand, struct stint_result *result)
{
	struct remote *remote = errand->seat->active;
	int r = 0;

	while (r == 0 && remote->unloads_seen < invoker->unload_count) {
		const size_t id = callee_unloaded(invoker, remote->unloads_seen++);

		if (id < remote->binding_count && remote->bindings[id].bound)
			r = ask(invoker, errand,
				(struct question){.function = remote->bindings[id].function},
				STEP_UNLOAD, &(struct answer){0}, result);
	}
	return r;
}

/* A reader that is slow changes no verdict. */
static void flush(stint_invoker *invoker, struct errand *errand)
{
	struct stint_result ignored;

	result_init(&ignored);
	ask(invoker, errand, errand->question, STEP_FLUSH, &(struct answer){0}, &ignored);
	stint_result_release(&ignored);
}

static void subtract_figures(const struct control *before, int64_t cpu_ns,
			     const struct stint_sched *sched, struct stint_result *result)
{
	if (before->cpu_ns >= 0 && cpu_ns >= 0)
		result->cpu_ns = MAX(cpu_ns - before->cpu_ns, 0);
	result->sched = sched_between(&before->sched, sched, result->wall_ns);
	if (result->sched.measured)
		result->sched.running_ns = result->cpu_ns;
	/* The box's total also has the worker's sleep between calls. */
	result->sched.blocked_ns = STINT_UNKNOWN;
}

/* The report has the figures of a call that never returned. */
static int take_last_figures(struct remote *remote, const struct control *before,
			     struct stint_result *result)
{
	CLEANUP(report_release) struct stint_report report = STINT_INIT(stint_report);
	int r;

	stint_cancel(remote->job);
	r = stint_wait(remote->job, STINT_FOREVER, &report);
	if (r >= 0)
		subtract_figures(before, report.cpu_ns, &report.sched, result);
	return r;
}

static int run(stint_invoker *invoker, struct errand *errand, struct answer *answer,
	       struct stint_result *result)
{
	struct remote *remote = errand->seat->active;
	struct control before;
	bool sampled = errand->invocation->figures && remote_sample(remote);
	int r;

	if (sampled) {
		before.cpu_ns = remote->control->cpu_ns;
		before.sched = remote->control->sched;
	}
	r = ask(invoker, errand, errand->question, STEP_RUN, answer, result);
	if (errand->series && r >= 0 && !series_take_passed(errand))
		return r ?: judge_spoilt(remote, result);
	if (sampled && result->function_ns >= 0 && remote_sample(remote))
		subtract_figures(&before, remote->control->cpu_ns, &remote->control->sched, result);
	else if (sampled && r > 0 && result->verdict == STINT_TIME)
		return take_last_figures(remote, &before, result) ?: r;
	return r;
}

static int take_output(struct errand *errand, uint64_t size, struct stint_result *result)
{
	struct remote *remote = errand->seat->active;
	const struct question *question = &errand->question;

	if (size > question->output.size)
		return judge_spoilt(remote, result);
	if (errand->series) {
		series_take_output(errand, size);
	} else if (size > 0 && !question->output.buffer) {
		result->storage = malloc(size);
		if (!result->storage)
			return error_no_memory();
		pages_prepare(result->storage, size);
		memcpy(result->storage, (char *)remote->mailbox + MAILBOX_OUTPUT, size);
	}
	result->data = size == 0 ? NULL : result->storage ?: errand->invocation->output;
	result->data_size = size;
	return 0;
}

int exchange_call(stint_invoker *invoker, struct errand *errand, struct stint_result *result)
{
	struct remote *remote = errand->seat->active;
	struct question *question = &errand->question;
	struct answer answer = {0};
	struct binding binding;
	int r = drop_unloaded(invoker, errand, result);

	if (r != 0 || (r = find_function(invoker, errand, &binding, result)) != 0 ||
	    (r = share_buffers(invoker, errand, result)) != 0 ||
	    (question->parcel && (r = send_parcel(remote, errand->series->fd, result)) != 0))
		return r;
	question->function = binding.function;
	if (!question->input.buffer && question->input.size > 0)
		remote_put_input(remote, errand->invocation->input, question->input.size);
	/* An init and a check have limits of their own. */
	if (errand->series && !binding.traits)
		series_offer(errand);
	if (binding.traits & TRAIT_INIT)
		r = ask(invoker, errand, *question, STEP_INIT, &answer, result);
	if (r == 0 && (r = run(invoker, errand, &answer, result)) == 0)
		r = take_output(errand, answer.output_size, result);
	if (r == 0 && (binding.traits & TRAIT_CHECK))
		r = ask(invoker, errand, *question, STEP_CHECK, &answer, result);
	if (r == 0)
		result->verdict = STINT_OK;
	if (errand->unflushed)
		flush(invoker, errand);
	remote_trim(remote, question->input.buffer ? 0 : question->input.size,
		    question->output.buffer ? 0 : MIN(answer.output_size, STINT_DATA_MAX));
	/* A worker that is being killed can still write, and its room is about to be used again. */
	if (question->output.buffer && remote->spent)
		return remote_await_empty(remote) ?: r;
	return r;
}
