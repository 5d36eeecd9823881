#!/bin/bash
# Argument: a job's id, or ARRAY_INDEX. Prints "own id|state|first node|script", and for a running
# job a line "Nodes=LIST ... GRES=..." for each group of its nodes, and how it asked for GPUs.
unset SLURM_CLUSTERS "${!SQUEUE_@}" "${!SCONTROL_@}"
row=$(timeout 20 squeue --noheader --states=all --jobs="$1" --format='%A|%T|%B|%o') || exit
echo "$row"
[[ $row == *'|RUNNING|'* ]] || exit 0
details=$(timeout 20 scontrol --details show job "$1") || exit
grep -E '^ *(Nodes|TresPer[A-Za-z]+)=' <<<"$details"
