#include "base/cpus.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

#include "base/error.h"

int cpus_next(const cpu_set_t *set, int from)
{
	for (int cpu = from; cpu < CPU_SETSIZE; cpu += LONG_WIDTH - cpu % LONG_WIDTH) {
		unsigned long word;

		/* As the kernel has it, a set is an array of these. */
		memcpy(&word, (const unsigned long *)set + cpu / LONG_WIDTH, sizeof word);
		word >>= cpu % LONG_WIDTH;
		if (word)
			return cpu + __builtin_ctzl(word);
	}
	return -1;
}

static long take_number(const char **at)
{
	*at += strspn(*at, " ");
	return isdigit((unsigned char)**at) ? strtol(*at, (char **)at, 10) : -1;
}

int cpus_parse(const char *text, cpu_set_t *ret)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	for (const char *at = text;; at++) {
		long first = take_number(&at), last = first;

		if (*at == '-') {
			at++;
			last = take_number(&at);
		}
		if (first < 0 || last < first || (*at && *at != ','))
			return error_set(EINVAL, "\"%s\" is not a list such as 0-3,8", text);
		if (last >= CPU_SETSIZE)
			return error_set(ERANGE, "\"%s\" goes past the limit of %d", text,
					 CPU_SETSIZE - 1);
		for (long cpu = first; cpu <= last; cpu++)
			CPU_SET(cpu, &set);
		if (!*at)
			break;
	}
	*ret = set;
	return 0;
}

const char *cpus_format(const cpu_set_t *set, char text[CPUS_TEXT_MAX])
{
	char *at = text;

	*at = '\0';
	FOR_EACH_CPU (cpu, set) {
		int first = cpu;

		while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, set))
			cpu++;
		at += sprintf(at, "%s%d", at > text ? "," : "", first);
		if (cpu > first)
			at += sprintf(at, "-%d", cpu);
	}
	return text;
}
