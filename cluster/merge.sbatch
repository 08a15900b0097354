#!/bin/sh
#SBATCH --job-name=dollhouse-merge
#
# Joins the shards. Its exit code is the verdict of the whole fleet.
set -eu
exec "${DOLLHOUSE:-dollhouse}" merge "$1"/shard-*/ --out "$1/whole"
