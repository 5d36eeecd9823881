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
trtllm_make_partial
trtllm_place_source
trtllm_launch_build
((trtllm_status == 0)) || exit "$trtllm_status"

trtllm_save_docker_image
trtllm_say "packing $trtllm_archive"
# The POSIX format keeps fractions of seconds, by which Make and Ninja tell what is up to date.
(umask 077 && tar --format=posix -cf "$trtllm_archive" -C "$TRTLLM_SCRATCH" .) || exit
trtllm_report preparedCpu "$(uname -m)"
trtllm_report preparedScratch "$TRTLLM_SCRATCH"
