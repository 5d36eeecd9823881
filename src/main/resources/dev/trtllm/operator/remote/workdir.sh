#!/bin/bash
# Reads and writes attempts' directories. The first argument picks the operation.
staging=/.partial.$HOSTNAME.$$

# With the storage away or a directory closed to us, a file would pass for one that was never
# written. Arguments: workDir, an attempt's directory. Status 76 says that all of workDir is away.
require_access() {
  local nearest=$2
  [[ -d $1 ]] || { echo "$1 is not there" >&2 && return 76; }
  until [[ -e ${nearest:-/} ]]; do nearest=${nearest%/*}; done
  [[ ! -d $nearest || -x $nearest ]] || { echo "$nearest: Permission denied" >&2 && return 1; }
}

# The receipt, then whether each of four files exists; each ended by NUL. Opens no file.
read_ledger() {
  local directory=$2 receipt='' name
  require_access "$1" "$2" || return
  [[ ! -L $directory/receipt && ! -e $directory/receipt ]] ||
    receipt=$(readlink -- "$directory/receipt") ||
    { echo "$directory/receipt is not a link that can be read" >&2 && return 1; }
  printf '%s\0' "$receipt"
  for name in job.sh released secrets redact-log; do
    [[ ! -e $directory/$name ]] || printf yes
    printf '\0'
  done
}

read_secrets() {
  exec cat -- "$1"
}

enter() {
  cd -- "$1" || return
}

# stage and unstage go around any number of prepares, as starting programs is most of what a
# submission costs a login node. Arguments: attempts' directories.
stage() {
  exec mkdir -p -- "${@/%/$staging}" "${@/%//starts}"
}

unstage() {
  exec rm -rf -- "${@/%/$staging}"
}

# Arguments: the directory, that of markers, the one in it where the job starts, a counted list of
# secrets, then file names with their contents. job.sh comes last and each file appears whole, so
# that two operators can race here.
prepare() {
  local directory=$1 partial=$1$staging files=()
  [[ -d $partial && -d $directory/starts && -d $2 && -d $3 ]] ||
    mkdir -p -- "$partial" "$directory/starts" "$2" "$3" || return
  [[ ! -e $directory/job.sh ]] || return 0
  shift 3
  if (($1 > 0)); then
    files+=("$partial/secrets")
    (umask 077 && printf '%s\0' "${@:2:$1}" >"$partial/secrets") || return
    # Outlives the secrets, so that the log is never shown once they can no longer be blanked out.
    : >"$directory/redact-log" || return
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
  mv -f -- "$partial/job.sh" "$directory" || return
  # The attempt may have been withdrawn, and its secrets removed, while this was on its way.
  [[ ! -L $directory/receipt || $(readlink -- "$directory/receipt") != cancelled ]] ||
    rm -f -- "$directory/secrets"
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
  require_access "$1" "$2/starts" || return
  [[ ! -d $2/starts || -r $2/starts ]] || { echo "$2/starts: Permission denied" >&2 && return 1; }
  for file in "$2"/starts/*; do
    [[ -f $file ]] || continue
    [[ -r $file ]] || { echo "$file: Permission denied" >&2 && return 1; }
    read -r ending <"$file" || ending=''
    echo "start.${file##*/}=${ending:-running}"
  done
  echo ---
  # Opened whatever its size: NFS can go on reporting the 0 that it was created with.
  [[ ! -f $2/outputs ]] || head -c 65536 -- "$2/outputs" || return
  require_access "$1" "$2"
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
# Arguments: the file, workDir.
remove() {
  require_access "$2" "${1%/*}" || return
  exec rm -f -- "$1" "${1%/*}"/.partial.*/"${1##*/}"
}

"$@"
