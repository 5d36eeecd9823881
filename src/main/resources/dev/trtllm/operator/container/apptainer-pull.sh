#!/bin/bash
# shellcheck disable=SC2154
trtllm_import() {
  if [[ -n ${TRTLLM_REGISTRY_PASSWORD-} ]]; then
    export APPTAINER_DOCKER_USERNAME=$TRTLLM_REGISTRY_USER
    export APPTAINER_DOCKER_PASSWORD=$TRTLLM_REGISTRY_PASSWORD
  fi
  # The layers of a devel image would fill a home directory's quota, and the file is the cache.
  APPTAINER_CACHEDIR=${APPTAINER_CACHEDIR:-$TRTLLM_SCRATCH/apptainer} \
    apptainer pull --arch "$trtllm_architecture" "$1" "$trtllm_uri"
}
