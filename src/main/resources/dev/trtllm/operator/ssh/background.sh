#!/bin/bash
# Runs commands that may never end, not even on SIGKILL, so that the shell goes on without them.
# Each answers through a pipe, whose end shows that nothing of it is left. These functions print the
# inside of a reply, with a status that Background.java names if the command has given none.
# shellcheck disable=SC2154
# Older versions of bash have no process substitution in POSIX mode, which a profile can export.
set +o posix
trtllm_pipes=() trtllm_groups=() trtllm_late=0

# Arguments: an id, the seconds to wait, the command. Those that are worth a wait are put off once
# two have been waited for in vain, which bounds what one round trip costs.
trtllm_start() {
  local id=$1 wait=$2 pipe
  shift 2
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 401)); then
    trtllm_run "$@"
  elif [[ $wait != 0 ]] && ((trtllm_late >= 2)); then
    printf '%s997 ' "$trtllm_mark"
  elif exec {pipe}< <(trtllm_detach "$@") && read -r -u "$pipe" "trtllm_groups[id]"; then
    trtllm_pipes[id]=$pipe
    trtllm_poll "$id" "$wait" || [[ $wait == 0 ]] || trtllm_late=$((trtllm_late + 1))
  else
    printf '%s997 ' "$trtllm_mark"
  fi
}

# Prints the id of a new process group. tail then holds back all else until the command has ended.
trtllm_detach() {
  exec 4>&- 7<&-
  set -m
  {
    echo "$BASHPID"
    exec 5>&1
    exec tail -c 33554432 < <(echo ready && trtllm_run "$@" 4>&1)
  } &
}

# Arguments: an id, the seconds to wait. Fails while the command is still there.
trtllm_poll() {
  local pipe=${trtllm_pipes[$1]}
  if [[ -n $pipe ]]; then
    # Takes one letter of the first line only, as a read that times out can lose what it took.
    [[ ${2:-0} == 0 ]] || read -r -N 1 -t "$2" -u "$pipe" _
    read -r -t 0 -u "$pipe" || { printf '%s998 ' "$trtllm_mark" && return 1; }
  fi
  if [[ -n $pipe ]] && read -r -u "$pipe" _; then
    cat <&"$pipe"
  else
    printf '%s997 ' "$trtllm_mark"
  fi
  [[ -z $pipe ]] || exec {pipe}<&-
  unset "trtllm_pipes[$1]" "trtllm_groups[$1]"
}

trtllm_kill() {
  # Once the pipe can be read, the group's id may be somebody else's.
  [[ -z ${trtllm_pipes[$1]} ]] || read -r -t 0 -u "${trtllm_pipes[$1]}" ||
    kill -KILL -- "-${trtllm_groups[$1]}"
  trtllm_poll "$1"
}

trap 'for id in "${!trtllm_pipes[@]}"; do trtllm_kill "$id" >/dev/null; done' EXIT
