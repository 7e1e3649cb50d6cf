/* Having stintd run a box that was planned here, with the caller's own rights. */
#include "base/strv.h"
#include "model/policy.h"
#include "model/report.h"
#include "model/service.h"
#include "supervisor/run.h"

static void take_report(struct run *run, const struct message *message)
{
	struct reader from = reader_of(&message->body);
	struct stint_report report;
	int r;

	reader_copy(&from, &run->clues, sizeof run->clues);
	r = report_unpack(&from, &report);
	if (r < 0) {
		run_finish(run, r);
		return;
	}
	strv_free(&report.command);
	report.command = strv_copy(run->request->command);
	run_deliver(run, report.command ? 0 : error_no_memory(), &report);
}

static void take_news(struct run *run, enum service_message type, uint64_t value)
{
	const struct run_hooks *hooks = run->hooks;

	if (type == SERVICE_SUSPENDED && hooks->suspended)
		hooks->suspended(run->data, value);
	if (type == SERVICE_QUEUED) {
		run->is_queued = true;
		/* No program was there to get it. */
		if (run->terminal_signal)
			run_cancel(run, run->terminal_signal);
		else if (hooks->queued)
			hooks->queued(run->data, value);
	}
	if (type == SERVICE_PLACED) {
		run->is_queued = false;
		run->number = value;
		if (hooks->placed && hooks->placed(run->data) < 0)
			run_cancel(run, SIGTERM);
	}
}

static void on_service(void *data)
{
	struct run *run = data;
	AUTO_MESSAGE struct message message = {0};
	int r = service_receive(run->service.fd, &message);

	if (r < 0)
		run_finish(run, r);
	else if (message.type == BOX_DONE)
		run->scratch = fd_take(&message.fds[DONE_SCRATCH]);
	else if (message.type == SERVICE_REPORT)
		take_report(run, &message);
	else
		take_news(run, message.type,
			  reader_u64((struct reader[]){reader_of(&message.body)}));
}

/* Without a sandbox the program still gets a mount namespace, to which no descriptor leads. */
static int name_directory(struct run *run)
{
	struct view *view = &run->plan.blueprint.view;

	if (!view->start)
		view->start =
			realpath(path_of_fd(run->request->directory).text, NULL) ?: strdup("/");
	return view->start ? 0 : error_no_memory();
}

static int send_order(struct run *run)
{
	AUTO_BUFFER struct buffer order = {0};
	int fds[LAUNCH_FDS], r;

	order_pack(run->request, &run->plan, run->company, &order);
	box_list_fds(run->request, fds);
	r = service_send(run->service.fd, SERVICE_RUN, &order);
	if (r >= 0)
		r = channel_send(run->service.fd, BOX_LAUNCH, NULL, 0, fds, LENGTH(fds));
	/* It has refused already, and its answer says why. */
	return r == -EPIPE ? 0 : r;
}

int client_start(struct run *run)
{
	const struct stint_spec *spec = &run->request->spec;
	int r = name_directory(run);

	if (run->request->worker.aside)
		return error_set(EBUSY, "a tenant has no core to spare for a worker's set-up");
	if (r >= 0 && spec->policy && !policy_builtin(spec->policy))
		r = policy_load(spec, 0, &run->plan.filter);
	if (r < 0 || (r = run_adapt_streams(run, &run->plan.blueprint.identity)) < 0)
		return r;
	run->service = (struct source){service_connect(run->supervisor->service), on_service, run};
	if ((r = run->service.fd) < 0 || (r = send_order(run)) < 0 ||
	    (r = loop_add(run->estate->yard.loop, &run->service, EPOLLIN)) < 0)
		return r;
	run->launched = true;
	run_give_up_streams(run);
	return 0;
}

void client_cancel(struct run *run)
{
	shutdown(run->service.fd, SHUT_WR);
}

void client_signal(struct run *run, int signal)
{
	channel_send(run->service.fd, BOX_SIGNAL, &signal, sizeof signal, NULL, 0);
}
