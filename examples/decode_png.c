/*
 * Decodes a folder of untrusted PNG files into batches of tensors, float[3][SIDE][SIDE].
 *
 *   cc decode_png.c -o decode_png $(pkg-config --cflags --libs stint libpng)
 *   ./decode_png --samples FOLDER   writes ten images, a truncated one and a decompression bomb
 *   ./decode_png FOLDER
 */
#define _POSIX_C_SOURCE 200809L
#include <fcntl.h>
#include <glob.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <stint.h>
#include <stint/pipeline.h>

#define SIDE 224
#define BOMB_SIDE 16384

typedef float tensor[3][SIDE][SIDE];

static void resample(const png_image *image, const png_byte *pixels, tensor *to)
{
	for (size_t y = 0; y < SIDE; y++)
		for (size_t x = 0; x < SIDE; x++) {
			const size_t row = y * image->height / SIDE,
				     column = x * image->width / SIDE;

			for (size_t colour = 0; colour < 3; colour++)
				(*to)[colour][y][x] =
					(float)pixels[(row * image->width + column) * 3 + colour] /
					255;
		}
}

/* Runs in a worker. It believes whatever size the file claims: the box's limits deal with that. */
static int decode(stint_call *call, void *data)
{
	FILE *file = fdopen(dup(stint_call_fd(call)), "rb");
	png_image image = {.version = PNG_IMAGE_VERSION};
	png_byte *pixels = NULL;

	(void)data;
	if (!file)
		return stint_call_fail(call, "it cannot be opened");
	if (png_image_begin_read_from_stdio(&image, file)) {
		image.format = PNG_FORMAT_RGB;
		pixels = calloc((size_t)image.width * image.height, 3);
	}
	if (pixels && png_image_finish_read(&image, NULL, pixels, 0, NULL))
		resample(&image, pixels, stint_call_output(call, sizeof(tensor)));
	else
		stint_call_fail(call, "%s", *image.message ? image.message : "it is too large");
	png_image_free(&image);
	free(pixels);
	return fclose(file);
}

/* An item's id is its place in the list. */
static int next_file(struct stint_input *input, void *data)
{
	const glob_t *files = data;

	if (input->id == files->gl_pathc)
		return 0;
	input->fd = open(files->gl_pathv[input->id], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return 1;
}

static void left_out(uint64_t id, const struct stint_result *result, void *data)
{
	const glob_t *files = data;

	printf("left out %s: %s (%s)\n", files->gl_pathv[id], stint_verdict_name(result->verdict),
	       result->message);
}

static void consume(const struct stint_batch *batch, const glob_t *files)
{
	tensor *tensors = batch->data;

	printf("a batch of %zu\n", batch->count);
	for (size_t i = 0; i < batch->count; i++)
		printf("  %s: red at the centre is %.2f\n", files->gl_pathv[batch->ids[i]],
		       tensors[i][0][SIDE / 2][SIDE / 2]);
}

static int decode_all(glob_t *files)
{
	const struct stint_spec spec = STINT_INIT(stint_spec, .memory_bytes = 128 << 20);
	const struct stint_invoker_options two = STINT_INIT(stint_invoker_options, .workers = 2);
	const struct stint_pipeline_options options =
		STINT_INIT(stint_pipeline_options, .name = "decode", .source = next_file,
			   .left_out = left_out, .data = files, .item_size = sizeof(tensor),
			   .batch_size = 4, .timeout_ns = 10 * STINT_SEC, .keep_going = true);
	struct stint_batch batch = STINT_INIT(stint_batch);
	stint_supervisor *supervisor = NULL;
	stint_invoker *invoker = NULL;
	stint_pipeline *pipeline = NULL;
	int r = stint_open(NULL, &supervisor);

	if (r == 0)
		r = stint_invoker_new_with(supervisor, &spec, &two, &invoker);
	if (r == 0)
		r = stint_pipeline_new(invoker, &options, &pipeline);
	while (r >= 0 && (r = stint_pipeline_next(pipeline, STINT_FOREVER, &batch)) > 0)
		consume(&batch, files);
	if (r < 0)
		fprintf(stderr, "%s\n", stint_last_error());
	stint_pipeline_free(pipeline);
	stint_invoker_free(invoker);
	stint_close(supervisor);
	return r < 0;
}

/* One grey all over, or with a depth of 1, black. libpng ends the program if it cannot write. */
static void write_sample(const char *name, png_uint_32 side, int depth, int grey)
{
	static png_byte row[BOMB_SIDE];
	png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
	png_infop info = png_create_info_struct(png);
	FILE *file = fopen(name, "wbx");

	if (!file) {
		perror(name);
		exit(1);
	}
	memset(row, grey, sizeof row);
	png_init_io(png, file);
	png_set_IHDR(png, info, side, side, depth, PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
		     PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
	png_write_info(png, info);
	for (png_uint_32 y = 0; y < side; y++)
		png_write_row(png, row);
	png_write_end(png, info);
	png_destroy_write_struct(&png, &info);
	fclose(file);
}

static int write_samples(void)
{
	for (int i = 0; i < 10; i++)
		write_sample((char[]){(char)('0' + i), '.', 'p', 'n', 'g', 0}, 300, 8, 25 * i);
	write_sample("2-bomb.png", BOMB_SIDE, 1, 0); /* 32 KiB that become 768 MiB */
	write_sample("5-truncated.png", 300, 8, 1);
	return truncate("5-truncated.png", 200) < 0;
}

int main(int argc, char **argv)
{
	const bool samples = argc == 3 && strcmp(argv[1], "--samples") == 0;
	glob_t files = {0};
	int status;

	stint_register("decode", decode, NULL, NULL);
	stint_worker_main(argc, argv); /* returns at once unless this process is a worker */

	if (argc != 2 && !samples) {
		fprintf(stderr, "usage: %s [--samples] FOLDER\n", argv[0]);
		return 2;
	}
	if (samples)
		mkdir(argv[2], 0777);
	if (chdir(argv[argc - 1]) < 0) {
		perror(argv[argc - 1]);
		return 1;
	}
	if (samples)
		return write_samples();
	glob("*.[Pp][Nn][Gg]", 0, NULL, &files);
	status = decode_all(&files);
	globfree(&files);
	return status;
}
