#!/bin/bash
# Reads the files that links lead to. Arguments: the operation, a directory, a path from there that
# must pass through no link, then the operation's own. Status 3 means "no such file", and 4 "a link".
export LC_ALL=C

fail() {
  local error
  error=$(ls -dL -- "$1" 2>&1) && error='Permission denied'
  [[ $error != *': No such file or directory' && $error != *': Not a directory' ]] || exit 3
  echo "${error##*: }" >&2
  exit 1
}

# Opens the file as descriptor 3, and prints its size, its number of names and its version. All that
# follows reads the descriptor, so nothing can be swapped in after the check.
open_file() {
  local name=./${2##*/} within=/$2 top
  within=${within%/*}
  cd -P -- "$1" 2>/dev/null || fail "$1"
  top=${PWD%/}
  cd -P -- ".$within" 2>/dev/null || fail ".$within"
  [[ ${PWD%/} == "$top$within" && ! -L $name ]] || exit 4
  [[ -r $name ]] || fail "$name"
  [[ $PWD/${name#./} != /dev/null ]] || { echo '0 1 none' && exec 3</dev/null && return; }
  [[ -f $name ]] || { echo 'not a regular file' >&2 && exit 1; }
  exec 3<"$name"
  [[ ! -L $name && $name -ef /dev/fd/3 ]] || exit 4
  stat -L -c '%s %h %i-%.9Y-%.9Z' - <&3 || exit 1
}

# Arguments: offset, length.
read_span() {
  (($2 == 0)) || exec dd bs=256K iflag=skip_bytes,count_bytes "skip=$1" "count=$2" status=none <&3
}

# Prints how many bytes the last lines have. Argument: their number.
measure_tail() {
  tail -n "$1" <&3 | wc -c
}

digest() {
  exec nice sha256sum <&3
}

open_file "$2" "$3"
"$1" "${@:4}"
