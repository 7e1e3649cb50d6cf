/* Running one command as a shell's foreground job, with the supervisor in this process. */
#pragma once

#include <stint/report.h>
#include <stint/spec.h>

/* As stint_run, with what service_choose gave. Gives up this process's stdin and stdout, so that
 * pipes end with the program. */
int foreground_run(const char *const *command, const struct stint_spec *spec, const char *service,
		   bool quiet, struct stint_report *report);

/* Call it last. If a signal cancelled the run, dies of that signal, as a shell expects. */
void foreground_finish(void);
