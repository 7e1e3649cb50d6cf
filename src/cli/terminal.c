#include "cli/terminal.h"

#include <fcntl.h>
#include <signal.h>

#include "base/common.h"

void terminal_save(const struct stint_spec *spec, struct terminal *terminal)
{
	/* In a pipeline the modes may be those of another command, such as a pager. */
	if (!spec->stdin_path && !spec->stdout_path && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
	    isatty(STDOUT_FILENO) && tcgetattr(STDIN_FILENO, &terminal->modes) == 0)
		terminal->fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

void terminal_restore(struct terminal *terminal, bool killed)
{
	AUTO_CLOSE int fd = fd_take(&terminal->fd);
	const pid_t holder = fd < 0 ? -1 : tcgetpgrp(fd);
	sigset_t background;

	if (holder < 0)
		return;
	sigemptyset(&background);
	sigaddset(&background, SIGTTOU);
	sigprocmask(SIG_BLOCK, &background, NULL);
	if (holder > 1 && kill(-holder, 0) < 0 && errno == ESRCH)
		tcsetpgrp(fd, getpgrp());
	if (killed && tcgetpgrp(fd) == getpgrp())
		tcsetattr(fd, TCSANOW, &terminal->modes);
}
