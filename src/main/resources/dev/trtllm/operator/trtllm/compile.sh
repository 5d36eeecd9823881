#!/bin/bash
# The part of a compile that runs outside the container.
# shellcheck disable=SC2154
: >"$trtllm_directory/outputs"
trtllm_say "starting on $SLURMD_NODENAME"
[[ -f $trtllm_source/scripts/build_wheel.py ]] ||
  trtllm_fail SourceNotFound "There is no $trtllm_source/scripts/build_wheel.py on $SLURMD_NODENAME."
trtllm_make_scratch

if [[ -n $trtllm_commit ]]; then
  # Builds of one commit share the fetched checkout, so each writes into a copy.
  export TRTLLM_SOURCE=$TRTLLM_SCRATCH/source
  cp -a -- "$trtllm_source" "$TRTLLM_SOURCE" || exit
  trtllm_report commit "$trtllm_commit"
  trtllm_report dirty false
else
  export TRTLLM_SOURCE=$trtllm_source
  if [[ -e $trtllm_source/.git ]] && commit=$(git -C "$trtllm_source" rev-parse HEAD 2>/dev/null); then
    trtllm_report commit "$commit"
    if changes=$(GIT_OPTIONAL_LOCKS=0 git -C "$trtllm_source" status --porcelain -uno 2>/dev/null); then
      trtllm_report dirty "$([[ -n $changes ]] && echo true || echo false)"
    fi
  fi
fi

# Left alone, older scripts start a compiler for every CPU of the node, whatever was allocated.
cpus=${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}
megabytes=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * cpus))}
((megabytes > 0)) || megabytes=$((${SLURM_MEM_PER_GPU:-0} * ${SLURM_GPUS_ON_NODE:-0}))
((megabytes > 0)) || megabytes=$(awk '/^MemTotal:/ { print int($2 / 1024) }' /proc/meminfo)
affordable=$((${megabytes:-0} / 6144 > 1 ? megabytes / 6144 : 1))
export TRTLLM_COMPILE_JOBS=${trtllm_jobs:-$((cpus < affordable ? cpus : affordable))}
trtllm_report compileJobs "$TRTLLM_COMPILE_JOBS"
trtllm_say "compiling with -j $TRTLLM_COMPILE_JOBS on $cpus CPUs and $megabytes MiB"

# A requeued job must not find the wheel of its earlier start.
rm -rf -- "$trtllm_directory/dist"
mkdir -p -- "$trtllm_directory/dist" ${trtllm_ccache:+"$trtllm_ccache"} || exit
trtllm_launch --ntasks=1 --cpus-per-task="$cpus"

if ((trtllm_status == 0)) && [[ -n $trtllm_index ]]; then
  mkdir -p -- "${trtllm_index%/*}" &&
    { cat -- "$trtllm_directory/outputs" && echo "builtBy=$trtllm_name"; } >"$trtllm_index.$SLURM_JOB_ID" &&
    mv -f -- "$trtllm_index.$SLURM_JOB_ID" "$trtllm_index"
fi
exit "$trtllm_status"
