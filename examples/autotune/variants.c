#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "variants.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define COMPILERS_MAX 16

static const char source[] =
	"typedef __SIZE_TYPE__ size_t;\n"
	"const void *stint_call_input(void *call, size_t *size);\n"
	"void *stint_call_output(void *call, size_t size);\n"
	"#define TILES(x) for (int x##0 = 0; x##0 < N; x##0 += TILE)\n"
	"#define WITHIN(x) for (int x = x##0; x < (x##0 + TILE < N ? x##0 + TILE : N); x++)\n"
	"#define NEST(loop, x, y, z) loop(x) loop(y) loop(z)\n"
	"#define LOOPS(loop, order) NEST(loop, order)\n"
	"static void kernel(const float *restrict a, const float *restrict b, float *restrict c)\n"
	"{\n"
	"	__builtin_memset(c, 0, sizeof(float[N][N]));\n"
	"	LOOPS(TILES, ORDER) LOOPS(WITHIN, ORDER)\n"
	"		c[i * N + j] += a[i * N + k] * b[k * N + j];\n"
	"	FAULT;\n"
	"}\n"
	"int multiply(void *call, void *data)\n"
	"{\n"
	"	const float *factors = stint_call_input(call, 0);\n"
	"	kernel(factors, factors + N * N, stint_call_output(call, sizeof(float[N][N])));\n"
	"	return 0;\n"
	"}\n";

/* The source is $1, and the rest are options. The object leaves the box on its stdout. */
static const char script[] =
	"printf %s \"$1\" >/tmp/variant.c && shift && cd /tmp && "
	"cc -O3 -march=native -shared -fPIC -nostartfiles \"$@\" variant.c -o variant.so && "
	"cat variant.so";

struct variant {
	const char *name; /* NULL: made from the order and the tile */
	const char *order;
	int tile;
	const char *fault;
};

/* The one that hangs comes early, when no good time is known yet. */
static struct variant variant_at(int index)
{
	static const char *const orders[] = {"ijk", "jik", "jki", "kji", "kij", "ikj"};
	static const struct variant faulty[] = {
		{"hangs", "ikj", 64, "for (volatile int stuck = 1; stuck;)"},
		{"crashes", "ikj", 64, "*(volatile float *)0 = 0"},
		{"wrong", "ikj", 64, "c[N * N - 1] += 1"},
	};
	const int sound = index == 0 ? 0 : index - 3;

	if (index >= 1 && index <= 3)
		return faulty[index - 1];
	return (struct variant){NULL, orders[sound / 9], 2 << sound % 9, ""};
}

struct compilation {
	stint_job *job;
	int object;
};

static bool complain(void)
{
	fprintf(stderr, "autotune: %s\n", stint_last_error());
	return false;
}

static bool start_compiling(stint_supervisor *supervisor, struct problem *problem, int index,
			    struct compilation *compilation)
{
	const struct variant variant = variant_at(index);
	char size[24], tile[24], order[24], fault[80];
	const char *const command[] = {"sh", "-c", script, "sh",  source,
				       size, tile, order,  fault, NULL};
	struct stint_spec spec = STINT_INIT(stint_spec);

	snprintf(size, sizeof size, "-DN=%d", problem->size);
	snprintf(tile, sizeof tile, "-DTILE=%d", variant.tile);
	snprintf(order, sizeof order, "-DORDER=%c,%c,%c", variant.order[0], variant.order[1],
		 variant.order[2]);
	snprintf(fault, sizeof fault, "-DFAULT=%s", variant.fault);
	snprintf(problem->names[index], sizeof *problem->names, variant.name ? "%s" : "%s/%d",
		 variant.name ? variant.name : variant.order, variant.tile);
	problem->candidates[index] =
		(struct stint_candidate)STINT_INIT(stint_candidate, .name = problem->names[index]);
	spec.stdout_fd = compilation->object = memfd_create("variant", MFD_CLOEXEC);
	return stint_start(supervisor, command, &spec, &compilation->job) == 0 || complain();
}

static bool load(stint_invoker *invoker, const char *name, const struct compilation *compilation)
{
	struct stint_report report = STINT_INIT(stint_report);
	bool good = stint_wait(compilation->job, STINT_FOREVER, &report) == 0 || complain();

	if (good && report.verdict != STINT_OK) {
		fprintf(stderr, "autotune: cannot compile %s: %s\n", name, report.message);
		good = false;
	}
	stint_report_release(&report);
	return good && (stint_invoker_load(invoker, name, compilation->object, "multiply") == 0 ||
			complain());
}

static bool compile_all(stint_supervisor *supervisor, stint_invoker *invoker,
			struct problem *problem)
{
	const int cpus = stint_host_schedulable_cpus();
	const int ahead = cpus < 1 ? 1 : cpus < COMPILERS_MAX ? cpus : COMPILERS_MAX;
	struct compilation compilations[VARIANTS] = {{0}};
	bool good = true;
	int started = 0;

	for (int i = 0; good && i < VARIANTS; i++) {
		for (; good && started < VARIANTS && started <= i + ahead; started++)
			good = start_compiling(supervisor, problem, started,
					       &compilations[started]);
		good = good && load(invoker, problem->names[i], &compilations[i]);
	}
	for (int i = 0; i < started; i++) {
		stint_job_free(compilations[i].job);
		close(compilations[i].object);
	}
	return good;
}

/* Small whole numbers, so that every order of adding gives the very same floats. */
static void pose(struct problem *problem)
{
	const size_t n = (size_t)problem->size;
	const float *a = problem->factors, *b = a + n * n;

	for (size_t i = 0; i < 2 * n * n; i++)
		problem->factors[i] = (float)(1 + i * 2654435761U / 8192 % 7);
	for (size_t i = 0; i < n; i++)
		for (size_t k = 0; k < n; k++)
			for (size_t j = 0; j < n; j++)
				problem->expected[i * n + j] += a[i * n + k] * b[k * n + j];
}

bool problem_prepare(stint_supervisor *supervisor, stint_invoker *invoker, int size,
		     struct problem *problem)
{
	const size_t bytes = (size_t)size * (size_t)size * sizeof(float);
	void *factors, *product;

	if (stint_shared_new(invoker, 2 * bytes, false, &factors) < 0 ||
	    stint_shared_new(invoker, bytes, true, &product) < 0)
		return complain();
	*problem = (struct problem){size, bytes, factors, product, .expected = calloc(1, bytes)};
	if (!problem->expected) {
		perror("autotune");
		return false;
	}
	pose(problem);
	return compile_all(supervisor, invoker, problem);
}

void problem_free(struct problem *problem)
{
	free(problem->expected);
}

static bool is_right(size_t candidate, const struct stint_result *result, void *data)
{
	const struct problem *problem = data;

	(void)candidate;
	return result->data_size == problem->matrix_bytes &&
	       memcmp(result->data, problem->expected, result->data_size) == 0;
}

struct stint_tune_options problem_options(struct problem *problem)
{
	return (struct stint_tune_options)STINT_INIT(
		stint_tune_options, .input = problem->factors,
		.input_size = 2 * problem->matrix_bytes, .output = problem->product,
		.output_capacity = problem->matrix_bytes, .check = is_right, .data = problem);
}
