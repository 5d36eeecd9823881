# shellcheck shell=bash
# Locations and messages that every other part uses.

checksum() { cksum | { read -r sum _ && printf '%08x' "$sum"; }; }

export PARTS=$HACK/sandbox.d
export CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/trtllm-operator
export SYSTEM_PATH=/usr/local/bin:/usr/bin:/bin

# Short, because it holds Unix sockets, whose paths are limited to 107 bytes.
SANDBOX_DIR=$(realpath -m "${SANDBOX_DIR:-/tmp/trtllm-$UID-$(checksum <<<"$HACK")}")
export SANDBOX_DIR

say() { echo "sandbox: $*" >&2; }

die() {
  say "$@"
  exit 1
}

# quietly LOG COMMAND...: shows the command's output only if it fails.
quietly() {
  local log=$1
  shift
  "$@" >"$log" 2>&1 && return
  tail -n 30 "$log" >&2
  die "failed: $*"
}

# render FILE DESTINATION [MODE]: copies a file of sandbox.d, replacing each @NAME@ with that variable.
render() {
  local text name
  text=$(<"$PARTS/$1")
  while [[ $text =~ @([A-Z][A-Z0-9_]*)@ ]]; do
    name=${BASH_REMATCH[1]}
    text=${text//"@$name@"/"${!name}"}
  done
  printf '%s\n' "$text" >"$2"
  chmod "${3:-600}" "$2"
}

# Paths go unquoted into the configuration files of Slurm, sshd and Apptainer.
require_plain_path() {
  [[ $2 =~ ^/[A-Za-z0-9_./+-]+$ ]] || die "$1 must be an absolute path of letters, digits and _./+- only: $2"
}
