#include "cli/batch/shard.h"

#include "base/error.h"
#include "cli/batch/minheap.h"

#define SHARDS_MAX 1000000
#define PLACEHOLDER "{shard}"
/* Slurm's own limit on an array's index is lower. */
#define DIGITS_MAX 9

/* The number that reaches up to that character, or -1. */
static int64_t number_before(const char *text, char end)
{
	const size_t digits = strspn(text, "0123456789");

	return digits > 0 && digits <= DIGITS_MAX && text[digits] == end ? strtol(text, NULL, 10)
									 : -1;
}

static int64_t variable(const char *name)
{
	return number_before(getenv(name) ?: "", '\0');
}

static int settle(int64_t number, int64_t count, struct shard *ret)
{
	if (count < 1 || count > SHARDS_MAX)
		return error_set(ERANGE, "there can be from 1 to %d shards", SHARDS_MAX);
	if (number < 1 || number > count)
		return error_set(ERANGE, "shards count from 1/%d to %d/%d", (int)count, (int)count,
				 (int)count);
	*ret = (struct shard){(uint32_t)number, (uint32_t)count};
	return 0;
}

static int place_in_array(struct shard *ret)
{
	const int64_t id = variable("SLURM_ARRAY_TASK_ID"),
		      count = variable("SLURM_ARRAY_TASK_COUNT");
	const int64_t least = MAX(variable("SLURM_ARRAY_TASK_MIN"), 0);
	const int64_t span = MAX(variable("SLURM_ARRAY_TASK_MAX") - least, count - 1);
	/* Slurm's own variable for it is 1 for any list, such as 3,5. */
	const int64_t step = count > 1 ? MAX(span / (count - 1), 1) : 1;

	if (id < 0)
		return settle(1, 1, ret);
	if (step * (count - 1) != span || (id - least) % step != 0)
		return error_set(EINVAL, "the array's indices are not evenly spaced. "
					 "Use --shard $SLURM_ARRAY_TASK_ID/N");
	return settle((id - least) / step + 1, count, ret);
}

/* A batch script is told that it is task 0 of the job's many, but no other task runs it. */
static int place_in_step(struct shard *ret)
{
	const int64_t rank = variable("SLURM_PROCID"), in_step = variable("SLURM_STEP_NUM_TASKS");

	if (rank < 0 || (in_step < 0 && streq(getenv("ENVIRONMENT") ?: "", "BATCH")))
		return settle(1, 1, ret);
	return settle(rank + 1, in_step < 0 ? variable("SLURM_NTASKS") : in_step, ret);
}

static int ask_slurm(struct shard *ret)
{
	struct shard array, step;
	int r;

	if (variable("SLURM_PROCID") < 0 && variable("SLURM_ARRAY_TASK_ID") < 0)
		return error_set(EINVAL, "neither SLURM_PROCID nor SLURM_ARRAY_TASK_ID is set. "
					 "Start it with srun or sbatch, or use --shard I/N");
	if ((r = place_in_array(&array)) < 0 || (r = place_in_step(&step)) < 0)
		return r;
	return settle((int64_t)(array.number - 1) * step.count + step.number,
		      (int64_t)array.count * step.count, ret);
}

static int read_fraction(const char *text, struct shard *ret)
{
	const int64_t number = number_before(text, '/');
	const int64_t count = number < 0 ? -1 : number_before(strchr(text, '/') + 1, '\0');

	return count < 0 ? error_set(EINVAL, "expected I/N, such as 1/4, or slurm")
			 : settle(number, count, ret);
}

int shard_parse(const char *text, struct shard *ret)
{
	int r = text && streq(text, "slurm") ? ask_slurm(ret) : read_fraction(text ?: "1/1", ret);

	return r < 0 ? error_wrap(r, "--shard %.32s", text ?: "") : 0;
}

/* Jobs that are joined by "after" form a family, which goes by its first job. */
static uint32_t family_of(uint32_t *elder, uint32_t index)
{
	while (elder[index] != index) {
		elder[index] = elder[elder[index]];
		index = elder[index];
	}
	return index;
}

static void find_families(const struct joblist *list, uint32_t *elder, uint32_t *sizes)
{
	for (uint32_t i = 0; i < list->count; i++)
		elder[i] = i;
	for (uint32_t i = 0; i < list->count; i++)
		for (const struct edge *edge = list->jobs[i].dependants; edge; edge = edge->next) {
			const uint32_t one = family_of(elder, i);
			const uint32_t other = family_of(elder, edge->dependant);

			elder[MAX(one, other)] = MIN(one, other);
		}
	for (uint32_t i = 0; i < list->count; i++)
		sizes[family_of(elder, i)]++;
}

/* Each family, in the file's order, goes to the shard that has the fewest jobs so far. */
int shard_select(struct shard shard, struct joblist *list)
{
	AUTO_FREE uint32_t *elder = calloc(list->count + 1, sizeof *elder);
	AUTO_FREE uint32_t *sizes = calloc(list->count + 1, sizeof *sizes);
	AUTO_FREE uint64_t *storage = calloc(shard.count, sizeof *storage);
	struct minheap loads = {.items = storage}; /* the count of jobs, above the shard's number */

	if (!elder || !sizes || !storage)
		return error_no_memory();
	find_families(list, elder, sizes);
	for (uint32_t number = 1; number <= shard.count; number++)
		minheap_push(&loads, number);
	for (uint32_t i = 0; i < list->count; i++) {
		if (sizes[i] > 0) {
			const uint64_t lightest = minheap_pop(&loads);

			list->jobs[i].elsewhere = (uint32_t)lightest != shard.number;
			minheap_push(&loads, lightest + ((uint64_t)sizes[i] << 32));
		}
		list->jobs[i].elsewhere = list->jobs[family_of(elder, i)].elsewhere;
	}
	return 0;
}

int shard_expand(struct shard shard, const char *path, char **ret)
{
	AUTO_BUFFER struct buffer text = {0};

	for (const char *at; path && (at = strstr(path, PLACEHOLDER));
	     path = at + strlen(PLACEHOLDER))
		buffer_printf(&text, "%.*s%u", (int)(at - path), path, shard.number);
	if (path)
		buffer_printf(&text, "%s", path);
	if (text.failed)
		return error_no_memory();
	*ret = pointer_take(&text.data);
	return 0;
}
