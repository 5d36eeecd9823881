#!/bin/bash
#SBATCH --export=NONE
# both: NONE unset
echo "$SLURM_EXPORT_ENV ${SBATCH_TIMELIMIT-unset}"
