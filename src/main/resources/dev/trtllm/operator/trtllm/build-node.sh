#!/bin/bash
# Functions for the part of Prepare and Compile that runs outside the container.
# shellcheck disable=SC2154

# Fails unless this node has the given CPU architecture. Arguments: that, who wants it, and the fix.
trtllm_require_cpu() {
  local actual
  actual=$(uname -m)
  [[ -n $1 && $1 != "$actual" ]] || return 0
  trtllm_report hint "$3"
  trtllm_fail UnsupportedArchitecture "$2 $1, but node $SLURMD_NODENAME is $actual."
}

trtllm_require_source() {
  [[ -f $trtllm_source/scripts/build_wheel.py ]] ||
    trtllm_fail SourceNotFound "There is no $trtllm_source/scripts/build_wheel.py on $SLURMD_NODENAME."
}

# Sets TRTLLM_SOURCE. Builds of one commit share the fetched checkout, so each writes into a copy.
trtllm_place_source() {
  export TRTLLM_SOURCE=$trtllm_source
  [[ -n $trtllm_commit ]] || return 0
  TRTLLM_SOURCE=$TRTLLM_SCRATCH/source
  [[ -d $TRTLLM_SOURCE ]] || trtllm_copy_source "$trtllm_source" "$trtllm_changes" "$TRTLLM_SOURCE" || exit
}

# Runs task.sh with as many compilers as the allocation can feed, and sets trtllm_status.
trtllm_launch_build() {
  local cpus megabytes affordable
  # Left alone, older scripts start a compiler for every CPU of the node, whatever was allocated.
  cpus=${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}
  megabytes=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * cpus))}
  ((megabytes > 0)) || megabytes=$((${SLURM_MEM_PER_GPU:-0} * ${SLURM_GPUS_ON_NODE:-0}))
  ((megabytes > 0)) || megabytes=$(awk '/^MemTotal:/ { print int($2 / 1024) }' /proc/meminfo)
  affordable=$((${megabytes:-0} / 6144 > 1 ? megabytes / 6144 : 1))
  export TRTLLM_COMPILE_JOBS=${trtllm_jobs:-$((cpus < affordable ? cpus : affordable))}
  trtllm_report compileJobs "$TRTLLM_COMPILE_JOBS"
  trtllm_say "compiling with -j $TRTLLM_COMPILE_JOBS on $cpus CPUs and $megabytes MiB"

  mkdir -p -- "$trtllm_downloads" ${trtllm_ccache:+"$trtllm_ccache"} || exit
  trtllm_launch --ntasks=1 --cpus-per-task="$cpus"
}
