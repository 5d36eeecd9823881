#!/bin/bash
#SBATCH --array=1-20%10 --output=/dev/null
# both: terms20=TERM\n,
# both: JobState=CANCELLED
exec 3<> <(:)
trap 'echo TERM >>"terms$SLURM_ARRAY_TASK_ID"' TERM
scancel "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
# Until Slurm kills it.
while :; do read -r -t 0.2 -u 3; done
