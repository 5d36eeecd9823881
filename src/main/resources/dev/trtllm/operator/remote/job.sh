#!/bin/bash
# Runs step.sh, provided that this job is the attempt's one, and records how that went.
# shellcheck disable=SC2154
trtllm_id=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}
trtllm_start=$trtllm_directory/starts/${SLURM_ARRAY_TASK_ID:-0}.${SLURM_RESTART_COUNT:-0}

# A person or a site's plugin can release a held twin, so the job competes for the receipt too.
[[ -L $trtllm_directory/receipt ]] || ln -sn -- "$trtllm_id" "$trtllm_directory/receipt"
if [[ $(readlink -- "$trtllm_directory/receipt") != "$trtllm_id" ]]; then
  echo "trtllm-operator: job $trtllm_id is not the one in $trtllm_directory/receipt" >&2
  exit 1
fi

# Parts what Slurm said of an earlier start from what it says of this one.
[[ ${SLURM_RESTART_COUNT:-0} == 0 ]] || echo "trtllm-operator: restart $SLURM_RESTART_COUNT of this job begins" >&2
: >"$trtllm_start"
{ : >"$trtllm_started"; } 2>/dev/null
trtllm_supervise "$BASH" "$trtllm_directory/step.sh"
echo "$trtllm_status${trtllm_terminated:+ terminated}" >"$trtllm_start"
{ : >"$trtllm_ended"; } 2>/dev/null
if [[ -n $trtllm_killed ]]; then
  # So that Slurm records the signal. A core file of this shell would replace the program's.
  ulimit -c 0
  trap - $((trtllm_status - 128))
  kill -n $((trtllm_status - 128)) $$
fi
exit "$trtllm_status"
