/* stint bench, as it is typed. */
#include "support/support.h"

/* What counts runs must not take one again, and must not be cut off on a slow host. */
#define EXACTLY "--keep-disturbed --cold 60s -r"

static struct run *bench_start(const char *arguments)
{
	return shell_start("exec $STINT bench --export-json results.json %s", arguments);
}

static struct run *bench_finish(struct run *run)
{
	finish(run)->report = json_file("results.json");
	return run;
}

#define bench(...) bench_finish(bench_start(format(__VA_ARGS__)))

static json_t *figure(const struct run *run, size_t index, const char *name)
{
	json_t *value = json_object_get(json_array_get(field(run, "results"), index), name);

	if (!value)
		fail_with("result %zu has no %s", index, name);
	return value;
}

static int64_t nanoseconds(const struct run *run, size_t index, const char *name)
{
	expect_true(json_is_real(figure(run, index, name)));
	return (int64_t)(1e9 * json_real_value(figure(run, index, name)));
}

/* That text of each result, with commas between. */
static const char *column(const struct run *run, const char *name)
{
	const char *all = "";

	for (size_t i = 0; i < json_array_size(field(run, "results")); i++)
		all = format("%s%s%s", all, i ? "," : "", json_string_value(figure(run, i, name)));
	return all;
}

TEST(a_command_that_hangs_is_cut_off_also_when_it_is_first)
{
	struct run *run = bench("--cold 50ms -M 10 'sleep 1000' 'sleep 0.01'");

	expect_status(run, 0);
	expect_equal(column(run, "verdict"), "cut-off,ok");
	expect_between(number(run, "winner"), 1, 1);
	expect_true(json_is_null(figure(run, 0, "median")));
	expect_between(nanoseconds(run, 1, "median"), nanoseconds(run, 1, "median_low"),
		       nanoseconds(run, 1, "median_high"));
	expect_at_least(nanoseconds(run, 1, "median"), MS(5));
	expect_contains(run->out, "cut off at");
	expect_contains(run->out, "'sleep 0.01' is the fastest");
}

TEST(a_cold_first_run_does_not_eliminate_the_winner)
{
	struct run *run = bench(
		"--rw . --keep-disturbed --cold %s -r 5 'sleep %f' 'test -e warm || { : >warm; sleep 1000; }'",
		slow_option(300), (double)slow_ms(100) / 1e9);

	expect_equal(json_string_value(figure(run, 1, "standing")), "first");
}

TEST(each_failure_is_shown_as_what_it_is_and_spoils_no_other)
{
	struct run *run;

	file_write("answer", "42\n");
	run = bench(
		"--no-cutoff --keep-disturbed -r 2 -t %s --expect answer 'exit 3' 'kill -SEGV $$' 'echo 41' 'sleep 1000' 'echo 42'",
		slow_option(500));
	expect_status(run, 1);
	expect_equal(column(run, "verdict"), "exit,signal,wrong,time,ok");
	expect_between(json_array_size(figure(run, 4, "times")), 2, 2);
	expect_contains(run->out, "exited with status 3");
}

TEST(failures_can_be_ignored)
{
	struct run *run = bench("-i " EXACTLY " 2 'exit 3'");

	expect_status(run, 0);
	expect_equal(keep(json_dumps(figure(run, 0, "exit_codes"), 0)), "[3, 3]");
	expect_contains(run->out, "'exit 3': 2 of its runs failed, the last with status 3");
}

TEST(one_run_each_shows_no_clear_winner)
{
	struct run *run = bench("-N -r 1 true true");

	expect_true(is_null(run, "winner"));
	expect_contains(run->out, "no clear winner");
	expect_true(json_is_null(figure(run, 0, "stddev")));
}

TEST(hooks_run_outside_the_box_in_hyperfines_order)
{
	file_write("log", "");
	expect_status(
		bench("--rw log -L x a,b -w 1 " EXACTLY " 2 -s 'printf S{x} | tee -a log >outside' "
		      "-p 'printf p >>log' -C 'printf c >>log' -c 'echo C{x} >>log' 'printf {x} >>log; ! touch inside'"),
		0);
	expect_equal(file_text("log"), "SapacpacpacCa\nSbpbcpbcpbcCb\n");
	expect_equal(file_text("outside"), "Sb");
}

TEST(a_set_up_runs_once_unless_its_command_was_stopped_before_any_had_finished)
{
	expect_status(
		bench("--keep-disturbed -r 1 -L n $(seq -s, 10) -s 'mkdir e{n}' 'test {n} != 1 || sleep 0.3'"),
		0);
	expect_contains(
		bench("-N --keep-disturbed --cold 1ms -r 1 -L n 1000,0 -s 'mkdir d{n}' 'sleep {n}'")
			->out,
		"it ran again because the command had been stopped");
}

TEST(commands_take_turns_and_each_may_have_its_own_hook)
{
	const char *log;

	bench("--rw . " EXACTLY " 4 -p '' -p 'printf P >>log' 'printf a >>log' 'printf b >>log'");
	log = file_text("log");
	expect_between(strlen(log), 12, 12);
	expect_lacks(log, "aaa");
	expect_lacks(log, "Pa");
}

TEST(a_hook_that_fails_costs_only_its_command_and_is_cleaned_up_after)
{
	struct run *run =
		bench("-r 2 -p 'echo no disk >&2; exit 7' -p true -c 'printf c >>log' true true");

	expect_status(run, 1);
	expect_equal(column(run, "verdict"), "error,ok");
	expect_contains(run->out, "--prepare exited with status 7: no disk");
	expect_equal(file_text("log"), "cc");
}

TEST(a_clean_up_that_fails_loses_no_figures_and_no_style_hides_a_failure)
{
	struct run *run = bench("--style none -r 2 -c false true 'exit 3'");

	expect_status(run, 1);
	expect_equal(column(run, "verdict"), "ok,exit");
	expect_equal(run->out, "");
	expect_contains(run->err, "'true': --cleanup exited with status 1");
	expect_contains(run->err, "'exit 3': exited with status 3");
}

TEST(parameters_are_expanded_as_hyperfine_does)
{
	static const char *const cases[][2] = {
		{"-L a 1,2 -L b x,y ': {a}{b}'", ": 1x,: 2x,: 1y,: 2y"},
		{"': {a}' -L a '-O1,x\\,y,{a}' ': b{a}'", ": -O1,: b-O1,: x,y,: bx,y,: {a},: b{a}"},
		{"-P n -1 1 -n 'n={n}' true", "n=-1,n=0,n=1"},
		{"-P n 0.1 0.35 -D 0.1 ': {n}'", ": 0.1,: 0.2,: 0.3"},
		{"-n one true -- ': -L'", "one,: -L"},
	};

	for (size_t i = 0; i < LENGTH(cases); i++)
		expect_equal(column(bench("-w 0 --keep-disturbed -r 1 %s", cases[i][0]), "command"),
			     cases[i][1]);
}

TEST(hyperfines_other_spellings_are_taken)
{
	static const struct {
		const char *arguments, *names;
		int64_t runs;
	} cases[] = {
		{"-r=2 true", "true", 2},
		{"-r +2 -w 00 -n==x true", "=x", 2},
		{"-r1 -NL a b,c 'echo {a}'", "echo b,echo c", 1},
		{"-r1 -iP n +1 2 -D=1 'true {n}'", "true 1,true 2", 1},
		{"-m 0 --budget 1ns true", "true", 1},
		{"-r1 -s= -n '' true -n -L true", ",-L", 1},
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct run *run = bench("-N --keep-disturbed --cold 60s %s", cases[i].arguments);

		expect_equal(column(run, "command"), cases[i].names);
		expect_between((int64_t)json_array_size(figure(run, 0, "times")), cases[i].runs,
			       cases[i].runs);
	}
}

TEST(a_scan_has_no_cut_off)
{
	struct run *run =
		bench("-N --keep-disturbed --cold 1ms -r 1 -P s 0 0.3 -D 0.3 'sleep {s}'");

	expect_equal(column(run, "verdict"), "ok,ok");
	expect_equal(json_string_value(json_object_get(figure(run, 1, "parameters"), "s")), "0.3");
}

TEST(the_shells_start_up_is_subtracted)
{
	struct run *run =
		bench(EXACTLY " 1 -S \"sh -c 'sleep 0.1; exec sh \\\"\\$@\\\"' sh\" true");

	expect_at_least((int64_t)(1e9 * json_real_value(field(run, "shell_startup"))), MS(90));
	expect_between(nanoseconds(run, 0, "median"), 0, slow_ms(80));
}

TEST(the_programs_that_a_line_names_are_visible_and_its_other_files_are_not)
{
	shell_ok(
		"mkdir -p home/bin tools work && printf '#!/bin/sh\\necho $0\\n' >tools/real && chmod +x tools/real && "
		"for copy in home/bin/mine tools/listed tools/secret 'tools/a b'; do cp tools/real \"$copy\"; done && "
		"ln -s real tools/link");
	expect_between(
		strtol(shell_ok(
			       "top=$PWD && cd work && HOME=$top/home PATH=$top/tools:$PATH $STINT bench " EXACTLY
			       " 1 --show-output "
			       "--style none -s 'cp ../tools/real ../tools/built' \"2>&1 listed && X=1 env '../tools/a b' | cat; "
			       "(../tools/link) && $top/tools/built && ~/bin/mine; test ! -e ../tools/secret\" | wc -l"),
		       NULL, 10),
		5, 5);
}

TEST(input_and_output_go_where_they_are_sent)
{
	file_write("in", "one line\n");
	expect_status(bench("-N " EXACTLY " 3 --input in --output out 'grep one'"), 0);
	expect_equal(file_text("out"), "one line\n");
	expect_status(bench("-N " EXACTLY " 1 --output pipe 'test -p /dev/stdout'"), 0);
	expect_status(bench(EXACTLY " 1 'test -c /dev/stdout && ! read line' <in"), 0);
}

TEST(a_box_has_every_cpu_unless_it_is_placed)
{
	const char *line = "$STINT bench --style none --show-output -N " EXACTLY " 1 nproc";

	need_cores(2);
	expect_equal(shell_ok("%s", line), shell_ok("nproc"));
	expect_equal(shell_ok("%s --cores 1", line), "1\n");
}

TEST(disturbed_runs_are_taken_again_and_counted)
{
	struct run *rival, *run;

	need_bpf();
	rival = shell_start("exec taskset -c %d sh -c 'echo ready; while :; do :; done'",
			    last_cpu());
	await_output(rival, "ready");
	run = bench("--cpuset %d -r 3 'i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done'",
		    last_cpu());
	terminate(rival);
	expect_at_least(json_integer_value(figure(run, 0, "retaken")), 1);
	expect_between(json_array_size(figure(run, 0, "times")), 3, 3);
}

TEST(an_interrupt_prints_what_there_is_and_cleans_up)
{
	struct run *run =
		bench_start("--rw . --no-cutoff -c 'printf c >>log' true ': >started; sleep 1000'");

	WAIT_UNTIL(file_exists("started"));
	signal_descendant(run->pid, SIGINT);
	bench_finish(run);
	expect_between(run->signal, SIGINT, SIGINT);
	expect_true(boolean(run, "interrupted"));
	expect_equal(column(run, "verdict"), "ok,untimed");
	expect_contains(run->out, "Interrupted");
	expect_equal(file_text("log"), "cc");
}

TEST(a_signal_ends_a_hook_too)
{
	struct run *run = bench_start("-N -p \"sh -c ': >started; exec sleep 1000'\" true");

	WAIT_UNTIL(file_exists("started"));
	expect_between(terminate(run)->signal, SIGTERM, SIGTERM);
}

TEST(progress_shows_only_on_a_terminal)
{
	const struct terminal terminal = terminal_open();
	char shown[256] = "";

	expect_equal(bench("-N -r 2 true")->err, "");
	shell_ok("TERM=xterm $STINT bench -N -r 2 true 2>%s", terminal.path);
	expect_at_least(read(terminal.master, shown, sizeof shown - 1), 1);
	expect_contains(shown, "] 1/2 ETA");
}

TEST(a_commands_text_stays_text_in_every_export)
{
	struct run *run = bench(
		"-N -r 2 -n \"$(printf '=1+1|`x`<script>\\033[2J\\n\\377\"]')\" true --export-csv t.csv "
		"--export-markdown t.md --export-asciidoc t.adoc --export-orgmode t.org --plot t.svg");

	expect_equal(column(run, "command"), "=1+1|`x`<script>\033[2J\n\xef\xbf\xbd\"]");
	expect_contains(file_text("t.csv"), "\n\"'=1+1|`x`<script>\\x1b[2J\n\\xff\"\"]\",0.");
	expect_lacks(run->out, "\033");
	FOR_EACH_STRING (path, WORDS("t.md", "t.adoc", "t.org", "t.svg")) {
		expect_lacks(file_text(*path), "<script>");
		expect_lacks(file_text(*path), "\033");
	}
	expect_equal(shell_ok("for f in t.md t.org; do tail -1 $f | tr -cd '|'; echo; done"),
		     "|||||||\n|||||||\n");
	shell_ok("/usr/bin/python3 -c 'import xml.dom.minidom as m; m.parse(\"t.svg\")'");
}

TEST(an_export_on_standard_output_is_alone_there)
{
	struct run *run = shell("$STINT bench -N -r 2 -u second --export-markdown - true");

	expect_true(
		after_prefix(run->out, "| Command | Mean [s] | Min [s] | Max [s] | Relative |"));
	expect_contains(run->err, "median");
}

TEST(the_fastest_can_be_traced)
{
	need_bpf();
	expect_status(bench("-N -r 2 --trace trace.json true"), 0);
	expect_contains(file_text("trace.json"), "traceEvents");
}

TEST(bad_input_is_refused_before_anything_runs_or_is_lost)
{
	static const char *const cases[][2] = {
		{"-r 0", "--runs"},
		{"-r 2 -m 1", "contradict"},
		{"-m 5 -M 2", "--min-runs is more than --max-runs"},
		{"-m 256M", "--min-runs"},
		{"-w many", "--warmup"},
		{"-u minute", "microsecond, millisecond or second"},
		{"-P n 5 1", "MIN may not exceed MAX"},
		{"-P n 0.5 2", "add -D"},
		{"-P n 1 x", "\"x\" is not a number"},
		{"-P n 1 2 -D 0", "more than 0"},
		{"-P n 1 999999999999", "limit of 10000"},
		{"-P a 1 200 -P b 1 200", "limit of 10000"},
		{"-L a 1 -L a 2", "given twice"},
		{"-L a", "needs two values"},
		{"-P a 1", "needs three values"},
		{"--parameter-list=a,b true", "needs two values"},
		{"-M 0", "--max-runs"},
		{"-D 2", "needs a scan"},
		{"-n a -n b", "--command-name is given 2 times for 1 command"},
		{"-p true -p true", "--prepare is given 2 times"},
		{"-N 'a | b'", "needs a shell"},
		{"-S no-such-shell", "no-such-shell"},
		{"--export-csv missing/t.csv", "missing/t.csv"},
		{"--export-csv kept.json", "also the file of another option"},
		{"--input kept.json", "also the file of another option"},
		{"--input missing", "missing"},
		{"--input /dev/stdin <table", "can be read only once"},
		{"--stdin pipe", "can be read only once"},
		{"--expect pipe", "can be read only once"},
		{"--warmpu 1", "Did you mean --warmup?"},
	};

	file_write("kept.json", "old");
	shell_ok("mkfifo pipe && : >table");
	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct run *run = shell(
			"$STINT bench --rw . --export-json kept.json 'touch ran' %s", cases[i][0]);

		expect_status(run, 125);
		expect_contains(run->err, cases[i][1]);
	}
	expect_true(!file_exists("ran"));
	expect_equal(file_text("kept.json"), "old");
	expect_contains(shell("$STINT bench")->err, "no command");
}

int main(void)
{
	return tests_main();
}
