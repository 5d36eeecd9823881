#!/bin/bash
# Functions for the jobs that install, outside the container.
# shellcheck disable=SC2154

# Sets TRTLLM_PARTIAL to a directory that goes at exit. What is made there is published by one rename.
trtllm_make_partial() {
  mkdir -p -- "$trtllm_installs/partial" "$trtllm_downloads" &&
    TRTLLM_PARTIAL=$(mktemp -d "$trtllm_installs/partial/$SLURM_JOB_ID.XXXXXX") || exit
  export TRTLLM_PARTIAL
  trap 'rm -rf -- "$TRTLLM_PARTIAL"; trtllm_remove_scratch' EXIT
  # These are from jobs that were killed outright.
  find "$trtllm_installs/partial" -mindepth 1 -maxdepth 1 -mtime +7 -exec rm -rf -- {} + 2>/dev/null
  # A wheel does not say which indexes its requirements are on.
  local list=$trtllm_changes/files/requirements.txt
  [[ -n $trtllm_changes && -f $list ]] || list=$trtllm_source/requirements.txt
  grep -se '^--extra-index-url' -- "$list" >"$TRTLLM_PARTIAL/indexes.txt"
}

# Docker would pull on the compute node. As with an import, one file serves all builds.
trtllm_save_docker_image() {
  local id saved uses
  [[ -n $trtllm_pulled_image ]] || return 0
  id=$(docker image inspect --format '{{.Id}}' "$trtllm_pulled_image") && mkdir -p -- "$trtllm_images" || exit
  saved=$trtllm_images/docker-${id#sha256:}.tar
  if [[ ! -f $saved ]]; then
    trtllm_say "saving $trtllm_pulled_image as $saved"
    docker save "$id" >"$TRTLLM_PARTIAL/image.tar" && mv -f -- "$TRTLLM_PARTIAL/image.tar" "$saved" || exit
  fi
  # As check-image.sh does for an import, so that retention knows who uses it.
  uses=${trtllm_directory%/*/*} && uses=${trtllm_images%/*}/uses/${uses##*/}
  mkdir -p -- "$uses" && touch -- "$uses/${saved##*/}"
  trtllm_report dockerImage "$id"
}
