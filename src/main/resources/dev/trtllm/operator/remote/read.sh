#!/bin/bash
# Reads logs and wheels. The first argument picks the operation. Status 3 means "no such file".

# Sets size. Opening the file, unlike stat, refreshes NFS's view of it.
measure() {
  # Such as /dev/null, which holds nothing and never will.
  [[ ! -c $1 ]] || { size=0 && return; }
  if [[ ! -f $1 ]]; then
    local error
    error=$(LC_ALL=C ls -dL -- "$1" 2>&1) && error='not a regular file'
    [[ $error != *': No such file or directory' && $error != *': Not a directory' ]] || exit 3
    [[ $error != *': Permission denied' ]] || error='permission denied'
    echo "${error##*: }" >&2
    exit 1
  fi
  [[ -r $1 ]] || { echo 'permission denied' >&2 && exit 1; }
  size=$(wc -c <"$1") || exit 1
}

# Arguments: file, offset, length. Prints the file's size on a line, then the bytes.
read_chunk() {
  measure "$1"
  echo $((size))
  ((size <= $2)) || tail -c "+$(($2 + 1))" -- "$1" | head -c "$3"
}

# Arguments: file, lines. Prints where the last lines begin.
tail_offset() {
  local bytes
  measure "$1"
  ((size > 0)) || { echo 0 && return; }
  bytes=$(tail -n "$2" -- "$1" | wc -c)
  # If it grew meanwhile, count again in the part that was measured, although that reads it all.
  (($(wc -c <"$1") == size)) || bytes=$(head -c "$((size))" -- "$1" | tail -n "$2" | wc -c)
  echo $((size - bytes))
}

"$@"
