/*
 * client DEED ARGUMENT [COMMAND]...: says to the stintd of $STINT_SUPERVISOR what no real client
 * would. Prints each answer on stdout.
 */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/io.h"
#include "base/limits.h"
#include "model/policy.h"
#include "model/report.h"
#include "model/service.h"
#include "order.h"

const char private_dir_from_program[] = "../libexec/stint";

static struct draft draft;
static const uint64_t first_part[SERVICE_PART_MAX / sizeof(uint64_t)] = {SERVICE_VERSION};

static int must(int result)
{
	if (result < 0)
		errx(2, "%s", error_message());
	return result;
}

static int connect_or_die(void)
{
	return must(service_connect(getenv("STINT_SUPERVISOR")));
}

static _Noreturn void linger(void)
{
	puts("ready");
	for (;;)
		pause();
}

static void print_answer(int connection)
{
	for (;;) {
		AUTO_MESSAGE struct message answer = {0};
		struct stint_report report;
		struct reader from;

		if (service_receive(connection, &answer) < 0) {
			printf("refused: %s\n", error_message());
			return;
		}
		if (answer.type == SERVICE_QUEUED)
			puts("queued");
		if (answer.type != SERVICE_REPORT)
			continue;
		from = reader_of(&answer.body);
		reader_bytes(&from, sizeof(struct clues));
		must(report_unpack(&from, &report));
		printf("verdict: %s\n", stint_verdict_name(report.verdict));
		report_release(&report);
		return;
	}
}

static struct buffer packed(void)
{
	struct buffer order = {0};

	order_pack(draft.request, &draft.plan, draft.company, &order);
	return order;
}

static int send_order(struct buffer order)
{
	const int connection = connect_or_die();

	must(service_send(connection, SERVICE_RUN, &order));
	buffer_free(&order);
	return connection;
}

static void launch(int connection)
{
	int fds[LAUNCH_FDS];

	box_list_fds(draft.request, fds);
	channel_send(connection, BOX_LAUNCH, NULL, 0, fds, LENGTH(fds));
	print_answer(connection);
	close(connection);
}

/* As it is written, with no look at what it is or whose. */
static void add_share(enum share_kind kind, const char *source, mode_t type)
{
	struct view *view = &draft.plan.blueprint.view;

	view->shares = reallocarray(view->shares, view->count + 1, sizeof *view->shares);
	if (!view->shares)
		errx(2, "out of memory");
	view->shares[view->count++] =
		(struct share){kind, strdup(source), strdup("/mnt"), .status.st_mode = type};
}

/* "KIND:SOURCE", where the kind is a number of enum share_kind. */
static void share(const char *argument)
{
	const char *source = strchr(argument, ':') + 1;

	add_share((enum share_kind)atoi(argument), source,
		  source[strlen(source) - 1] == '/' ? S_IFDIR : S_IFREG);
	launch(send_order(packed()));
}

/* Claims that /dev/null has the numbers of this device. */
static void device(const char *path)
{
	struct view *view = &draft.plan.blueprint.view;

	add_share(SHARE_DEVICE, "/dev/null", S_IFCHR);
	view->shares[view->count - 1].place = strdup("/dev/given");
	must(stat(path, &view->shares[view->count - 1].status));
	launch(send_order(packed()));
}

static void program(const char *path)
{
	free(draft.plan.program.path);
	draft.plan.program.path = strdup(path);
	launch(send_order(packed()));
}

/* Sends the filter of this file under the name of the default policy. */
static void filter(const char *path)
{
	must(policy_load(&(struct stint_spec){.policy = path}, 0, &draft.plan.filter));
	launch(send_order(packed()));
}

static void companion(const char *number)
{
	draft.company.accompanies = strtoull(number, NULL, 10);
	launch(send_order(packed()));
}

static void expect_company(const char *unused)
{
	(void)unused;
	draft.company.expects = true;
	launch(send_order(packed()));
}

static void no_streams(const char *unused)
{
	const int connection = send_order(packed());

	(void)unused;
	print_answer(connection);
}

/* Each order has a few bytes changed, or is cut short. */
static void garble(const char *count)
{
	srandom(1);
	for (int i = 0; i < atoi(count); i++) {
		struct buffer order = packed();

		for (int edits = 0; edits <= i % 3; edits++)
			order.data[(size_t)random() % order.size] = (uint8_t)random();
		order.size = i % 10 ? order.size : (size_t)random() % order.size;
		launch(send_order(order));
	}
}

/* "TYPE:VERSION" */
static void message(const char *argument)
{
	const uint64_t version = strtoull(strchr(argument, ':') + 1, NULL, 10);
	const int connection = connect_or_die();

	channel_send(connection, (uint32_t)atoi(argument), &version, sizeof version, NULL, 0);
	print_answer(connection);
}

/* Hands over its stdin with a question. */
static void descriptor(const char *unused)
{
	const uint64_t version = SERVICE_VERSION;
	const int connection = connect_or_die();

	(void)unused;
	channel_send(connection, SERVICE_PART, &version, sizeof version, (int[]){STDIN_FILENO}, 1);
	close(STDIN_FILENO);
	linger();
}

/* "CONNECTIONS:PARTS": starts a question on each, and ends none. */
static void unfinished(const char *argument)
{
	const int parts = atoi(strchr(argument, ':') + 1);

	must(limits_raise_files());
	for (int i = 0; i < atoi(argument); i++) {
		const int connection = connect_or_die();

		for (int sent = 0; sent < parts; sent++)
			if (channel_send(connection, SERVICE_PART, first_part, sizeof first_part,
					 NULL, 0) < 0)
				break;
	}
	linger();
}

static void silence(const char *unused)
{
	const int connection = connect_or_die();

	(void)unused;
	puts("ready");
	print_answer(connection);
}

static void give_up(const char *unused)
{
	(void)unused;
	channel_send(connect_or_die(), SERVICE_PART, first_part, sizeof first_part, NULL, 0);
}

/* Sends parts that add nothing, until it is hung up on. */
static void dribble(const char *unused)
{
	const int connection = connect_or_die();

	(void)unused;
	while (channel_send(connection, SERVICE_PART, NULL, 0, NULL, 0) >= 0)
		;
	print_answer(connection);
}

/* Asks for the status, and keeps each answer unread. Prints the refusals. */
static void hoard(const char *unused)
{
	(void)unused;
	must(limits_raise_files());
	for (;;) {
		const int connection = connect_or_die();
		uint32_t type = 0;

		service_send(connection, SERVICE_STATUS, &(struct buffer){0});
		if (recv(connection, &type, sizeof type, MSG_PEEK) > 0 && type == SERVICE_STATUS)
			continue;
		print_answer(connection);
		close(connection);
		usleep(100000);
	}
}

/* Asks without end, and reads no answer. */
static void pester(const char *unused)
{
	(void)unused;
	puts("ready");
	for (;;) {
		AUTO_CLOSE int connection = connect_or_die();

		service_send(connection, SERVICE_STATUS, &(struct buffer){0});
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*function)(const char *argument);
	} deeds[] = {{"share", share},           {"device", device},
		     {"program", program},       {"filter", filter},
		     {"companion", companion},   {"no-streams", no_streams},
		     {"garble", garble},         {"message", message},
		     {"descriptor", descriptor}, {"unfinished", unfinished},
		     {"pester", pester},         {"expect-company", expect_company},
		     {"silence", silence},       {"give-up", give_up},
		     {"dribble", dribble},       {"hoard", hoard}};
	const struct stint_spec spec =
		STINT_INIT(stint_spec, .stdout_fd = STDOUT_FILENO, .stderr_fd = STDERR_FILENO);

	setlinebuf(stdout);
	if (argc > 3)
		must(draft_make((const char *const *)argv + 3, &spec, &draft));
	for (size_t i = 0; argc >= 3 && i < LENGTH(deeds); i++)
		if (streq(argv[1], deeds[i].name)) {
			deeds[i].function(argv[2]);
			_exit(0);
		}
	errx(2, "no such deed");
}
