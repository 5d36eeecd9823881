#!/bin/bash
# The part of Prepare that runs outside the container. It leaves its scratch directory as one archive,
# which a slow shared disk takes far better than 100,000 files, and from which each compile starts afresh.
# shellcheck disable=SC2154
: >"$trtllm_directory/outputs"
trtllm_say "starting on $SLURMD_NODENAME"
trtllm_require_cpu "$trtllm_cpu" "The build is for" \
  "Set the SlurmCluster's transfer.partition to nodes that have internet and the CPU architecture of the compute nodes."
trtllm_require_source
mkdir -p -- "${trtllm_archive%/*}" || exit
# An archive outlives its run only if the operator was away at its end.
find "${trtllm_archive%/*}" -maxdepth 1 -name '*.tar' -mtime +30 -delete

trtllm_make_scratch
trtllm_place_source
trtllm_launch_build
((trtllm_status == 0)) || exit "$trtllm_status"

# Docker would pull on the compute node. As with an import, one file serves all builds.
if [[ -n $trtllm_pulled_image ]]; then
  id=$(docker image inspect --format '{{.Id}}' "$trtllm_pulled_image") && mkdir -p -- "$trtllm_images" || exit
  saved=$trtllm_images/docker-${id#sha256:}.tar
  if [[ ! -f $saved ]]; then
    trtllm_say "saving $trtllm_pulled_image as $saved"
    trap 'rm -f -- "$saved.$SLURM_JOB_ID"; trtllm_remove_scratch' EXIT
    docker save "$id" >"$saved.$SLURM_JOB_ID" && mv -f -- "$saved.$SLURM_JOB_ID" "$saved" || exit
  fi
  trtllm_report dockerImage "$id"
fi

trtllm_say "packing $trtllm_archive"
# The POSIX format keeps fractions of seconds, by which Make and Ninja tell what is up to date.
(umask 077 && tar --format=posix -cf "$trtllm_archive" -C "$TRTLLM_SCRATCH" .) || exit
trtllm_report preparedCpu "$(uname -m)"
trtllm_report preparedScratch "$TRTLLM_SCRATCH"
