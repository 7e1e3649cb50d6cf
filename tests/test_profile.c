/* --profile, on programs whose stacks are known. */
#include "support/recording.h"
#include "support/support.h"

#include <elf.h>
#include <fnmatch.h>
#include <sys/mman.h>

#define PROFILE "--profile out.folded "

/* Of the stacks that match a shell pattern. */
static int64_t samples_in(const char *pattern)
{
	char *rest = keep(strdup(file_text("out.folded")));
	int64_t sum = 0;

	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		char *space = strrchr(line, ' '), *end;

		if (*line == '#')
			continue;
		assert_non_null(space);
		*space = '\0';
		const int64_t count = strtoll(space + 1, &end, 10);

		expect_true(count > 0 && !*end);
		sum += fnmatch(pattern, line, FNM_NOESCAPE) == 0 ? count : 0;
	}
	return sum;
}

static int64_t percent_in(const char *pattern, const char *whole)
{
	expect_at_least(samples_in(whole), 10);
	return 100 * samples_in(pattern) / samples_in(whole);
}

static void need_unwinding(void)
{
	skip_unless(streq(shell_ok("uname -m"), "x86_64\n"), "needs x86-64");
}

/* Makes ./copy from the payload, and gives its bytes to change. */
static char *copy_payload(size_t *ret_size)
{
	shell_ok("cp $PAYLOAD copy");
	*ret_size = file_size("copy");
	AUTO_CLOSE int fd = open("copy", O_RDWR | O_CLOEXEC);
	char *bytes = mmap(NULL, *ret_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	assert_true(bytes != MAP_FAILED);
	return bytes;
}

static void copy_with_symbol(const char *symbol)
{
	size_t size;
	char *bytes = copy_payload(&size), *at;

	while ((at = memmem(bytes, size, "placeholder_", strlen("placeholder_")))) {
		expect_between(strlen(symbol), 1, strlen(at));
		memcpy(at, symbol, strlen(symbol) + 1);
	}
	munmap(bytes, size);
}

static const char *const thirds[] = {"seventy", "twenty", "ten"};

/* In tenths of a point, from perf's shares and from the truth, in one and the same run. */
static int64_t distance_from_perf(void)
{
	static const int64_t truth[] = {700, 200, 100};
	int64_t ours[3], theirs[3], our_sum = 0, their_sum = 0, distance = 0;

	shell_ok("perf record -q -N -B --no-bpf-event -e cpu-clock:u -F 1499 -o perf.data "
		 "$STINT run --no-sandbox " PROFILE "$PAYLOAD split 1000");
	const char *counts = shell_ok("perf script -i perf.data -F ip,sym --comms payload | "
				      "awk '{n[$2]++} END {for (s in n) print s, n[s]}'");

	for (int i = 0; i < 3; i++) {
		our_sum += ours[i] = samples_in(format("*;%s", thirds[i]));
		their_sum += theirs[i] = keyed_number(counts, thirds[i]);
	}
	expect_at_least(MIN(our_sum, their_sum), 300);
	for (int i = 0; i < 3; i++) {
		const int64_t share = 1000 * ours[i] / our_sum;

		print_message("%s: %.1f%%, and by perf %.1f%%\n", thirds[i], (double)share / 10,
			      100 * (double)theirs[i] / (double)their_sum);
		distance = MAX(distance, llabs(share - 1000 * theirs[i] / their_sum));
		distance = MAX(distance, llabs(share - truth[i]));
	}
	return distance;
}

TEST(a_known_split_agrees_with_perf_within_three_points)
{
	int64_t distance = INT64_MAX;

	need_bpf();
	skip_unless(shell("perf record -q -N -B --no-bpf-event -e cpu-clock -o perf.data true")
				    ->status == 0,
		    "needs perf");
	/* On a busy CPU, samples fall at random, and miss by this much one time in ten. */
	for (int attempt = 0; attempt < 5 && distance > 30; attempt++)
		distance = distance_from_perf();
	expect_between(distance, 0, 30);
}

TEST(samples_stand_for_the_cpu_time_of_the_box_alone)
{
	need_bpf();
	struct run *rival = rival_start();
	struct run *run = box(PROFILE "--cpuset %d $PAYLOAD split 300", last_cpu());

	terminate(rival);
	assert_int_equal(samples_in("payload*"), number(run, "recording.samples"));
	assert_int_equal(samples_in("*"), number(run, "recording.samples"));
	assert_int_equal(number(run, "recording.lost_samples"), 0);
	expect_between(samples_in("*"), 150, 2 * number(run, "cpu_ns") / MS(1));
	expect_at_least(percent_in("payload;*command_split;seventy*", "*;seventy*"), 95);
}

TEST(short_lived_processes_have_their_symbols)
{
	need_bpf();
	box_ok(PROFILE
	       "--ro $PAYLOAD sh -c \"for i in \\$(seq 40); do $PAYLOAD spin_in_cpp 3; done\"");
	expect_at_least(samples_in("payload;*;shapes::Circle<double>::area"), 50);
	expect_between(samples_in("*unknown*"), 0, 2);
}

TEST(a_fork_has_the_symbols_of_its_parent)
{
	need_bpf();
	box_ok(PROFILE "$PAYLOAD burn 3 2 30");
	expect_at_least(samples_in("*"), 100);
	expect_at_least(samples_in("*;burn*"), 20);
	expect_between(samples_in("*unknown*"), 0, 2);
}

/* That directory is an overlay, for which kernels differ in what they call the file. */
TEST(a_library_in_the_working_directory_has_its_symbols)
{
	need_bpf();
	shell_ok("cp $(ldd $PAYLOAD | grep -o '/[^ ]*/libc.so.6') .");
	box_ok(PROFILE "-e LD_LIBRARY_PATH=. $PAYLOAD rally %d", rounds(20000));
	expect_at_least(samples_in("*;*write;[[]kernel]") + samples_in("*;*read;[[]kernel]"), 5);
}

TEST(a_library_has_its_symbols_in_a_chroot)
{
	need_bpf();
	shell_ok("mkdir own root; cp $(ldd $PAYLOAD | grep -o '/[^ ]*/libc.so.6') own; "
		 "chmod -R a+rX own");
	file_write("script",
		   format("mount --rbind / root\n"
			  "chroot root $STINT run --profile $PWD/out.folded "
			  "-e LD_LIBRARY_PATH=/own --ro $PWD/own:/own $PAYLOAD rally %d\n",
			  rounds(20000)));
	shell_ok("unshare -m sh -e script");
	expect_at_least(samples_in("*;*write;[[]kernel]") + samples_in("*;*read;[[]kernel]"), 5);
}

TEST(a_killed_run_has_its_profile)
{
	need_bpf();
	struct run *run = box("--profile out.svg -c 200ms $PAYLOAD split 100000");

	expect_verdict(run, "cpu-time", 124);
	expect_contains(picture_texts("out.svg"), "\nseventy (");
	expect_contains(file_text("out.svg"), "until killed: CPU time limit");
}

TEST(a_program_that_is_compiled_and_deleted_in_the_box_has_its_symbols)
{
	need_bpf();
	need_program("/usr/bin/gcc");
	skip_unless(slow_ms(1) < MS(10), "needs a fast machine");
	file_write("a.c",
		   "#include <time.h>\n"
		   "void NAME(void) { while (clock() < 60000) for (int i = 0; i < 99999; i++); }\n"
		   "int main(void) { NAME(); }\n");
	box_ok(PROFILE
	       "sh -c 'for name in first second; do gcc -DNAME=$name -o /tmp/a a.c; /tmp/a; "
	       "rm /tmp/a; done'");
	expect_at_least(samples_in("a;main;first"), 20);
	expect_at_least(samples_in("a;main;second"), 20);
}

TEST(a_program_that_is_overwritten_keeps_its_own_symbols)
{
	need_bpf();
	copy_with_symbol("earlier");
	box_ok(PROFILE
	       "--ro $PAYLOAD sh -c \"cat copy >/tmp/a; chmod +x /tmp/a; /tmp/a spin_as one 80; "
	       "cat $PAYLOAD >/tmp/a; /tmp/a spin_as two 80; : >/tmp/a\"");
	expect_at_least(percent_in("one;*;earlier*", "one;*"), 80);
	expect_at_least(percent_in("two;*;placeholder*", "two;*"), 80);
}

TEST(an_older_file_that_is_overwritten_gives_no_wrong_names)
{
	need_bpf();
	copy_with_symbol("later");
	shell_ok("cp $PAYLOAD old; sleep 0.02");
	struct run *run = box(PROFILE "--no-sandbox sh -c './old spin_as one 100; cat copy >old'");

	expect_at_least(samples_in("one;[[]old]*"), 30);
	assert_int_equal(samples_in("*later*"), 0);
	expect_contains(string(run, "recording.note"), "old, which was changed during the run");
}

TEST(a_program_that_is_deleted_before_it_starts_has_its_symbols)
{
	need_bpf();
	box_ok(PROFILE "--ro $PAYLOAD sh -c \"cp $PAYLOAD /tmp/a; exec 3</tmp/a; rm /tmp/a; "
		       "mkfifo '/tmp/a (deleted)'; /proc/self/fd/3 spin_as gone 150\"");
	expect_at_least(percent_in("gone;*;placeholder*", "gone;*"), 80);
}

TEST(a_file_that_the_program_may_not_read_is_not_read)
{
	need_bpf();
	shell_ok("mkdir bin; cp $PAYLOAD bin/secret; chmod 111 bin/secret");
	box_ok(PROFILE "sh -c 'bin/secret spin_as hidden 50'");
	expect_at_least(samples_in("hidden;*"), 10);
	assert_int_equal(samples_in("*placeholder*"), 0);
}

TEST(a_frameless_leaf_keeps_its_caller)
{
	need_bpf();
	need_unwinding();
	box_ok(PROFILE "$PAYLOAD spin_deep 3 100");
	expect_at_least(
		percent_in("payload;*command_spin_deep;descend;descend;descend;frameless_leaf*",
			   "*;frameless_leaf*"),
		100);
}

TEST(a_stack_that_is_too_deep_keeps_its_top)
{
	need_bpf();
	box_ok(PROFILE "$PAYLOAD spin_deep 500 100");
	expect_at_least(percent_in("payload;[[]missing frames];descend;*;frameless_leaf*",
				   "*;frameless_leaf*"),
			100);
}

TEST(a_build_without_frame_pointers_has_its_leaves_and_is_told_why)
{
	need_bpf();
	need_unwinding();
	struct run *run = box(PROFILE "$PAYLOAD spin_without_frame_pointer 100");

	expect_at_least(
		percent_in("payload;[[]missing frames];without_pointer*", "*;without_pointer*"),
		100);
	expect_contains(run->err, "in payload, which was built without -fno-omit-frame-pointer");
	box_ok("--profile out.svg $PAYLOAD spin_without_frame_pointer 100");
	expect_contains(picture_texts("out.svg"), "stacks are short for lack of frame pointers");
}

TEST(names_stay_text)
{
	const char *command = "./copy spin_as \"$(printf '#;\\033<\\377\\n&')\" 80";

	need_bpf();
	copy_with_symbol("</title><script>alert(1)</script>;x 99\n\xef\xbf\xbf]]>\"");
	box_ok(PROFILE "%s", command);
	expect_at_least(
		samples_in("_:\\x1b<\\xff\\x0a&;*;</title><script>alert(1)</script>:x 99\\x0a*"),
		20);
	box_ok("--profile out.svg %s", command);
	const char *texts = picture_texts("out.svg");

	expect_contains(texts,
			"\n</title><script>alert(1)</script>;x 99\\x0a\\xef\\xbf\\xbf]]>\" (");
	expect_contains(texts, "\n#;\\x1b<\\xff\\x0a& (");
}

TEST(a_name_of_more_than_1024_bytes_is_demangled)
{
	char parameters[1050] = "";

	need_bpf();
	memset(parameters, 'i', sizeof parameters - 1);
	copy_with_symbol(format("_ZN6shapes4drawE%s", parameters));
	box_ok(PROFILE "./copy spin_as long 80");
	expect_at_least(samples_in("long;*;shapes::draw"), 20);
}

TEST(a_name_that_demangles_without_end_is_cut)
{
	const char *symbol = "_Z1fI1AIiiE";

	need_bpf();
	/* Each argument is twice as long as the one before. */
	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
		symbol = format("%sS0_IS%c_S%c_E", symbol, *digit, *digit);
	copy_with_symbol(format("%sEvv", symbol));
	box_ok(PROFILE "./copy spin_as bomb 80");
	expect_at_least(samples_in("bomb;*;f<A<int, int>, A<A<int, int>, *..."), 20);
}

TEST(a_malformed_file_costs_only_its_symbols)
{
	size_t size;

	need_bpf();
	char *bytes = copy_payload(&size);
	const Elf64_Ehdr *header = (Elf64_Ehdr *)bytes;

	memset(bytes + header->e_shoff, 0x7f, header->e_shnum * sizeof(Elf64_Shdr));
	munmap(bytes, size);
	shell_ok("mv copy \"$(printf 'bad\\033[2J')\"");
	struct run *run =
		box(PROFILE "--ro $PAYLOAD sh -c \"./bad* spin_as bad 80; $PAYLOAD split 80\"");

	expect_verdict(run, "ok", 0);
	expect_at_least(samples_in("bad;*[[]bad\\x1b[[]2J]"), 20);
	expect_at_least(samples_in("payload;*;seventy"), 15);
	expect_contains(run->err, "samples have no symbol");
	expect_lacks(run->err, "\033");
}

TEST(a_run_with_no_samples_replaces_the_old_file)
{
	need_bpf();
	shell_ok("seq 100000 >out.svg");
	box_ok("--profile out.svg true");
	expect_contains(picture_texts("out.svg"), "samples at 997 Hz");
}

int main(void)
{
	return tests_main();
}
