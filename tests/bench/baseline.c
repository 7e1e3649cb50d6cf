/* Timed calls in the design of MegEngine's: a socket, and a watchdog thread for each call. */
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "bench.h"

struct watchdog {
	pthread_mutex_t lock;
	pthread_cond_t answered;
	bool done;
	struct timespec deadline;
	pid_t worker;
};

static char bytes[GIB];

static bool transfer(int socket, void *data, size_t size, bool out)
{
	return size == 0 || (out ? send(socket, data, size, MSG_NOSIGNAL)
				 : recv(socket, data, size, MSG_WAITALL)) == (ssize_t)size;
}

/* Answers each message with as many bytes. SIZE_MAX asks it to hang. */
_Noreturn void baseline_serve(void)
{
	size_t size;

	while (transfer(STDIN_FILENO, &size, sizeof size, false)) {
		if (size == SIZE_MAX)
			pause();
		if (!transfer(STDIN_FILENO, bytes, size, false) ||
		    !transfer(STDIN_FILENO, &size, sizeof size, true) ||
		    !transfer(STDIN_FILENO, bytes, size, true))
			break;
	}
	_exit(0);
}

static void start(struct baseline *baseline)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0 ||
	    (baseline->worker = fork()) < 0)
		err(1, "cannot start the baseline's worker");
	if (baseline->worker == 0) {
		dup2(pair[1], STDIN_FILENO);
		execl("/proc/self/exe", "bench", BASELINE_ARGUMENT, NULL);
		_exit(127);
	}
	close(pair[1]);
	baseline->socket = pair[0];
}

void baseline_stop(struct baseline *baseline)
{
	close(baseline->socket);
	waitpid(baseline->worker, NULL, 0);
	baseline->worker = 0;
}

static void *watch(void *data)
{
	struct watchdog *dog = data;
	int late = 0;

	pthread_mutex_lock(&dog->lock);
	while (!dog->done && !late)
		late = pthread_cond_clockwait(&dog->answered, &dog->lock, CLOCK_MONOTONIC,
					      &dog->deadline);
	if (!dog->done)
		kill(dog->worker, SIGKILL);
	pthread_mutex_unlock(&dog->lock);
	return NULL;
}

bool baseline_call(struct baseline *baseline, size_t size, uint64_t timeout_ns)
{
	struct watchdog dog = {.lock = PTHREAD_MUTEX_INITIALIZER,
			       .answered = PTHREAD_COND_INITIALIZER};
	pthread_t thread;
	bool answered;

	if (!baseline->worker)
		start(baseline);
	dog.worker = baseline->worker;
	dog.deadline = clock_timespec(clock_now() + timeout_ns);
	answered = transfer(baseline->socket, &size, sizeof size, true) &&
		   (size == SIZE_MAX || transfer(baseline->socket, bytes, size, true));
	if (pthread_create(&thread, NULL, watch, &dog) != 0)
		errx(1, "cannot start a watchdog");
	answered = answered && transfer(baseline->socket, &size, sizeof size, false) &&
		   transfer(baseline->socket, bytes, size, false);
	pthread_mutex_lock(&dog.lock);
	dog.done = true;
	pthread_cond_signal(&dog.answered);
	pthread_mutex_unlock(&dog.lock);
	pthread_join(thread, NULL);
	if (!answered)
		baseline_stop(baseline);
	return answered;
}
