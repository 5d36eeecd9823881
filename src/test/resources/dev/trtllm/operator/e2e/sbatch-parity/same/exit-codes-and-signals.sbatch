#!/bin/bash
#SBATCH --array=0-5 --output=out%a
# both: ExitCode=139:0
# both: ExitCode=0:11
# both: ExitCode=0:9
endings=('exit 3' 'exit 139' 'kill -SEGV $$' 'kill -KILL $$' 'kill -USR2 $$' 'sleep 600 & exit 1')
ulimit -c 0
eval "${endings[SLURM_ARRAY_TASK_ID]}"
