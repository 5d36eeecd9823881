#!/bin/bash
# shellcheck disable=SC2154,SC2034
trtllm_configure() {
  trtllm_unpack_root=${APPTAINER_TMPDIR-}
}

# From a variable Apptainer drops the white space at a password's ends, but before 1.2 there is no other way.
trtllm_log_apptainer_in() {
  unset {APPTAINER_,SINGULARITY_,}DOCKER_{USERNAME,PASSWORD}
  if [[ $(apptainer --version) =~ \ 1\.[01]\. ]]; then
    export APPTAINER_DOCKER_USERNAME=$TRTLLM_REGISTRY_USER APPTAINER_DOCKER_PASSWORD=$TRTLLM_REGISTRY_PASSWORD
    return
  fi
  export APPTAINER_CONFIGDIR=$TRTLLM_SCRATCH/settings
  trtllm_open_docker_login "$trtllm_login_key" "$TRTLLM_REGISTRY_USER" "$TRTLLM_REGISTRY_PASSWORD" &&
    mkdir -m 700 -- "$APPTAINER_CONFIGDIR" && ln -s /dev/fd/7 "$APPTAINER_CONFIGDIR/docker-config.json"
}

trtllm_import() {
  local limits="-processors $trtllm_cpus -mem ${trtllm_squash_megabytes}M" real
  [[ -z ${TRTLLM_REGISTRY_PASSWORD-} ]] || trtllm_log_apptainer_in || return
  # The layers of a devel image would fill a home directory's quota, and the file is the cache.
  export APPTAINER_CACHEDIR=${APPTAINER_CACHEDIR:-$TRTLLM_SCRATCH/apptainer} APPTAINER_TMPDIR=$TMPDIR
  # From 1.4 on, Apptainer has its own mksquashfs, and only build passes options to it.
  if [[ $(apptainer build --help 2>&1) == *--mksquashfs-args* ]]; then
    apptainer build --arch "$trtllm_architecture" \
      --mksquashfs-args "${APPTAINER_MKSQUASHFS_ARGS-} $limits" "$1" "$trtllm_uri"
    return
  fi
  if real=$(PATH=$PATH:/usr/sbin:/sbin type -P mksquashfs); then
    mkdir -p -- "$trtllm_directory/bin" || return
    printf '#!/bin/bash\nexec %q "$@" %s\n' "$real" "$limits" >"$trtllm_directory/bin/mksquashfs"
    chmod +x -- "$trtllm_directory/bin/mksquashfs"
    PATH=$trtllm_directory/bin:$PATH
  fi
  apptainer pull --arch "$trtllm_architecture" "$1" "$trtllm_uri"
}
