#!/bin/sh
#PBS -N named-for-pbs
# manual: `#PBS`
# sbatch: JobName=named-for-pbs
# here: JobName=job.sbatch
true
