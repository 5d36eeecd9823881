#!/bin/bash
# Prints the record of the latest attempt in a run's directory, or says that retention removed it.
latest='' highest=-1
for directory in "${1%/*/*}" "${1%/*}" "$1" "$1"/*; do
  [[ ! -d $directory || -x $directory && ($directory != "$1" || -r $1) ]] ||
    { echo "$directory: Permission denied" >&2 && exit 75; }
done
if [[ ! -e $1 ]]; then
  # In the order in which a removal leaves these traces, so that one cannot slip between two looks.
  namespace=${1%/*}
  for stage in .aside .removing; do
    for trace in "$namespace/$stage"-????????-"${1##*/}"; do
      [[ ! -e $trace ]] || { echo removed=yes && exit; }
    done
  done
  for names in "${1%/*/*/*}/removed/${namespace##*/}"/*; do
    [[ -e $names ]] || continue
    grep -qxF -- "${1##*/}" "$names" && echo removed=yes && exit
    (($? == 1)) || exit 75
  done
fi
for record in "$1"/*/attempt; do
  [[ -f $record ]] || continue
  # Only the job that made a wheel tells its result. The steps after it are found again from there.
  [[ ! $record =~ /(requirements|install)-[0-9]+/attempt$ ]] || continue
  sequence=$(sed -n 's/^input\.sequence=\([0-9]*\)$/\1/p' "$record") || exit 75
  if ((${sequence:-0} > highest)); then
    latest=$record highest=${sequence:-0}
  fi
done
[[ -z $latest ]] || cat -- "$latest" || exit 75
