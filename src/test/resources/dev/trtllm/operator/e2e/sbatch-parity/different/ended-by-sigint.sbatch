#!/bin/sh
# manual: `INT`, `QUIT` or `PIPE`
#SBATCH --array=0-2
# sbatch: ExitCode=0:2
# sbatch: ExitCode=0:3
# sbatch: ExitCode=0:13
# here: ExitCode=130:0
# here: ExitCode=131:0
# here: ExitCode=141:0
# shellcheck disable=SC3045
ulimit -c 0
set -- INT QUIT PIPE
shift "$SLURM_ARRAY_TASK_ID"
kill -s "$1" $$
