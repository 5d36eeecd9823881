#!/bin/bash
# Lists files and all that directories hold, as RemoteEntry reads it. Arguments: the most bytes to
# print, a directory, then names or patterns in it. Status 3 means "no such file".
limit=$1 found=()
[[ -e $2 ]] || { echo "$2 does not exist" >&2 && exit 3; }
cd -- "$2" || exit 1
shift 2
# With IFS empty a pattern is not split, and nothing else is expanded.
IFS=
for name; do
  matches=()
  if [[ -e ./$name ]]; then
    matches=("./$name")
  else
    # Before bash 5.2, the pattern .* matches . and .. too.
    for match in ./$name; do
      [[ $match/ == */./* || $match/ == */../* ]] || matches+=("$match")
    done
  fi
  if ! error=$(LC_ALL=C ls -dL -- "${matches[0]-./$name}" 2>&1); then
    [[ $error == *': Permission denied' ]] && echo "$name: Permission denied" >&2 && exit 1
    echo "$PWD has no $name" >&2
    exit 3
  fi
  found+=("${matches[@]}")
done
LC_ALL=C timeout 45 find -H "${found[@]}" -printf '%y %m %i %s %Ts %p\0%l\0' | head -c "$limit"
exit "${PIPESTATUS[0]}"
