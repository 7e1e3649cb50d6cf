/* The options of `stint run`, beside the same work in bubblewrap. */
#include "trials.h"

#define ZEROS "dd if=/dev/zero bs=64K count=$N iflag=count_bytes status=none"
#define FOLDERS "seq $N | xargs mkdir"
#define NUMBERS "seq 1000000000 | head -c $N >input; cp input answer"
#define FILTER                                                                                     \
	"seq -s, -f '{\"names\": [\"flock\"], \"action\": \"SCMP_ACT_ERRNO\", "                    \
	"\"args\": [{\"index\": 0, \"op\": \"SCMP_CMP_EQ\", \"value\": %.0f}]}' $N | "             \
	"sed 's/^/{\"defaultAction\": \"SCMP_ACT_ALLOW\", \"syscalls\": [/; s/$/]}/' >policy.json"

SECTION(options)
{
	static const struct trial trials[] = {
		{"--no-sandbox", ONCE, "stint run --no-sandbox -- true", "timeout",
		 "timeout 10 true"},
		{"--net", ONCE, "stint run --net -- true", "bubblewrap", "$BWRAP --share-net true"},
		{"--root", ONCE, "stint run --root / --chdir /tmp -- true", "bubblewrap",
		 "$BWRAP true"},
		{"--device", ONCE, "stint run --device /dev/full -- true", "bubblewrap",
		 "$BWRAP --dev-bind /dev/full /dev/full true"},
		{"--cores all --smt", ONCE, "stint run --cores all --smt -- true", "bubblewrap",
		 "$BWRAP true"},
		{"--counters", ONCE, "stint run --counters -- true", "bubblewrap", "$BWRAP true"},
		{"--ro", "mounts", AT(1, 20, 200), "stint run $(seq -f \"--ro %.0f\" $N) -- true",
		 "bubblewrap", "$BWRAP $(seq $N | sed \"s,.*,--ro-bind & $PWD/&,\") true", FOLDERS,
		 .limited = true},
		{"--rw", "mounts", AT(1, 20, 200), "stint run $(seq -f \"--rw %.0f\" $N) -- true",
		 "bubblewrap", "$BWRAP $(seq $N | sed \"s,.*,--bind & $PWD/&,\") true", FOLDERS,
		 .limited = true},
		{"--hide", "folders", AT(1, 20, 200),
		 "stint run $(seq -f \"--hide %.0f\" $N) -- true", "bubblewrap",
		 "$BWRAP $(seq -f \"--tmpfs $PWD/%.0f\" $N) true", FOLDERS, .limited = true},
		{"--env", "variables", AT(1, 250, 2500),
		 "stint run $(seq -f '--env V%.0f=x' $N) -- true", "bubblewrap",
		 "$BWRAP $(seq -f '--setenv V%.0f x' $N) true", .limited = true},
		{"a command", "arguments", AT(1, 10000, 100000), "stint run -- true $(seq $N)",
		 "timeout", "timeout 10 true $(seq $N)"},
	};

	trials_run(trials, LENGTH(trials));
	table_skip("--gpu", "the benchmark uses no GPU");
}

SECTION(policies)
{
	static const struct trial trials[] = {
		{"--policy strict", ONCE, "stint run --policy strict -- true", "bubblewrap",
		 "$BWRAP true"},
		{"--policy FILE", "rules", AT(1, 50, 500), "stint run --policy policy.json -- true",
		 .setup = FILTER, .limited = true},
		{"the default policy", "denied calls", AT(1, 10000, 100000),
		 "stint run -- load calls $N", "bubblewrap, no filter", "$BWRAP load calls $N"},
		{"stint policy check", "rules", AT(1, 50, 500), "stint policy check policy.json",
		 .setup = FILTER, .cli_only = true},
		{"stint policy learn", "calls", AT(1, 10000, 100000),
		 "stint policy learn -- dd if=/dev/zero bs=1 count=$(($N / 2))", "strace -c",
		 "strace -fc dd if=/dev/zero bs=1 count=$(($N / 2))", .cli_only = true},
		{"stint policy show", ONCE, "stint policy show", "true", "true", .cli_only = true},
	};

	trials_run(trials, LENGTH(trials));
}

SECTION(programs)
{
	static const struct trial trials[] = {
		{"a program", "threads", AT(1, 1000, 10000),
		 "stint run --pids 16384 -- load threads $N", "bubblewrap",
		 "$BWRAP load threads $N"},
		{"a program", "processes", AT(1, 1000, 10000),
		 "stint run --pids 16384 -- load processes $N", "bubblewrap",
		 "$BWRAP load processes $N"},
		{"-v --report", "threads", AT(1, 1000, 10000),
		 "stint run -v --report report.json --pids 16384 -- load threads $N",
		 .cli_only = true},
		{"memory in use", NULL, AT(MIB, 100 * MIB, 1000 * MIB),
		 "stint run -- dd if=/dev/zero of=/dev/null bs=$N count=1 status=none",
		 "bubblewrap", "$BWRAP dd if=/dev/zero of=/dev/null bs=$N count=1 status=none"},
	};

	trials_run(trials, LENGTH(trials));
}

SECTION(streams)
{
	static const struct trial trials[] = {
		{"--max-output", NULL, AT(0, GIB, 10 * GIB),
		 "stint run --max-output 10G --stdout /dev/null -- " ZEROS, "bubblewrap, cat",
		 "$BWRAP sh -c \"" ZEROS " | cat\""},
		{"--stdout FILE", NULL, AT(0, 100 * MIB, 1000 * MIB),
		 "stint run --stdout output -- " ZEROS, "bubblewrap", "$BWRAP " ZEROS " of=output"},
		{"--stdin FILE", NULL, AT(0, 100 * MIB, 1000 * MIB),
		 "stint run --stdin input -- dd of=/dev/null bs=64K status=none", "bubblewrap",
		 "$BWRAP dd if=input of=/dev/null bs=64K", ZEROS " >input"},
	};

	trials_run(trials, LENGTH(trials));
}

SECTION(grading)
{
	static const struct trial trials[] = {
		{"--workdir", "files", AT(1, 2000, 20000), "stint run --workdir in -- true",
		 "bubblewrap, cp", "$BWRAP cp -r in /dev/shm",
		 "mkdir in; cd in; seq $N | split -l 1 -a 5"},
		{"--workdir --collect", NULL, AT(0, 50 * MIB, 500 * MIB),
		 "stint run --workdir in --collect file -- true", "bubblewrap, cp",
		 "$BWRAP sh -c 'cp -r in /dev/shm && cp /dev/shm/in/file .'",
		 "mkdir in; yes | head -c $N >in/file"},
		{"--collect", "files", AT(1, 20, 200),
		 "stint run --workdir in $(seq -f '--collect %.0f' $N) -- true", "bubblewrap, cp",
		 "$BWRAP sh -c 'cp -r in /dev/shm && cp /dev/shm/in/* .'",
		 "mkdir in; cd in; seq $N | xargs touch", .limited = true},
		{"--expect", NULL, AT(0, 20 * MIB, 200 * MIB),
		 "stint run --stdin input --expect answer -- cat", "bubblewrap, cmp",
		 "$BWRAP sh -c 'cat input | cmp - answer'", NUMBERS},
		{"--checker", NULL, AT(0, 20 * MIB, 200 * MIB),
		 "stint run --stdin input --expect answer --checker 'sh -c \"cmp $1 $2\"' -- cat",
		 "bubblewrap, cmp",
		 "$BWRAP sh -c 'cat input >/dev/shm/output && cmp /dev/shm/output answer'",
		 NUMBERS},
		{"--interactor", "round trips", AT(1, 5000, 50000),
		 "stint run --interactor \"load questions $N\" -- load answers $N",
		 "bubblewrap, a FIFO",
		 "$BWRAP sh -c \"load questions $N <fifo | load answers $N >fifo\"", "mkfifo fifo"},
	};

	trials_run(trials, LENGTH(trials));
}

/* The figure is what the run takes beyond the program's own time. */
static void measure_recording(const char *option, uint64_t large_ms, bool cli_only)
{
	const struct trial trial = {text_of("%s, added time", option),
				    "ms",
				    AT(10, large_ms, 10 * large_ms),
				    text_of("stint run %s -- load milliseconds $N", option),
				    .cli_only = cli_only,
				    .own_ns = MS};

	trials_run(&trial, 1);
}

#define RECORD_ALL "--trace t.json --profile p.svg"

SECTION(traces)
{
	measure_recording("--trace t.svg", 300, false);
	measure_recording("--profile p.folded", 300, false);
}

NAMED_SECTION(traces_long, "a trace of 60 s")
{
	measure_recording(RECORD_ALL, 6000, true);
}

NAMED_SECTION(traces_scale, "a trace of 600 s")
{
	measure_recording(RECORD_ALL, 60000, true);
}
