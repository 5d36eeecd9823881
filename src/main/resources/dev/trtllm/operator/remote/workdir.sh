#!/bin/bash
# Reads and writes attempts' directories. The first argument picks the operation.
staging=/.partial.$HOSTNAME.$$

# With the storage away, a missing file would pass for one that was never written.
require_root() {
  [[ -d $1 ]] || { echo "$1 is not there" >&2 && return 1; }
}

# The receipt, then the marks of preparation and release, then any secrets; each ended by NUL.
read_ledger() {
  local directory=$2 receipt=''
  require_root "$1" || return
  [[ ! -L $directory/receipt ]] || receipt=$(readlink -- "$directory/receipt") || return
  printf '%s\0' "$receipt"
  [[ ! -e $directory/job.sh ]] || printf prepared
  printf '\0'
  [[ ! -e $directory/released ]] || printf released
  printf '\0'
  [[ ! -e $directory/secrets ]] || cat -- "$directory/secrets"
}

# stage and unstage go around any number of prepares, as starting programs is most of what a
# submission costs a login node. Arguments: attempts' directories.
stage() {
  exec mkdir -p -- "${@/%/$staging}" "${@/%//starts}"
}

unstage() {
  exec rm -rf -- "${@/%/$staging}"
}

# Arguments: the directory, that of markers, a counted list of secrets, then file names with their
# contents. job.sh comes last and each file appears whole, so that two operators can race here.
prepare() {
  local directory=$1 partial=$1$staging files=()
  [[ ! -e $directory/job.sh ]] || return 0
  [[ -d $partial && -d $directory/starts && -d $2 ]] ||
    mkdir -p -- "$partial" "$directory/starts" "$2" || return
  shift 2
  if (($1 > 0)); then
    files+=("$partial/secrets")
    (umask 077 && printf '%s\0' "${@:2:$1}" >"$partial/secrets") || return
  fi
  shift $((1 + $1))
  # Made here, so that NFS never caches its absence on this node.
  : >>"$directory/outputs" || return
  while (($#)); do
    files+=("$partial/$1")
    printf %s "$2" >"$partial/$1" || return
    shift 2
  done
  # Apart, because mv goes on after one file has failed.
  local others=$((${#files[@]} - 1))
  ((others == 0)) || mv -f -- "${files[@]:0:others}" "$directory" || return
  exec mv -f -- "$partial/job.sh" "$directory"
}

# The mark of release, a NUL, and the receipt that stands.
claim() {
  [[ -d $1 ]] || mkdir -p -- "$1" || return
  ln -sn -- "$2" "$1/receipt"
  [[ ! -e $1/released ]] || printf released
  printf '\0'
  # Asked even after a success: a repeated NFS request can fail though it worked, and the reverse.
  exec readlink -- "$1/receipt"
}

record_release() {
  local directory
  for directory; do
    : >"$directory/released" || return
  done
}

traces() {
  local file ending
  for file in "$2"/starts/*; do
    [[ -f $file ]] || continue
    read -r ending <"$file" || ending=''
    echo "start.${file##*/}=${ending:-running}"
  done
  echo ---
  # Opened whatever its size: NFS can go on reporting the 0 that it was created with.
  [[ ! -f $2/outputs ]] || head -c 65536 -- "$2/outputs"
  require_root "$1"
}

take_markers() {
  set -- "$1"/*
  [[ -e $1 ]] || return 0
  rm -f -- "$@"
  printf '%s\n' "${@##*/}"
}

make_directories() {
  printf '%s\0' "$@" | xargs -0 mkdir -p --
}

# Along with any copy that an interrupted prepare left, as that may hold secrets.
remove() {
  exec rm -f -- "$1" "${1%/*}"/.partial.*/"${1##*/}"
}

"$@"
