/* How many items a second reach a consumer, beside Python's multiprocessing.Pool.imap. */
#include <stint/pipeline.h>

#include "series.h"
#include "tenants.h"

#define WORKERS 2
#define BATCH_SIZE 32
#define ROUNDS 3

static stint_invoker *invoker;

struct load {
	const char *name;
	size_t item_size;
	uint64_t ours, theirs; /* items in a round */
	bool copy;
	int chunk_size;
	double ratio; /* 0 for a figure that only informs */
};

/* The same work: a producer fills the item with one byte, and the consumer checks its last. */
static const char python[] =
	"import multiprocessing, sys, time\n"
	"path = sys.argv.pop()\n"
	"workers, size, count, chunk = map(int, sys.argv[1:])\n"
	"def fill(number):\n"
	"    return bytes([number % 256]) * size\n"
	"with multiprocessing.Pool(workers) as pool:\n"
	"    list(pool.imap(fill, range(50)))\n"
	"    start = time.monotonic_ns()\n"
	"    for number, item in enumerate(pool.imap(fill, range(count), chunk)):\n"
	"        assert item[-1] == number % 256\n"
	"    open(path, 'w').write(str(time.monotonic_ns() - start))\n";

static int fill(stint_call *call, void *data)
{
	const uint64_t *order = stint_call_input(call, NULL);

	(void)data;
	memset(stint_call_output(call, order[1]), (unsigned char)order[0], order[1]);
	return 0;
}

__attribute__((constructor)) static void register_fill(void)
{
	stint_register("fill", fill, NULL, NULL);
}

static int next_number(struct stint_input *input, void *data)
{
	static uint64_t order[2];
	const struct load *load = data;

	order[0] = input->id;
	order[1] = load->item_size;
	input->data = order;
	input->data_size = sizeof order;
	return input->id < load->ours;
}

/* Making the ring counts, and starting the workers does not, as for the peer. */
static double time_pipeline(struct load load)
{
	const struct stint_pipeline_options options =
		STINT_INIT(stint_pipeline_options, .name = "fill", .source = next_number,
			   .data = &load, .item_size = load.item_size, .batch_size = BATCH_SIZE,
			   .timeout_ns = STINT_SEC, .copy = load.copy);
	struct stint_batch batch = STINT_INIT(stint_batch);
	const uint64_t start = clock_now();
	stint_pipeline *pipeline = NULL;
	int r = stint_pipeline_new(invoker, &options, &pipeline);
	uint64_t count = 0;

	while (r >= 0 && (r = stint_pipeline_next(pipeline, STINT_FOREVER, &batch)) > 0)
		for (size_t i = 1; i <= batch.count; i++)
			if (((uint8_t *)batch.data)[i * load.item_size - 1] != (uint8_t)count++)
				errx(1, "the pipeline gave a wrong item");
	if (r < 0 || count != load.ours)
		errx(1, "the pipeline: %s", stint_last_error());
	stint_pipeline_free(pipeline);
	return since(start) / (double)count;
}

static double time_imap(const struct load *load)
{
	const char *path = text_of("%s/tenants/imap-%u", scratch_path, geteuid());
	char text[32];
	FILE *file;

	run_or_die(WORDS("/usr/bin/python3", "-c", python, text_of("%d", WORKERS),
			 text_of("%zu", load->item_size), text_of("%ju", (uintmax_t)load->theirs),
			 text_of("%d", load->chunk_size), path));
	file = fopen(path, "re");
	if (!file || !fgets(text, sizeof text, file))
		err(1, "cannot read Python's time");
	fclose(file);
	return strtod(text, NULL) / (double)load->theirs;
}

static void measure(const struct load *load, enum interface via)
{
	struct samples ours = {.burst = load->ours}, theirs = {.burst = load->theirs};

	for (int i = 0; i < ROUNDS; i++) {
		samples_add(&ours, time_pipeline(*load));
		samples_add(&theirs, time_imap(load));
	}
	table_add((struct row){text_of("an item of %s", load->name), via, figure_of(&ours),
			       load->chunk_size > 1 ? text_of("Pool.imap by %d", load->chunk_size)
						    : "Pool.imap",
			       figure_of(&theirs), .target.faster = load->ratio});
}

static const struct load loads[] = {
	{"4 KiB", 4 * KIB, 200000, 5000, false, 1, 10},
	{"600 KiB", 600 * KIB, 5000, 300, false, 1, 3},
	{"4 KiB, copied", 4 * KIB, 200000, 5000, true, 1, 0},
	{"600 KiB, copied", 600 * KIB, 5000, 300, true, 1, 0},
	{"4 KiB", 4 * KIB, 200000, 30000, false, BATCH_SIZE, 0},
};

static double time_items(uint64_t count)
{
	return time_pipeline((struct load){.item_size = 4 * KIB, .ours = count}) * (double)count;
}

static double time_item_of(uint64_t size)
{
	return time_pipeline((struct load){.item_size = size, .ours = (uint64_t)4 * BATCH_SIZE});
}

static stint_supervisor *start_workers(void)
{
	const struct stint_invoker_options options =
		STINT_INIT(stint_invoker_options, .workers = WORKERS);
	stint_supervisor *supervisor = supervisor_open(NULL);

	must(stint_invoker_new_with(supervisor, NULL, &options, &invoker));
	return supervisor;
}

static void stop_workers(stint_supervisor *supervisor)
{
	stint_invoker_free(invoker);
	stint_close(supervisor);
}

static void measure_as_tenant(void)
{
	stint_supervisor *supervisor = start_workers();

	measure(&loads[0], STINTD);
	measure(&loads[1], STINTD);
	stop_workers(supervisor);
}

SECTION(pipeline)
{
	stint_supervisor *supervisor = start_workers();

	for (size_t i = 0; i < LENGTH(loads); i++)
		measure(&loads[i], C_API);
	series_measure((struct series){"a pipeline", "items", .via = C_API},
		       (uint64_t[]){1, 100000, 1000000}, time_items, NULL);
	series_measure((struct series){"an item of the first 128", .via = C_API},
		       (uint64_t[]){1, 600 * KIB, 6000 * KIB}, time_item_of, NULL);
	stop_workers(supervisor);
	as_tenant("", measure_as_tenant);
}
