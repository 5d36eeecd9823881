#!/bin/bash
# The part of a compile that runs outside the container.
# shellcheck disable=SC2154
: >"$trtllm_directory/outputs"
trtllm_say "starting on $SLURMD_NODENAME"
trtllm_require_cpu "$trtllm_cpu" "container.cpuArchitecture is" \
  "A build does not cross-compile. Choose such nodes with slurm.partition or slurm.constraint, or unset container.cpuArchitecture."
trtllm_require_cpu "$trtllm_tagged_cpu" "--plat-name would tag the wheel for" \
  "A build does not cross-compile. Choose such nodes with slurm.partition or slurm.constraint, or change --plat-name in build.extraArgs."
trtllm_require_cpu "$trtllm_prepared_cpu" "The build was prepared on" \
  "Set the SlurmCluster's transfer.partition to nodes that have internet and the CPU architecture of the compute nodes."
trtllm_require_source

# CMake and pip record absolute paths, so the directory must be where it was on Prepare's node.
unpack_prepared() {
  export TRTLLM_SCRATCH=$trtllm_prepared_scratch
  rm -rf -- "$TRTLLM_SCRATCH"
  if ! mkdir -p -- "$TRTLLM_SCRATCH"; then
    trtllm_report hint "Set the SlurmCluster's scratchDir to a path that both the transfer nodes and the compute nodes can write to, or unset it."
    trtllm_fail LaunchFailed "Cannot create $TRTLLM_SCRATCH on $SLURMD_NODENAME, where the build was prepared."
  fi
  trap trtllm_remove_scratch EXIT
  trtllm_say "unpacking $trtllm_archive"
  tar -xf "$trtllm_archive" -C "$TRTLLM_SCRATCH" || exit
  # With its old time, another job could take it for abandoned.
  touch -- "$TRTLLM_SCRATCH"
}

# Offers the wheel's binaries to later builds, and forgets the offers that were used longest ago.
record_donor() {
  local partial=$trtllm_donors/.partial-$SLURM_JOB_ID donors_to_keep=10 old
  mkdir -p -- "$partial" && cp -- "$trtllm_changes/manifest" "$TRTLLM_SCRATCH/setup.json" "$partial" &&
    { cat -- "$trtllm_directory/outputs" && printf '%s\n' "builtBy=$trtllm_name" "toolchain=$toolchain"; } >"$partial/outputs" &&
    mv -T -- "$partial" "$trtllm_donors/$SLURM_JOB_ID-$RANDOM"
  rm -rf -- "$partial"
  ! type -P git >/dev/null || : >"$trtllm_donors/.nodes-have-git"
  # shellcheck disable=SC2012
  ls -td -- "$trtllm_donors"/* | tail -n "+$((donors_to_keep + 1))" | while read -r old; do
    rm -rf -- "$old"
  done
}

if [[ -n $trtllm_prepared_scratch ]]; then
  unpack_prepared
else
  trtllm_make_scratch
fi
[[ -z $trtllm_applies_patch ]] || trtllm_require_changes
toolchain=$(trtllm_toolchain) trtllm_tree=''
if [[ -n $trtllm_tree_kind ]] && trtllm_take_tree "$toolchain"; then
  trtllm_prune_trees &
else
  trtllm_place_source
fi

if [[ -n $trtllm_commit ]]; then
  trtllm_report commit "$trtllm_commit"
  trtllm_report dirty "$trtllm_dirty"
elif [[ -e $trtllm_source/.git ]] && commit=$(git -C "$trtllm_source" rev-parse HEAD 2>/dev/null); then
  trtllm_report commit "$commit"
  if changes=$(GIT_OPTIONAL_LOCKS=0 git -C "$trtllm_source" status --porcelain -uno 2>/dev/null); then
    trtllm_report dirty "$([[ -n $changes ]] && echo true || echo false)"
  fi
fi

# A requeued job must not find the wheel of its earlier start.
rm -rf -- "$trtllm_directory/dist"
mkdir -p -- "$trtllm_directory/dist" || exit
trtllm_launch_build
[[ -z $trtllm_tree ]] || trtllm_release_tree

if ((trtllm_status == 0)) && [[ -n $trtllm_index ]]; then
  mkdir -p -- "${trtllm_index%/*}" &&
    { cat -- "$trtllm_directory/outputs" && echo "builtBy=$trtllm_name"; } >"$trtllm_index.$SLURM_JOB_ID" &&
    mv -f -- "$trtllm_index.$SLURM_JOB_ID" "$trtllm_index"
fi
if ((trtllm_status == 0)) && [[ -n $trtllm_changes && -s $TRTLLM_SCRATCH/setup.json ]]; then
  record_donor
fi
wait
exit "$trtllm_status"
