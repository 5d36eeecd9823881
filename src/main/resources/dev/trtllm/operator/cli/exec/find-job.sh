#!/bin/bash
# Argument: a job's id, or ARRAY_INDEX. Prints "own id|state|first node|script", then its nodes.
unset SLURM_CLUSTERS "${!SQUEUE_@}" "${!SCONTROL_@}"
row=$(timeout 20 squeue --noheader --states=all --jobs="$1" --format='%N|%A|%T|%B|%o') || exit
[[ -n $row ]] || exit 0
echo "${row#*|}"
[[ -z ${row%%|*} ]] || timeout 20 scontrol show hostnames "${row%%|*}"
