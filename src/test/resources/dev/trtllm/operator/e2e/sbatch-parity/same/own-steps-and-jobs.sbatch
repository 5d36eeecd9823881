#!/bin/bash
# both: step=second\n
# both: child=new\n
srun -o step echo first
srun -o step echo second
echo old >child
sbatch --quiet --wait -p cpu --mem=100M -o child --wrap 'echo new'
