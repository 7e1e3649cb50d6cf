/* stint batch and stint bench, as their inputs grow. */
#include "trials.h"

#define JOB "{\"id\": \"j&\", \"command\": [\"/bin/true\"], \"tags\": {\"n\": &}}"
#define LINES(line, file) "seq $N | sed 's|.*|" line "|' >" file "; "
/* The result of one job, for every job. */
#define RESULTS                                                                                    \
	"head -1 jobs | stint batch -q | "                                                         \
	"awk -v n=$N '{ split($0, part, \"\\\"j1\\\"\"); "                                         \
	"for (i = 1; i <= n; i++) print part[1] \"\\\"j\" i \"\\\"\" part[2] }' >results"
/* Each job waits for the one before it, and the first fails. */
#define CHAIN                                                                                      \
	"echo '{\"id\": \"j0\", \"command\": [\"/bin/false\"]}' >jobs; seq $N | awk '{ print "     \
	"\"{\\\"id\\\": \\\"j\" $1 \"\\\", \\\"after\\\": [\\\"j\" $1 - 1 \"\\\"], \\\"command\\\": [\\\"/bin/true\\\"]}\" }' >>jobs"

SECTION(batches)
{
	static const struct trial trials[] = {
		{"stint batch", "jobs", AT(1, 100, 1000), "stint batch jobs", "xargs -P2 bwrap",
		 "xargs -P2 -d'\\n' -n1 -a jobs $BWRAP /bin/true", LINES(JOB, "jobs")},
		{"stint batch --resume --export-csv", "finished jobs", AT(1, 10000, 100000),
		 "stint batch --resume --results results --export-csv csv jobs", "jq",
		 "jq -r '[.id, .verdict, .wall_ns] | @csv' jobs results",
		 LINES(JOB, "jobs") RESULTS, .cli_only = true},
		{"stint batch", "skipped jobs in a chain", AT(1, 10000, 100000), "stint batch jobs",
		 .setup = CHAIN, .status = 1, .cli_only = true},
		{"stint batch --shard 1/N", "jobs", AT(1, 10000, 100000),
		 "stint batch --shard 1/$N jobs", .setup = LINES(JOB, "jobs"), .cli_only = true},
	};

	trials_run(trials, LENGTH(trials));
}

SECTION(races)
{
	static const struct trial trials[] = {
		{"stint bench", "runs", AT(2, 100, 1000), "stint bench -N -r $N true", "hyperfine",
		 "hyperfine -N -r $N --style none true"},
		{"stint bench -P, with exports", "commands", AT(2, 50, 500),
		 "stint bench -N -r 2 -P n 1 $N --export-json j --export-markdown m --plot p.svg 'true {n}'",
		 "hyperfine",
		 "hyperfine -N -r 2 -P n 1 $N --export-json j --export-markdown m --style none 'true {n}'"},
	};

	trials_run(trials, LENGTH(trials));
}
