#include "host/colour.h"

#include "base/common.h"

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "";
}

static bool is_on(const char *name)
{
	return *setting(name) && !streq(setting(name), "0");
}

bool colour_wanted(int fd)
{
	if (*setting("NO_COLOR"))
		return false;
	if (is_on("FORCE_COLOR") || is_on("CLICOLOR_FORCE"))
		return true;
	return isatty(fd) && *setting("TERM") && !streq(setting("TERM"), "dumb");
}
