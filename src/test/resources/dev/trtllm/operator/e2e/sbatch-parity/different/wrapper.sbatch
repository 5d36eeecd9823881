#!/bin/bash
# manual: wrapper as the job's command
# sbatch: Command=DIRECTORY/job.sbatch
# here: /run-1/job.sh
# sbatch: $0 is slurm_script
# here: $0 is script
scontrol show job "$SLURM_JOB_ID" | grep Command=
echo "\$0 is ${0##*/}"
