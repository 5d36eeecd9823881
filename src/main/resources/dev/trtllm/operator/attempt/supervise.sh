#!/bin/bash
# Runs a command and passes signals on to it. A signal ends `wait` but not the command, which must
# get its chance to checkpoint. Sets trtllm_status, and trtllm_terminated if told to stop.
# The command is a program, or a function of ours that ends in exec.
# shellcheck disable=SC2034
trtllm_supervise() {
  local trtllm_signal
  trtllm_child='' trtllm_terminated=''
  for trtllm_signal in HUP INT QUIT USR1 USR2 TERM ALRM URG XCPU; do
    # shellcheck disable=SC2064
    trap "trtllm_forward $trtllm_signal" "$trtllm_signal"
  done
  (
    # A background command would otherwise ignore these two for good, and lose its input.
    trap - INT QUIT
    [[ $1 == trtllm_* ]] || exec -- "$@"
    "$@"
  ) <&0 &
  trtllm_child=$!
  # A SIGTERM that came before there was a command to pass it to.
  [[ -z $trtllm_terminated ]] || trtllm_forward TERM
  while
    trtllm_signalled=''
    wait "$trtllm_child"
    trtllm_status=$?
    [[ -n $trtllm_signalled ]]
  do :; done
  trtllm_child=''
}

trtllm_forward() {
  trtllm_signalled=yes
  [[ $1 != TERM ]] || trtllm_terminated=yes
  [[ -z $trtllm_child ]] || kill -s "$1" "$trtllm_child" 2>/dev/null
}
