/* Fork hooks: their order, and changes to them from other threads and from inside a hook. */
#include "support/support.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/wait.h>

/* An object is a letter. Its hooks log it after '<' (before), '>' (parent) or '*' (child). */
static char a = 'a', b = 'b', c = 'c';
static _Thread_local char log_text[128];
static sem_t entered, may_go;

static void note(char phase, const void *object)
{
	strncat(log_text, (char[]){phase, *(const char *)object, '\0'}, 3);
}

static void before(void *object)
{
	note('<', object);
}

static void parent(void *object)
{
	note('>', object);
}

static void child(void *object)
{
	note('*', object);
}

static void other(void *object)
{
	note('!', object);
}

static void forget(void *object)
{
	stint_fork_unregister(object);
}

static void hook(void *object, stint_fork_hook *before_hook)
{
	expect_success(stint_fork_register(object, before_hook, parent, child));
	defer(forget, object);
}

/* Whether the child, which runs the function if there is one, ended well. */
static bool fork_and_wait(bool (*in_child)(const void *), const void *argument)
{
	pid_t pid = fork();
	int status;

	if (pid == 0)
		_exit(in_child && !in_child(argument));
	return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

static bool write_log(const void *fd)
{
	return dprintf(*(const int *)fd, "%s", log_text) >= 0;
}

static void expect_fork(const char *in_parent, const char *in_child)
{
	int fd = keep_fd(capture_open());

	log_text[0] = '\0';
	expect_true(fork_and_wait(write_log, &fd));
	expect_equal(log_text, in_parent);
	expect_equal(fd_text(fd), in_child);
}

TEST(before_hooks_run_backwards_and_the_others_in_order)
{
	hook(&a, before);
	hook(&b, NULL);
	hook(&c, before);
	expect_fork("<c<a>a>b>c", "<c<a*a*b*c");
}

TEST(registering_again_replaces_the_hooks_in_their_place)
{
	hook(&a, before);
	hook(&b, before);
	expect_success(stint_fork_register(&a, other, NULL, other));
	expect_fork("<b!a>b", "<b!a!a*b");
	expect_success(stint_fork_unregister(&a));
	expect_fork("<b>b", "<b*b");
}

TEST(a_null_or_unknown_object_is_refused)
{
	assert_int_equal(stint_fork_register(NULL, before, parent, child), -EINVAL);
	assert_int_equal(stint_fork_unregister(&a), -ENOENT);
	expect_contains(stint_last_error(), "no fork hooks");
}

static void add_c_and_replace_self(void *object)
{
	before(object);
	stint_fork_register(&c, before, parent, child);
	stint_fork_register(object, other, other, other);
}

TEST(what_a_hook_registers_waits_for_the_next_fork)
{
	hook(&a, before);
	hook(&b, add_c_and_replace_self);
	defer(forget, &c);
	expect_fork("<b<a>a>b", "<b<a*a*b");
	expect_fork("<c!b<a>a!b>c", "<c!b<a*a!b*c");
}

static void remove_all(void *object)
{
	before(object);
	if (stint_fork_unregister(&a) || stint_fork_unregister(&b) || stint_fork_unregister(&c))
		other(object);
}

TEST(what_a_hook_unregisters_is_never_called_again)
{
	hook(&a, before);
	hook(&b, remove_all);
	hook(&c, before);
	expect_fork("<c<b", "<c<b");
	expect_fork("", "");
}

static void fork_again(void *object)
{
	note(fork_and_wait(NULL, NULL) ? '<' : '?', object);
}

TEST(a_fork_inside_a_hook_runs_no_hooks)
{
	hook(&a, before);
	hook(&b, fork_again);
	expect_fork("<b<a>a>b", "<b<a*a*b");
}

static _Thread_local bool is_slow;

static void linger_if_slow(void *object)
{
	before(object);
	if (is_slow) {
		sem_post(&entered);
		sem_wait(&may_go);
	}
}

static void *fork_slowly(void *unused)
{
	(void)unused;
	is_slow = true;
	return fork_and_wait(NULL, NULL) ? strdup(log_text) : NULL;
}

/* Returns once the thread's fork is inside linger_if_slow. */
static pthread_t slow_fork_start(void)
{
	pthread_t thread;

	sem_init(&entered, 0, 0);
	sem_init(&may_go, 0, 0);
	assert_int_equal(pthread_create(&thread, NULL, fork_slowly, NULL), 0);
	sem_wait(&entered);
	return thread;
}

/* Gives the thread's log. */
static const char *slow_fork_finish(pthread_t thread)
{
	void *text;

	sem_post(&may_go);
	assert_int_equal(pthread_join(thread, &text), 0);
	return keep(text);
}

static void *unregister(void *object)
{
	return stint_fork_unregister(object) == 0 ? object : NULL;
}

TEST(unregister_waits_only_for_a_fork_that_has_reached_the_object)
{
	pthread_t forker, remover;
	void *removed;

	hook(&a, before);
	hook(&b, linger_if_slow);
	hook(&c, before);
	forker = slow_fork_start();
	expect_success(stint_fork_unregister(&a));
	assert_int_equal(pthread_create(&remover, NULL, unregister, &c), 0);
	sleep_ns(slow_ms(20));
	assert_int_equal(pthread_tryjoin_np(remover, NULL), EBUSY);
	expect_equal(slow_fork_finish(forker), "<c<b>b>c");
	assert_int_equal(pthread_join(remover, &removed), 0);
	assert_ptr_equal(removed, &c);
}

static bool can_unregister(const void *object)
{
	return unregister((void *)object);
}

TEST(a_child_does_not_wait_for_the_fork_of_a_thread_that_it_lacks)
{
	pthread_t forker;

	hook(&a, linger_if_slow);
	forker = slow_fork_start();
	expect_true(fork_and_wait(can_unregister, &a));
	expect_equal(slow_fork_finish(forker), "<a>a");
}

static void remove_a(void *object)
{
	note(stint_fork_unregister(&a) == -EINPROGRESS ? '<' : '?', object);
}

TEST(a_hook_does_not_wait_for_another_threads_fork)
{
	pthread_t forker;

	hook(&a, linger_if_slow);
	forker = slow_fork_start();
	hook(&b, remove_a);
	expect_fork("<b>b", "<b*b");
	expect_equal(slow_fork_finish(forker), "<a>a");
}

struct counted {
	atomic_int open; /* before hooks that lack their parent hook */
	atomic_bool registered;
};

static atomic_int faults, pairs;
static atomic_bool stop;

static void count_before(void *object)
{
	struct counted *counted = object;

	counted->open++;
	faults += !counted->registered;
}

static void count_parent(void *object)
{
	struct counted *counted = object;

	faults += !counted->registered;
	faults += counted->open-- <= 0;
	pairs++;
}

static void *churn(void *unused)
{
	struct counted counted = {0};

	while (!stop) {
		counted.registered = true;
		for (int i = 0; i < 2; i++) {
			faults +=
				stint_fork_register(&counted, count_before, count_parent, NULL) < 0;
			sleep_ns(20000);
		}
		faults += stint_fork_unregister(&counted) < 0;
		counted.registered = false;
		faults += counted.open != 0;
	}
	return unused;
}

static bool can_register(const void *object)
{
	return stint_fork_register((void *)object, NULL, NULL, NULL) == 0 && can_unregister(object);
}

static void *fork_often(void *unused)
{
	for (int i = 0; i < rounds(200) || !pairs; i++)
		faults += !fork_and_wait(can_register, &a);
	return unused;
}

TEST(hooks_stay_paired_while_threads_fork_and_register_at_once)
{
	pthread_t threads[5];

	for (int i = 0; i < 5; i++)
		assert_int_equal(
			pthread_create(&threads[i], NULL, i < 2 ? fork_often : churn, NULL), 0);
	for (int i = 0; i < 5; i++) {
		stop = i >= 2;
		assert_int_equal(pthread_join(threads[i], NULL), 0);
	}
	assert_int_equal(faults, 0);
}

/*
 * The forking thread holds the runtime's lock, which its hooks release and retake. Meanwhile a
 * second thread takes that lock, and registers an object without giving up the interpreter's own.
 */
static const char python_host[] =
	"import ctypes, faulthandler, os, sys, threading\n"
	"faulthandler.dump_traceback_later(120, exit=True)\n"
	"stint = ctypes.PyDLL(sys.argv[1])\n"
	"Hook = ctypes.CFUNCTYPE(None, ctypes.c_void_p)\n"
	"runtime, done, log = threading.Lock(), threading.Event(), []\n"
	"def work():\n"
	"    with runtime:\n"
	"        other = ctypes.c_void_p(2)\n"
	"        log.append(stint.stint_fork_register(other, None, None, None))\n"
	"        log.append(stint.stint_fork_unregister(other))\n"
	"    done.set()\n"
	"def release(_):\n"
	"    runtime.release()\n"
	"    done.wait()\n"
	"def retake(side):\n"
	"    return Hook(lambda _: log.append(runtime.acquire(False) and side))\n"
	"hooks = Hook(release), retake('parent'), retake('child')\n"
	"assert stint.stint_fork_register(ctypes.c_void_p(1), *hooks) == 0\n"
	"with runtime:\n"
	"    threading.Thread(target=work).start()\n"
	"    pid = os.fork()\n"
	"    if pid:\n"
	"        os.waitpid(pid, 0)\n"
	"    print(log, runtime.locked(), flush=True)\n"
	"assert stint.stint_fork_unregister(ctypes.c_void_p(1)) == 0\n"
	"os._exit(0)\n";

TEST(a_python_runtime_releases_and_retakes_its_lock)
{
	need_program("/usr/bin/python3");
	file_write("host.py", python_host);
	/* A sanitized library needs its runtime to be loaded first. */
	expect_equal(
		shell_ok("LD_PRELOAD=$(ldd $BUILD/lib/libstint.so | awk '/libasan/ {print $3}') "
			 "/usr/bin/python3 host.py $BUILD/lib/libstint.so"),
		"[0, 0, 'child'] True\n[0, 0, 'parent'] True\n");
}

int main(void)
{
	return tests_main();
}
