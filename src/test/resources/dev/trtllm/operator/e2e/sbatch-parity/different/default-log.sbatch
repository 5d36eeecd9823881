#!/bin/sh
# no common options
# manual: `slurm-%j.out`
# sbatch: .out=printed
# here: /run-1/slurm.log
echo printed
