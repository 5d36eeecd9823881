#!/bin/bash
# Prints the variables that sbatch would read its options from.
for name in $(compgen -e SBATCH_); do
  printf '%s=%s\n' "$name" "${!name:- }"
done
