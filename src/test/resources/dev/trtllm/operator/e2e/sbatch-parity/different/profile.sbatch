#!/bin/sh
#SBATCH --time=9
# manual: `SBATCH_*`
# sbatch: TimeLimit=00:07:00
# here: TimeLimit=00:09:00
true
