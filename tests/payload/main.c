#include "payload.h"

static struct {
	const char *name;
	int argument_count;
	int (*function)(char **args);
} commands[128];
static size_t command_count;

void command_add(const char *name, int argument_count, int (*function)(char **args))
{
	if (command_count == LENGTH(commands))
		abort();
	commands[command_count++] = (typeof(commands[0])){name, argument_count, function};
}

int64_t integer(const char *text)
{
	return (int64_t)strtoull(text, NULL, 0);
}

long must(long result)
{
	if (result >= 0)
		return result;
	puts(strerrorname_np(errno));
	exit(REFUSED);
}

void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

void sleep_forever(void)
{
	for (;;)
		pause();
}

COMMAND(exit, 1)
{
	return integer(args[0]);
}

COMMAND(wait, 0)
{
	say_ready();
	sleep_forever();
}

int main(int argc, char **argv)
{
	for (size_t i = 0; i < command_count; i++)
		if (argc == 2 + commands[i].argument_count && streq(argv[1], commands[i].name))
			return commands[i].function(argv + 2);
	fputs("payload: no such command, or the wrong number of arguments\n", stderr);
	return 2;
}
