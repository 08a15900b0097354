#!/bin/sh
#SBATCH --job-name=dollhouse
#SBATCH --requeue
#SBATCH --open-mode=append
#
# One shard. Slurm's SIGTERM makes it checkpoint, and a requeued task goes on from there.
set -eu
shards=$1 out=$2/shard-$SLURM_ARRAY_TASK_ID
shift 2
# It has a thread for each core that it was given, unless --threads says otherwise.
export RAYON_NUM_THREADS="${SLURM_CPUS_ON_NODE:-1}"
exec "${DOLLHOUSE:-dollhouse}" run "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --out "$out" --again
