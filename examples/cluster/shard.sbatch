#!/bin/sh
#SBATCH --job-name=deskproof
#SBATCH --requeue
#SBATCH --open-mode=append
#
# Usage: sbatch --array=0-15 shard.sbatch DIR grade|replay|run ARGUMENT...
# Runs one shard of a deskproof command, and leaves its results in DIR, which all nodes must share.
# It can be killed and run again at any moment. `merge DIR` gives the report.
#
# DESKPROOF  the program, if it is not on the PATH
# SHARDS     how many shards the sweep has, if the array holds only some: SHARDS=16 with --array=3,7
# SHARD      which one this is, without Slurm
set -eu

case ${2:-} in
grade | replay | run) ;;
*)
    echo "Usage: sbatch --array=0-15 shard.sbatch DIR grade|replay|run ARGUMENT..." >&2
    exit 2
    ;;
esac
folder=$1 command=$2
shift 2
index=${SLURM_ARRAY_TASK_ID:-}
index=${SHARD:-${index:?submit this with --array, or set SHARD}}
count=${SHARDS:-${SLURM_ARRAY_TASK_COUNT:?submit this with --array, or set SHARDS}}
stem=$folder/$index-of-$count

# Each file has one writer, so nothing depends on locks that reach from one node to another.
case $command in
grade) set -- --db "$stem.db" "$@" ;;
run) set -- --db "$stem.db" --out "$folder/traces" "$@" ;;
replay) set -- --json --junit "$stem.xml" "$@" ;;
esac

mkdir -p "$folder"
rm -f "$stem.status"
status=0
"${DESKPROOF:-deskproof}" "$command" --shard "$index/$count" "$@" >"$stem.out" || status=$?
echo "$command $status" >"$stem.status"

# Exit 1 is a result, such as a model that failed a scenario. The task itself went well.
[ "$status" -eq 1 ] || exit "$status"
