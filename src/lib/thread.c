#include "lib/thread.h"

#include <signal.h>

#include "base/error.h"

int thread_start(pthread_t *ret, void *(*function)(void *), void *data)
{
	pthread_attr_t attributes;
	sigset_t all;
	int code;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	code = pthread_attr_setsigmask_np(&attributes, &all)
		       ?: pthread_create(ret, &attributes, function, data);
	pthread_attr_destroy(&attributes);
	errno = code;
	return code ? error_errno("cannot start a thread") : 0;
}
