#!/bin/bash
# shellcheck disable=SC2154
trtllm_import() {
  local host
  if [[ -n ${TRTLLM_REGISTRY_PASSWORD-} ]]; then
    export ENROOT_CONFIG_PATH=$TRTLLM_SCRATCH/enroot
    mkdir -p -- "$ENROOT_CONFIG_PATH" || return
    # enroot expands a password that begins with $, so the file never holds the real one.
    for host in "${trtllm_hosts[@]}"; do
      echo "machine $host login $TRTLLM_REGISTRY_USER password \$TRTLLM_REGISTRY_PASSWORD"
    done >"$ENROOT_CONFIG_PATH/.credentials"
  fi
  # Left to itself it keeps the layers in the home directory, whose quota they would fill.
  grep -qs ^ENROOT_CACHE_PATH /etc/enroot/enroot.conf ||
    export ENROOT_CACHE_PATH=${ENROOT_CACHE_PATH:-$TRTLLM_SCRATCH/layers}
  enroot import --arch "$trtllm_architecture" --output "$1" "$trtllm_uri"
}
