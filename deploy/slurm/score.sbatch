#!/usr/bin/env bash
# Scores one shard in each task of an array, into FOLDER/part-I-of-N.csv. Submit it again to resume.
#   sbatch --array=1-8 score.sbatch FOLDER --bundle BUNDLE /mnt/scans
#SBATCH --job-name=currimae-score
#SBATCH --cpus-per-task=4
#SBATCH --mem=6G
#SBATCH --requeue
set -euo pipefail
folder=$1
shift

shards=${SLURM_ARRAY_TASK_COUNT:?submit this with --array=1-N}
if ((SLURM_ARRAY_TASK_MIN > 1 || SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != shards)); then
  echo "Submit the whole array, as --array=1-N. Finished shards are not scored again." >&2
  exit 1
fi

mkdir -p "$folder"
exec currimae score --threads "$SLURM_CPUS_PER_TASK" --shard "$SLURM_ARRAY_TASK_ID/$shards" \
  --out "$folder/part-$SLURM_ARRAY_TASK_ID-of-$shards.csv" "$@"
