#!/bin/sh
# The driver as a small job of its own, for sites that allow no long process on a login node:
#     sbatch deploy/slurm/driver.sbatch SPEC STORE CLUSTER_FILE
# Submit it from the environment that has tsdiff. It submits the workers' jobs. If it runs out of
# time, submit it again: the sweep resumes.
#SBATCH --job-name=tsdiff-driver
#SBATCH --cpus-per-task=1
#SBATCH --mem=3G
#SBATCH --time=24:00:00
#SBATCH --signal=B:TERM@60
#SBATCH --requeue
set -eu
# Jobs submitted from inside a job would inherit its size.
unset SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU SLURM_CPUS_PER_TASK SLURM_TRES_PER_TASK
# Prefect's temporary server keeps an SQLite file, which does not belong on a shared file system.
[ -n "${PREFECT_API_URL:-}" ] || unrecorded=--no-prefect
exec python -m tsdiff run "$1" --out "$2" --cluster "$3" ${unrecorded:-}
