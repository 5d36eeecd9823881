#!/bin/bash
# Argument: ARRAY_INDEX. Prints "job id|nodes" once that task has started, and nothing before.
row=$(timeout 20 squeue --noheader --states=all --jobs="$1" --format='%A|%N')
[[ $row == *'|'?* ]] ||
  row=$(timeout 20 sacct --noheader --allocations --parsable2 --jobs="$1" --format=JobIDRaw,NodeList)
[[ $row != *'|'?* || $row == *'None assigned'* ]] || echo "${row%%$'\n'*}"
