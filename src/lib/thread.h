/* The library's own threads, which take none of the host's signals. */
#pragma once

#include <pthread.h>

int thread_start(pthread_t *ret, void *(*function)(void *), void *data);
