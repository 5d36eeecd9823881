#!/bin/bash
# shellcheck disable=SC2154,SC2034

# Takes on the settings that enroot would run with: the environment's, the site's and its defaults.
# It has no command that shows them, but it loads its library once they are settled.
trtllm_configure() {
  local library=$TRTLLM_SCRATCH/settings setting
  mkdir -p -- "$library" && echo 'env -0; exit' >"$library/common.sh" || return
  # Left to itself it keeps the layers in the home directory, whose quota they would fill.
  local cache=$TRTLLM_SCRATCH/layers
  while IFS= read -r -d '' setting; do
    [[ ! $setting =~ ^(ENROOT_(CACHE_PATH|TEMP_PATH|SQUASH_OPTIONS|MAX_PROCESSORS|ALLOW_HTTP)|SSL_CERT_[A-Z]+|[a-z]+_proxy)= ]] ||
      export "${setting?}"
  done < <(ENROOT_LIBRARY_PATH=$library XDG_CACHE_HOME=$cache OMP_NUM_THREADS=$trtllm_cpus enroot version 2>/dev/null)
  export ENROOT_CACHE_PATH=${ENROOT_CACHE_PATH:-$cache}
  trtllm_unpack_root=${ENROOT_TEMP_PATH-}
}

# Adds the job's share to mksquashfs's options, where the last of a kind counts. Lower limits stand.
trtllm_bound_squashing() {
  local options=${ENROOT_SQUASH_OPTIONS:--comp lzo -noD} cpus=$trtllm_cpus megabytes=$trtllm_squash_megabytes
  local own=${ENROOT_MAX_PROCESSORS:-0}
  [[ ! $own =~ ^[1-9][0-9]*$ ]] || ((own > cpus)) || cpus=$own
  export ENROOT_MAX_PROCESSORS=$cpus
  if [[ $options =~ -processors\ +([1-9][0-9]*) ]]; then
    ((BASH_REMATCH[1] <= cpus)) || options+=" -processors $cpus"
  fi
  own=$megabytes
  [[ ! $options =~ -mem\ +([1-9][0-9]*)[Mm] ]] || own=${BASH_REMATCH[1]}
  [[ ! $options =~ -mem\ +([1-9][0-9]*)[Gg] ]] || own=$((BASH_REMATCH[1] * 1024))
  ((own < megabytes)) || options+=" -mem ${megabytes}M"
  export ENROOT_SQUASH_OPTIONS=$options
}

# enroot's own credentials pass through a shell and a netrc file, which mangle many passwords, and
# it stores a Basic one in its cache. So its curl is logged in already, and enroot meets no challenge.
trtllm_log_curl_in() {
  [[ ${ENROOT_ALLOW_HTTP:-no} =~ ^([Nn][Oo]?|[Ff](alse|ALSE)?)$ ]] || trtllm_scheme=http
  trtllm_log_in
  [[ $trtllm_code != 40[13] ]] || trtllm_fail ImageAuthFailed \
    "$trtllm_registry refused the login in container.pullSecretName for $trtllm_repository, with HTTP status $trtllm_code."
  trtllm_open_private_file || return
  { cat -- "${CURL_HOME:-$HOME}/.curlrc" 2>/dev/null; echo; trtllm_curl_access; } >&7
  export CURL_HOME=$TRTLLM_SCRATCH/settings ENROOT_CONFIG_PATH=$TRTLLM_SCRATCH/settings
  ln -s -- "/proc/$BASHPID/fd/7" "$CURL_HOME/.curlrc"
}

trtllm_import() {
  [[ -z ${TRTLLM_REGISTRY_PASSWORD-} ]] || trtllm_log_curl_in || return
  trtllm_bound_squashing
  # Version 3 needs the #, does not know Docker Hub's other names, and takes a digest only as a tag.
  ENROOT_TEMP_PATH=$TMPDIR enroot import --arch "$trtllm_architecture" --output "$1" \
    "docker://$trtllm_registry#$trtllm_repository:$trtllm_version"
}
