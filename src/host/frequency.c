#include "host/frequency.h"

#include <ctype.h>
#include <stdio.h>

#include "base/io.h"

#define CPUS "/sys/devices/system/cpu/"
#define KHZ UINT64_C(1000)
#define MHZ (1000 * KHZ)
#define GHZ (1000 * MHZ)

/* Reads a number such as " 2.40". strtod would follow the locale of the library's host. */
static uint64_t parse_decimal(const char *text, uint64_t unit)
{
	char *at;
	uint64_t hz = strtoull(text, &at, 10) * unit;

	if (*at == '.')
		while (isdigit((unsigned char)*++at) && (unit /= 10))
			hz += (uint64_t)(*at - '0') * unit;
	return hz;
}

static uint64_t from_sysfs(int cpu, const char *file, uint64_t unit)
{
	char path[128], text[32];

	snprintf(path, sizeof path, CPUS "cpu%d/%s", cpu, file);
	io_read_text_at(AT_FDCWD, path, text, sizeof text);
	return parse_decimal(text, unit);
}

static uint64_t from_model(const char *model)
{
	const char *at = strrchr(model, '@');

	return at && strstr(at, "GHz") ? parse_decimal(at + 1, GHZ) : 0;
}

/* Where the kernel scales the clock, this figure is only the present one. */
static uint64_t from_cpuinfo(int cpu)
{
	const char *at;
	char text[1024];

	if (from_sysfs(cpu, "cpufreq/cpuinfo_max_freq", KHZ))
		return 0;
	io_read_text_at(AT_FDCWD, "/proc/cpuinfo", text, sizeof text);
	at = strstr(text, "\ncpu MHz");
	at = at ? strchr(at, ':') : NULL;
	return at ? parse_decimal(at + 1, MHZ) : 0;
}

static int fastest_cpu(const struct topology *topology)
{
	for (size_t i = 0; i < topology->cpu_count; i++)
		if (topology->cpus[i].kind == 0)
			return topology->cpus[i].id;
	return 0;
}

uint64_t frequency_nominal(const struct topology *topology)
{
	int cpu = fastest_cpu(topology);
	uint64_t hz = from_sysfs(cpu, "cpufreq/base_frequency", KHZ);

	if (!hz)
		hz = from_sysfs(cpu, "acpi_cppc/nominal_freq", MHZ);
	if (!hz)
		hz = from_model(topology->model);
	return hz ? hz : from_cpuinfo(cpu);
}

void frequency_scaling(int cpu, struct stint_frequency *ret)
{
	char path[128], text[8];

	*ret = (struct stint_frequency){.turbo = STINT_UNKNOWN};
	snprintf(path, sizeof path, CPUS "cpu%d/cpufreq/scaling_governor", cpu);
	if (io_read_text_at(AT_FDCWD, path, ret->governor, sizeof ret->governor) < 0)
		return;
	if (io_read_text_at(AT_FDCWD, CPUS "intel_pstate/no_turbo", text, sizeof text) >= 0)
		ret->turbo = streq(text, "0");
	else if (io_read_text_at(AT_FDCWD, CPUS "cpufreq/boost", text, sizeof text) >= 0)
		ret->turbo = streq(text, "1");
}
