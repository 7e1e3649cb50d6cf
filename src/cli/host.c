/* stint host */
#include <stdio.h>

#include "base/config.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/abilities.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/machine.h"
#include "cli/output.h"
#include "model/service.h"
#include "observe/watch.h"

#define SCHEMA 1
#define DETAIL_COLUMN 32

struct host_options {
	const char *supervisor;
	bool json;
	bool unload;
};

static const struct option_row host_options[] = {
	{"json", 0, OPTION_FLAG, offsetof(struct host_options, json), .help = "print JSON"},
	{"supervisor", 0, OPTION_TEXT, offsetof(struct host_options, supervisor), "NAME",
	 .help = "ask about this one: private, system or a socket"},
	{"unload", 0, OPTION_FLAG, offsetof(struct host_options, unload),
	 .help = "only remove stint's BPF programs from the kernel; the next run loads them again"},
	{0},
};

static void print_ability(const struct ability *ability)
{
	AUTO_BUFFER struct buffer detail = {0};

	printf("  %-25s%-5s", ability->title, *ability->by ? "yes" : "no");
	if (*ability->by) {
		puts(ability->by);
		return;
	}
	buffer_printf(&detail, "%s Cause: ", ability->without);
	text_put_escaped(&detail, ability->why_not);
	output_wrapped(detail.failed ? ability->without : (const char *)detail.data, DETAIL_COLUMN);
}

static void print_table(const struct machine *machine, const struct abilities *abilities,
			const char *service)
{
	machine_print(machine);
	printf("\nWhat stint can do here, as uid %u%s:\n", geteuid(),
	       service ? ", through stintd" : "");
	for (size_t i = 0; i < ABILITY_COUNT; i++)
		print_ability(&abilities->all[i]);
}

static void put_ability(struct buffer *to, const struct ability *ability)
{
	json_begin(to, ability->key, '{');
	json_put_bool(to, "available", *ability->by);
	json_put_text(to, "by", *ability->by ? ability->by : NULL);
	json_put_text(to, "why_not", *ability->by ? NULL : ability->why_not);
	json_end(to, '}');
}

static int print_json(const struct machine *machine, const struct abilities *abilities,
		      const char *service)
{
	AUTO_BUFFER struct buffer json = {0};
	int r;

	json_begin(&json, NULL, '{');
	json_put_figure(&json, "schema", SCHEMA);
	json_put_text(&json, "version", config_version);
	json_put_text(&json, "supervisor", service ?: "private");
	machine_put_json(&json, machine);
	json_begin(&json, "features", '{');
	for (size_t i = 0; i < ABILITY_COUNT; i++)
		put_ability(&json, &abilities->all[i]);
	json_end(&json, '}');
	json_end(&json, '}');
	r = buffer_check(&json);
	if (r >= 0)
		puts((const char *)json.data);
	return r;
}

static int describe(const struct host_options *options)
{
	CLEANUP(machine_free) struct machine machine = {0};
	struct abilities abilities;
	const char *service;
	int r;

	if ((r = service_choose(options->supervisor, &service)) < 0 ||
	    (r = machine_load(&machine)) < 0 ||
	    (r = service ? abilities_ask(service, &abilities) : abilities_probe(&abilities)) < 0)
		return r;
	if (options->json)
		return print_json(&machine, &abilities, service);
	print_table(&machine, &abilities, service);
	return 0;
}

int command_host(int argc, char **argv)
{
	struct host_options options = {0};
	const struct usage usage = {
		.name = "stint host",
		.purpose =
			"Show the machine, what stint can enforce on it, and the fix for what it cannot.",
		.notes = "See stint-host(1).",
		.sets = (const struct option_set[]){{host_options, &options}, {0}},
	};
	int r = arguments_parse(&usage, argc, argv);

	if (r > 0 && options.json && options.unload)
		r = error_set(EINVAL, "--unload prints nothing, and so takes no --json");
	if (r > 0)
		r = options.unload ? watch_unload() : describe(&options);
	return r < 0 ? output_failure() : EXIT_SUCCESS;
}
