#!/bin/bash
# Checks that cost a few system calls, so that they may run on a login node.

# Whether a path is surely missing on compute nodes too. Arguments: workDir, the path. Only shared
# storage can tell: a path under /raid or /tmp may exist on the nodes alone.
trtllm_is_missing() {
  local nearest=$2
  [[ ! -e $2 ]] || return 1
  while [[ ! -e ${nearest:-/} ]]; do nearest=${nearest%/*}; done
  nearest=${nearest:-/}
  [[ $(stat -L -c %d -- "$nearest" 2>/dev/null) == "$(stat -L -c %d -- "$1" 2>/dev/null || echo none)" ]] ||
    [[ $(stat -f -c %T -- "$nearest" 2>/dev/null) =~ ^(nfs|lustre|gpfs|beegfs|fhgfs|ceph|panfs|wekafs) ]]
}

trtllm_number_at() {
  od -A n -t u8 -j "$2" -N 8 -- "$1" | tr -d ' '
}

# Prints what is wrong with an image file, if anything. Arguments: the file, and "squashfs" if no
# other format will do. Both formats state their own length.
trtllm_image_fault() {
  local size needed
  [[ -f $1 && -r $1 ]] || return 0
  size=$(($(wc -c <"$1")))
  if ((size == 0)); then
    echo "is empty"
    return
  elif ((size < 128)); then
    needed=128
  elif [[ $(head -c 4 -- "$1" | tr -d '\0') == hsqs ]]; then
    needed=$(trtllm_number_at "$1" 40)
  elif [[ $2 == squashfs ]]; then
    echo "is not a squashfs file, which Enroot needs"
    return
  elif [[ $(head -c 41 -- "$1" | tail -c 9 | tr -d '\0') == SIF_MAGIC ]]; then
    needed=$(($(trtllm_number_at "$1" 112) + $(trtllm_number_at "$1" 120)))
  fi
  ((size >= ${needed:-0})) || echo "is truncated: it has $size of at least $needed bytes"
}
