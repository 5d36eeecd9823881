#!/bin/bash
# Starts the command on every task, after telling the tasks where to meet.
# shellcheck disable=SC2154
trtllm_require_task "${trtllm_tasks[@]}"
trtllm_follow "${trtllm_follows[@]}"
if [[ -z ${MASTER_ADDR-} ]]; then
  export MASTER_ADDR=$SLURMD_NODENAME
  if ! getent hosts "$MASTER_ADDR" >/dev/null &&
    [[ $(scontrol show node "$MASTER_ADDR") =~ NodeAddr=([^[:space:]]+) ]]; then
    MASTER_ADDR=${BASH_REMATCH[1]}
  fi
fi
export MASTER_PORT=${MASTER_PORT:-$(trtllm_free_port)}
unset "${trtllm_hidden[@]}"

on_each_node() {
  srun --export=ALL --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --overlap bash -c "$1"
}

# shellcheck disable=SC2016
if [[ -n $trtllm_staged ]]; then
  trtllm_make_scratch
  on_each_node 'copy=$TRTLLM_SCRATCH/$SLURMD_NODENAME
    rm -rf -- "$copy" && mkdir -p -- "$copy" && cp -a -- ./. "$copy"' || exit
  trtllm_launch
  [[ -n $trtllm_terminated ]] || on_each_node 'rm -rf -- "$TRTLLM_SCRATCH"'
else
  trtllm_launch ${trtllm_once:+--nodes=1 --ntasks=1}
fi
exit "$trtllm_status"
