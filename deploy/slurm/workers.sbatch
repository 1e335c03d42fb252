#!/bin/sh
# Starts bakefarm workers as a Slurm job array. Each leaves when the farm has no more work for it.
#
#   BAKEFARM_SERVER=https://farm.example.com:8420 sbatch workers.sbatch
#
# Options given to sbatch override those below. docs/clusters.md has the rest.
#
#SBATCH --job-name=bakefarm
#SBATCH --array=1-20
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=8:00:00
#SBATCH --signal=B:TERM@300
#SBATCH --output=bakefarm-%A_%a.log
set -eu

: "${BAKEFARM_SERVER:?set it to the URL of the farm}"
# From a file, since Slurm stores the environment that a job is submitted with.
BAKEFARM_TOKEN=$(cat "${BAKEFARM_TOKEN_FILE:-$HOME/.config/bakefarm/worker.token}")
export BAKEFARM_TOKEN

# Not every cluster enforces what it grants. --mem=0 grants the whole node.
megabytes=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * SLURM_CPUS_ON_NODE))}
if [ "$megabytes" -gt 0 ]; then
    set -- --memory "$((megabytes * 9 / 10))M" "$@"
fi

exec bakefarm-worker --name "$SLURMD_NODENAME-$SLURM_JOB_ID" --threads "$SLURM_CPUS_ON_NODE" \
    --exit-when-idle 300 "$@"
