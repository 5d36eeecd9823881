#!/bin/bash
#SBATCH --array=1-20%10 --output=out%a
# both: out20=saved\n
# both: JobState=COMPLETED
exec 3<> <(:)
trap 'echo saved; exit 0' USR1
(trap '' USR1; exec scancel --full --signal=USR1 "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID") &
while :; do read -r -t 1 -u 3; done
