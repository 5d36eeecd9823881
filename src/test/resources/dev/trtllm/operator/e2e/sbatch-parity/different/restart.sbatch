#!/bin/bash
#SBATCH --requeue
# manual: appends to its log
# sbatch: out=start 1
# here: out=start 0
# here: restart 1 of this job begins\nstart 1
echo "start ${SLURM_RESTART_COUNT:-0}"
[[ $SLURM_RESTART_COUNT ]] || { scontrol requeue "$SLURM_JOB_ID" && sleep 600; }
