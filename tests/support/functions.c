/* The functions that the tests' workers offer. */
#include "functions.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "model/calls.h"

#define FUNCTION(name)                                                                             \
	static int name(stint_call *call __attribute__((unused)),                                  \
			void *data __attribute__((unused)))

static int64_t argument(const stint_call *call)
{
	size_t size;
	const int64_t *input = stint_call_input(call, &size);

	return size >= sizeof *input ? *input : 0;
}

static int give(stint_call *call, int64_t number)
{
	int64_t *output = stint_call_output(call, sizeof number);

	if (output)
		*output = number;
	return 0;
}

FUNCTION(echo)
{
	size_t size;
	const void *input = stint_call_input(call, &size);
	void *output = stint_call_output(call, size);

	if (output)
		memcpy(output, input, size);
	return 0;
}

FUNCTION(size_output)
{
	stint_call_output(call, (size_t)argument(call));
	return 0;
}

FUNCTION(spoil_input)
{
	*(volatile char *)stint_call_input(call, NULL) = 'x';
	return 0;
}

/* How many calls of it this worker has had. */
FUNCTION(count)
{
	static int64_t calls;

	return give(call, ++calls);
}

FUNCTION(spin)
{
	for (uint64_t end = clock_now() + (uint64_t)argument(call); clock_now() < end;)
		;
	return 0;
}

FUNCTION(nap)
{
	sleep_ns(argument(call));
	return give(call, sched_getcpu());
}

/* Its output shows that it has begun. */
FUNCTION(wait_for_ever)
{
	give(call, 1);
	while (pause() < 0)
		;
	return 1;
}

FUNCTION(die)
{
	signal((int)argument(call), SIG_DFL);
	return raise((int)argument(call));
}

FUNCTION(leave)
{
	_exit((int)argument(call));
}

FUNCTION(hog)
{
	for (char *block; (block = mmap(NULL, MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
					0)) != MAP_FAILED;)
		memset(block, 1, MIB);
	return 1;
}

FUNCTION(call_uname)
{
	return uname(&(struct utsname){0});
}

FUNCTION(refuse)
{
	return argument(call) ? (int)argument(call) : stint_call_fail(call, "no %s", "luck");
}

FUNCTION(retire)
{
	stint_call_retire(call);
	stint_call_state_time(call, 1234);
	return give(call, 7);
}

FUNCTION(print)
{
	return printf("line %d\n", (int)argument(call)) < 0;
}

FUNCTION(cpus)
{
	cpu_set_t set;

	sched_getaffinity(0, sizeof set, &set);
	return give(call, CPU_COUNT(&set) == 1 ? sched_getcpu() : -1);
}

FUNCTION(sees)
{
	return give(call, access(stint_call_input(call, NULL), F_OK) == 0);
}

/* The input lies at a fixed distance from the mailbox. */
FUNCTION(scribble)
{
	unsigned char *mailbox = (unsigned char *)stint_call_input(call, NULL) - MAILBOX_INPUT;
	const uint64_t end = clock_now() + 2 * STINT_MSEC;
	unsigned seed = (unsigned)argument(call);
	struct mailbox *fields = (struct mailbox *)mailbox;
	const uint32_t number = fields->asked;
	const bool claims_an_answer = seed % 2;

	do {
		for (size_t i = 0; i < sizeof *fields; i++)
			mailbox[i] = (unsigned char)(rand_r(&seed) % 3 ? 0 : rand_r(&seed));
		if (claims_an_answer)
			fields->answered = number;
		for (int fd = FIRST_WORKER_FD; fd < FIRST_WORKER_FD + WORKER_FDS; fd++)
			if (write(fd, &(uint64_t){1}, sizeof(uint64_t)) > 0)
				fcntl(fd, F_SETFL, rand_r(&seed) & O_NONBLOCK);
	} while (clock_now() < end);
	return 0;
}

FUNCTION(close_all)
{
	return close_range(FIRST_WORKER_FD, ~0U, 0);
}

FUNCTION(wipe)
{
	sleep_ns(argument(call));
	memset((char *)stint_call_input(call, NULL) - MAILBOX_INPUT, 0, sizeof(struct mailbox));
	return 0;
}

FUNCTION(touch)
{
	const size_t size = (size_t)argument(call);
	void *memory =
		mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	return memory == MAP_FAILED || munmap(memory, size) < 0;
}

FUNCTION(flood_and_die)
{
	printf("%*s", (int)argument(call), "");
	fflush(stdout);
	return raise(SIGKILL);
}

/* Claims to have taken no time. */
FUNCTION(lie)
{
	struct mailbox *mailbox =
		(struct mailbox *)((char *)stint_call_input(call, NULL) - MAILBOX_INPUT);

	spin(call, NULL);
	mailbox->answer = (struct answer){.function_ns = 1};
	mailbox->answered = mailbox->asked;
	if (write(FIRST_WORKER_FD + CALL_FD_ANSWERED, &(uint64_t){1}, sizeof(uint64_t)) < 0)
		return 1;
	return wait_for_ever(call, NULL);
}

FUNCTION(is_even)
{
	const int64_t *output = stint_call_result(call, NULL);

	return *output % 2 ? stint_call_fail(call, "%d is odd", (int)*output) : 0;
}

static int64_t setups;

FUNCTION(set_up)
{
	const char *spins = getenv("SET_UP_SPINS");

	setups++;
	for (uint64_t end = clock_now() + strtoull(spins ?: "0", NULL, 10); clock_now() < end;)
		;
	return getenv("SET_UP_FAILS") ? stint_call_fail(call, "no device") : 0;
}

FUNCTION(count_setups)
{
	return give(call, setups);
}

void functions_register(int argc, char **argv)
{
	static const struct {
		const char *name;
		stint_function *function, *init;
	} all[] = {
		{"echo", echo, NULL},
		{"size_output", size_output, NULL},
		{"spoil_input", spoil_input, NULL},
		{"count", count, NULL},
		{"spin", spin, NULL},
		{"nap", nap, NULL},
		{"wait_for_ever", wait_for_ever, NULL},
		{"die", die, NULL},
		{"leave", leave, NULL},
		{"hog", hog, NULL},
		{"call_uname", call_uname, NULL},
		{"fail", refuse, NULL},
		{"retire", retire, NULL},
		{"print", print, NULL},
		{"cpus", cpus, NULL},
		{"sees", sees, NULL},
		{"scribble", scribble, NULL},
		{"lie", lie, NULL},
		{"close_all", close_all, NULL},
		{"wipe", wipe, NULL},
		{"touch", touch, NULL},
		{"flood_and_die", flood_and_die, NULL},
		{"count_setups", count_setups, NULL},
		{"nap_then_count", count, nap},
		{"fail_then_count", count, refuse},
		{"echo_even", echo, NULL},
		{"count_then_nap", count, NULL},
	};

	for (size_t i = 0; i < LENGTH(all); i++)
		stint_register(all[i].name, all[i].function, all[i].init, NULL);
	stint_register_check("echo_even", is_even);
	stint_register_check("count_then_nap", nap);
	stint_register_setup(set_up, NULL);
	stint_worker_main(argc, argv);
}

static void free_invoker(void *invoker)
{
	stint_invoker_free(invoker);
}

stint_invoker *invoker_open(const struct stint_spec *spec,
			    const struct stint_invoker_options *options)
{
	stint_invoker *invoker;

	expect_success(stint_invoker_new_with(supervisor_open(), spec, options, &invoker));
	defer(free_invoker, invoker);
	return invoker;
}

static void release_result(void *result)
{
	stint_result_release(result);
}

struct stint_result *result_new(void)
{
	struct stint_result *result = keep(malloc(sizeof *result));

	*result = (struct stint_result)STINT_INIT(stint_result);
	defer(release_result, result);
	return result;
}

struct stint_result *invoke(stint_invoker *invoker, const char *name, int64_t input,
			    int64_t timeout_ns)
{
	struct stint_result *result = result_new();

	expect_success(
		stint_invoke(invoker, name, &input, sizeof input, (uint64_t)timeout_ns, result));
	return result;
}

void expect_result_at(const char *file, int line, const struct stint_result *result,
		      enum stint_verdict verdict)
{
	if (result->verdict != verdict)
		fail_with("%s:%d: %s (%s) should be %s", file, line,
			  stint_verdict_name(result->verdict), result->message ?: "",
			  stint_verdict_name(verdict));
}

int64_t number_of(const struct stint_result *result)
{
	expect_result(result, STINT_OK);
	assert_int_equal(result->data_size, sizeof(int64_t));
	return *(const int64_t *)result->data;
}
