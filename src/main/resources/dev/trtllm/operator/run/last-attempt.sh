#!/bin/bash
# Prints the record of the latest attempt in a run's directory.
latest='' highest=-1
for record in "$1"/*/attempt; do
  [[ -f $record ]] || continue
  sequence=$(sed -n 's/^input\.sequence=\([0-9]*\)$/\1/p' "$record")
  if ((${sequence:-0} > highest)); then
    latest=$record highest=${sequence:-0}
  fi
done
[[ -z $latest ]] || cat -- "$latest"
