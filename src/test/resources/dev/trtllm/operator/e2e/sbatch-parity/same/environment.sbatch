#!/bin/bash
#SBATCH --cpus-per-task=2
# both: SBATCH_TIMELIMIT=7
# both: hello
# both: [a b][$HOME]
env -0 | sort -z | grep -zvE '^(SSH_CLIENT|SSH_CONNECTION|SLURM_TASK_PID|SLURM_JOB_(START|END)_TIME)=' | tr '\0' '\n'
echo "own pid: $((SLURM_TASK_PID == $$))"
greet
printf '[%s]' "$@"
