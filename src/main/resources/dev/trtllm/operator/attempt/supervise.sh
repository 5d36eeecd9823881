#!/bin/bash
# Runs a command so that it gets each signal once, as it would in this shell's place. Sets
# trtllm_status, trtllm_killed if a signal ended the command, and trtllm_terminated if told to stop.
# The command is a program, or a function of ours that ends in exec.
#
# Slurm sends some signals to the batch script alone, and others to all its processes. A witness
# tells them apart: what it gets too, the command has got, and only the rest is passed on.
# Everything is reported through one pipe, since bash's `wait` can lose a signal or a status.
# shellcheck disable=SC2034
trtllm_supervise() {
  local trtllm_parent trtllm_child='' trtllm_patience='' trtllm_line='' trtllm_part trtllm_number
  local trtllm_ending='' trtllm_unseen=()
  trtllm_killed='' trtllm_terminated=''
  exec {trtllm_pipe}<> <(:)
  trtllm_trap trtllm_receive
  # A background command would otherwise lose its input.
  trtllm_be_parent "$@" <&0 &
  trtllm_parent=$!
  while read -r -t 0 -u "$trtllm_pipe" || kill -0 "$trtllm_parent"; do
    if ! IFS= read -r ${trtllm_patience:+-t "$trtllm_patience"} -u "$trtllm_pipe" trtllm_part; then
      trtllm_line+=$trtllm_part
      [[ -z $trtllm_child || $trtllm_patience != 1 ]] || trtllm_pass_on
      continue
    fi
    trtllm_line+=$trtllm_part trtllm_number=${trtllm_line#* }
    case $trtllm_line in
      'started '*) trtllm_child=$trtllm_number ;;
      # Slurm signals one process after another, so the witness gets a second to report.
      'received '*) ((++trtllm_unseen[trtllm_number], trtllm_patience = 1)) ;;
      'witnessed '*) [[ -z $trtllm_child ]] || ((--trtllm_unseen[trtllm_number], trtllm_patience = 1)) ;;
      ended) trtllm_ending=reported ;;
      orphaned) trtllm_ending=${trtllm_ending:-unreported} ;;
      *) trtllm_killed=yes ;;
    esac
    [[ -z $trtllm_ending ]] || trtllm_patience=0.01
    trtllm_line=''
  done 2>/dev/null
  trtllm_number=$trtllm_pipe trtllm_pipe=''
  exec {trtllm_number}>&-
  while
    trtllm_signalled=''
    wait "$trtllm_parent"
    trtllm_status=$?
    [[ -n $trtllm_signalled ]]
  do :; done 2>/dev/null
  # With its parent killed, how the command ends is unknown, and must not go on record.
  [[ $trtllm_ending == reported ]] || ((trtllm_status != 137)) || kill -KILL $$
  ((trtllm_status > 128)) || trtllm_killed=''
}

# Calls a function with the number of any signal but those of faults, children and job control.
trtllm_trap() {
  local trtllm_signal
  for trtllm_signal in 1 2 3 6 10 {12..16} {23..31} {34..64}; do
    # shellcheck disable=SC2064
    trap "$1 $trtllm_signal" "$trtllm_signal"
  done
}

trtllm_receive() {
  trtllm_signalled=yes
  (($1 != 15)) || trtllm_terminated=yes
  [[ -z $trtllm_pipe ]] || echo "received $1" >&"$trtllm_pipe"
}

trtllm_pass_on() {
  local trtllm_signal
  for trtllm_signal in "${!trtllm_unseen[@]}"; do
    ((trtllm_unseen[trtllm_signal] <= 0)) || kill -n "$trtllm_signal" "$trtllm_child"
  done
  trtllm_unseen=() trtllm_patience=''
}

# Waits in the foreground, where no signal interrupts. Bash's remark on a command that was killed
# goes into the pipe, and is all that tells signal 11 from `exit 139`.
trtllm_be_parent() {
  exec {trtllm_errors}>&2 2>&"$trtllm_pipe" {trtllm_pipe}>&-
  exec {trtllm_ready}<> <(:)
  exec {trtllm_witness}> >(trtllm_be_witness >&2)
  # A signal that came before the witness's traps would reach the command twice.
  read -r -t 60 -u "$trtllm_ready"
  exec {trtllm_ready}>&-
  trtllm_trap :
  (
    # A background command would otherwise ignore these two for good.
    trap - INT QUIT
    echo "started $BASHPID" >&2
    exec 2>&"$trtllm_errors" {trtllm_errors}>&- {trtllm_witness}>&-
    [[ $1 == trtllm_* ]] || exec -- "$@"
    "$@"
  )
  trtllm_status=$?
  echo ended >&2
  exit "$trtllm_status"
}

# Its input ends with the parent, even if that is killed.
trtllm_be_witness() {
  trtllm_trap 'echo witnessed'
  echo >&"$trtllm_ready"
  while read -r || (($? > 128)); do :; done
  echo orphaned
}
