/* Where --report goes. It is opened before the run, so that a bad path costs no run. */
#pragma once

#include <stint/report.h>
#include <stint/spec.h>
#include <sys/stat.h>

struct report_file {
	const char *path;
	int fd;
	bool replace;       /* a regular file opened by name; anything else is a stream */
	struct stat opened; /* to tell whether the box has tampered with it */
};

/* "-" is standard output. Empties a file, so that an old report is never taken for this run's. */
int report_file_open(const struct stint_spec *spec, const char *path, struct report_file *ret);

/* Call it when the box is gone. Closes the file, after a failure too. */
int report_file_finish(struct report_file *file, const struct stint_spec *spec,
		       const struct stint_report *report);
