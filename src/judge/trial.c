#include "judge/trial.h"

#include <sys/mman.h>

#include "base/error.h"
#include "base/io.h"
#include "base/path.h"
#include "base/sealed.h"
#include "base/strv.h"
#include "judge/tokens.h"
#include "model/report.h"
#include "sandbox/scratch.h"

#define CHECKER_TIME (60 * STINT_SEC)
/* Beyond the program's own wall limit. */
#define INTERACTOR_EXTRA_TIME (5 * STINT_SEC)
#define PIPED_ANSWER_MAX GIB

static int empty_file(void)
{
	int file = memfd_create("paper", MFD_CLOEXEC);

	return file < 0 ? error_errno("cannot make a file in memory") : file;
}

int answer_divert(int *answer, int *ret_source)
{
	struct stat status;

	if (*answer < 0 || fstat(*answer, &status) < 0 || S_ISREG(status.st_mode))
		return 0;
	*ret_source = fd_take(answer);
	*answer = empty_file();
	return *answer < 0 ? *answer : 1;
}

int answer_store_more(int source, int answer)
{
	char chunk[16 * KIB];
	const ssize_t got = read(source, chunk, sizeof chunk);

	if (got < 0)
		return errno == EINTR || errno == EAGAIN ? 1 : error_errno("cannot read");
	if (lseek(answer, 0, SEEK_CUR) + got > (off_t)PIPED_ANSWER_MAX)
		return error_set(EINVAL, "larger than the limit of %zu bytes",
				 (size_t)PIPED_ANSWER_MAX);
	return io_write_all(answer, chunk, (size_t)got) ?: got > 0;
}

/* A file that has no name cannot show in the box. */
static bool add_secret(struct trial *trial, int file, const struct stat *status)
{
	char real[PATH_MAX];

	return status->st_nlink == 0 ||
	       (realpath(path_of_fd(file).text, real) && strv_append(&trial->secrets, real) >= 0);
}

/* The kernel's own files have no size, and may change with each reading. */
static int freeze_unsized(int file, const struct stat *status, const char *name)
{
	AUTO_CLOSE int copy = -1;

	if (!S_ISREG(status->st_mode) || status->st_size > 0)
		return 0;
	copy = sealed_copy(file, 0, name);
	if (copy >= 0 && dup3(copy, file, O_CLOEXEC) < 0)
		return error_errno("cannot keep %s", name);
	return MIN(copy, 0);
}

static int open_answer(struct trial *trial, struct request *program)
{
	const struct stint_spec *spec = &program->spec;
	int *answer = &trial->papers[PAPER_ANSWER];
	struct stat status;

	*answer = fd_take(&program->answer);
	if (fstat(*answer, &status) < 0)
		return error_errno("%s", spec->expect);
	if (!add_secret(trial, *answer, &status))
		return error_errno("cannot hide %s", spec->expect);
	if (freeze_unsized(*answer, &status, "the answer") < 0 ||
	    (!spec->checker && !spec->interactor && tokens_check_answer(*answer) < 0))
		return error_wrap(-EINVAL, "%s", spec->expect);
	return 0;
}

static int open_input(struct trial *trial, const struct request *program)
{
	const int input = program->streams[STDIN_FILENO];
	struct stat status;
	int r;

	if (fstat(input, &status) < 0)
		return error_errno("cannot examine stdin");
	if (S_ISCHR(status.st_mode))
		return 0;
	if (!S_ISREG(status.st_mode))
		return error_set(
			EINVAL,
			"a checker or an interactor needs the input as a file, and stdin is "
			"a pipe: add --stdin FILE, or --stdin /dev/null");
	/* An interactor's input is what the program has to find out. */
	if (program->spec.interactor && !add_secret(trial, input, &status))
		return error_errno("cannot hide the input");
	r = freeze_unsized(input, &status, "stdin");
	if (r < 0)
		return r;
	trial->papers[PAPER_INPUT] = fcntl(input, F_DUPFD_CLOEXEC, 0);
	return trial->papers[PAPER_INPUT] < 0 ? error_errno("cannot keep stdin") : 0;
}

static int check_not_an_output(const struct request *program, const char *secret)
{
	struct stat status, stream;

	for (int i = STDOUT_FILENO; i < STREAMS; i++)
		if (stat(secret, &status) == 0 && fstat(program->streams[i], &stream) == 0 &&
		    io_same_file(&status, &stream))
			return error_set(
				EINVAL,
				"%s is needed for judging, and is also where the output goes",
				secret);
	return 0;
}

static int converse(struct request *request, const int ends[2])
{
	request->conversing = true;
	for (int i = STDIN_FILENO; i <= STDOUT_FILENO; i++)
		if (dup3(ends[i], request->streams[i], O_CLOEXEC) < 0)
			return error_errno("cannot join the program and its interactor");
	return 0;
}

static int make_pipe(int reader[2], int writer[2])
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno("cannot make a pipe");
	reader[STDIN_FILENO] = ends[0];
	writer[STDOUT_FILENO] = ends[1];
	return 0;
}

int trial_open(struct trial *trial, struct request *program)
{
	const struct stint_spec *spec = &program->spec;
	int r;

	if (!spec->expect && !spec->checker && !spec->interactor)
		return 0;
	if (spec->expect && (r = open_answer(trial, program)) < 0)
		return error_wrap(r, "--expect");
	if (((spec->checker || spec->interactor) && (r = open_input(trial, program)) < 0) ||
	    (r = judge_parse(&trial->checker, spec->checker, program, &trial->secrets)) < 0 ||
	    (r = judge_parse(&trial->interactor, spec->interactor, program, &trial->secrets)) < 0)
		return r;
	for (int i = 0; i < PAPERS; i++)
		if (trial->papers[i] < 0 && (r = trial->papers[i] = empty_file()) < 0)
			return r;
	FOR_EACH_STRING (secret, trial->secrets)
		if ((r = check_not_an_output(program, *secret)) < 0)
			return r;
	program->secrets = strv_const(trial->secrets);
	if (!spec->interactor) {
		program->capture = &trial->papers[PAPER_OUTPUT];
		return 0;
	}
	if ((r = make_pipe(trial->program_ends, trial->interactor_ends)) < 0 ||
	    (r = make_pipe(trial->interactor_ends, trial->program_ends)) < 0)
		return r;
	return converse(program, trial->program_ends);
}

int trial_request_judges(struct trial *trial, const struct request *program,
			 const struct view *view)
{
	const uint64_t time_ns = spec_wall_limit(&program->spec);
	int r = trial->checker.words
			? judge_request(&trial->checker, program, view, CHECKER_TIME, trial->papers)
			: 0;

	if (r < 0 || !trial->interactor.words)
		return r;
	r = judge_request(&trial->interactor, program, view,
			  time_ns ? time_ns + INTERACTOR_EXTRA_TIME : 0, trial->papers);
	return r < 0 ? r : converse(trial->interactor.request, trial->interactor_ends);
}

void trial_hang_up(int ends[2])
{
	fd_close(&ends[STDIN_FILENO]);
	fd_close(&ends[STDOUT_FILENO]);
}

void trial_close(struct trial *trial)
{
	trial_hang_up(trial->program_ends);
	trial_hang_up(trial->interactor_ends);
	for (int i = 0; i < PAPERS; i++)
		fd_close(&trial->papers[i]);
	strv_free(&trial->secrets);
	judge_free(&trial->checker);
	judge_free(&trial->interactor);
}

int trial_take_output(struct trial *trial, int scratch)
{
	struct stat status;
	AUTO_CLOSE int file = scratch_open_file(scratch, scratch_papers[PAPER_OUTPUT], &status);

	return file < 0 ? file : io_copy(file, trial->papers[PAPER_OUTPUT], status.st_size);
}

void trial_compare(const struct trial *trial, struct stint_report *report)
{
	AUTO_BUFFER struct buffer difference = {0};
	int r = tokens_compare(trial->papers[PAPER_OUTPUT], trial->papers[PAPER_ANSWER],
			       &difference);

	if (r < 0)
		report_decide(report, STINT_ERROR, STATUS_ERROR, "%s", error_message());
	else if (r == 0)
		report_decide(report, STINT_WRONG, STATUS_WRONG, "%s",
			      (const char *)difference.data);
}
