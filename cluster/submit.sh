#!/bin/sh
# Runs a fleet as a Slurm job array, and merges the shards when all have ended. Prints the two jobs' ids.
#
#   cluster/submit.sh 16 /shared/night worlds/population.json --homes 10000 --days 730
#   cluster/submit.sh --time=8:00:00 --partition=long 16 /shared/night worlds/population.json --threads 4
#
# Flags before the number of shards go to sbatch, each as one word. --threads asks for that many cores for each shard.
# The folder, the program and the inputs must be on a file system that the nodes share. DOLLHOUSE names the program.
# Submitting the same again finishes whatever is unfinished.
set -eu

refuse() {
    echo "$1" >&2
    exit 2
}

# sh has no lists, so sbatch's flags are kept as quoted text.
flags=
while [ $# -gt 0 ] && [ "${1#-}" != "$1" ]; do
    [ "$1" = -- ] || flags="$flags '$(printf %s "$1" | sed "s/'/'\\\\''/g")'"
    shift
done
usage="usage: $0 [--SBATCH-FLAG=VALUE ...] SHARDS FOLDER WORLD [ARGUMENTS FOR dollhouse run]"
[ $# -ge 3 ] || refuse "$usage"
case $1 in *[!0-9]* | 0 | '') refuse "$usage" ;; esac
case $2 in -*) refuse "$usage" ;; esac
shards=$1 folder=$2 here=$(dirname "$0")
shift 2

cores='' previous=''
for argument; do
    case $previous,$argument in
        --threads,*) cores=--cpus-per-task=$argument ;;
        *,--threads=*) cores=--cpus-per-task=${argument#*=} ;;
    esac
    previous=$argument
done

[ ! -e "$folder/run.json" ] || refuse "$folder holds another run; use a new folder"
for plan in "$folder"/shard-*/run.json; do
    [ -e "$plan" ] || continue
    out=${plan%/run.json}
    [ "${out##*-}" -le "$shards" ] || refuse "$folder holds another run, with more shards; use a new folder"
    "${DOLLHOUSE:-dollhouse}" run "$@" --shard "${out##*-}/$shards" --out "$out" --again --dry-run > /dev/null
done

submit() {
    eval "sbatch --parsable $flags \"\$@\""
}
mkdir -p "$folder"
array=$(submit ${cores:+"$cores"} --array="1-$shards" --output="$folder/shard-%a.log" "$here/shard.sbatch" "$shards" "$folder" "$@")
array=${array%%;*}
# After any ending, so that a shard that failed is named by the merge rather than waited for.
merge=$(submit --dependency="afterany:$array" --output="$folder/merge.log" "$here/merge.sbatch" "$folder")
echo "$array ${merge%%;*}"
