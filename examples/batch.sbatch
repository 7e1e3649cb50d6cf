#!/bin/bash
# Runs a file of jobs across a Slurm allocation, from a folder that every node shares:
#
#   sbatch --nodes 8 batch.sbatch jobs.jsonl [OPTION OF STINT BATCH]...
#
# One stint on each node fills that node's cores with its share of the jobs. If the time runs out,
# submit it again with as many nodes: only what is left will run.
#SBATCH --job-name=stint
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=1:00:00
set -euo pipefail

jobs=${1:?name a file of jobs}
shift
results=${jobs%.jsonl}.results
status=0

# A shard that is done, or has a failed job, must not end the others.
srun --wait=0 --kill-on-bad-exit=0 "${STINT:-stint}" batch --shard slurm --resume \
	--results "$results/{shard}.jsonl" "$@" "$jobs" || status=$?

cat "$results"/*.jsonl >"$results.jsonl"
exit "$status"
