#!/usr/bin/env bash
# Runs one task of a study in each task of an array. `currimae study --list` numbers them. Submit it again to resume.
#   sbatch --array=0-8 study.sbatch --data D --out DIR
#SBATCH --job-name=currimae-study
#SBATCH --cpus-per-task=4
#SBATCH --mem=16G
#SBATCH --requeue
set -euo pipefail

export GOMAXPROCS=$SLURM_CPUS_PER_TASK
exec currimae study --task "${SLURM_ARRAY_TASK_ID:?submit this with --array}" "$@"
