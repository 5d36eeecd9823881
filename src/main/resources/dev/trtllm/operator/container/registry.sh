#!/bin/bash
# Asks an image's registry through curl, which gets passwords and tokens only as configuration.
# shellcheck disable=SC2154
trtllm_scheme=https trtllm_token=''

trtllm_curl_setting() {
  local value=${2//\\/\\\\}
  value=${value//\"/\\\"} value=${value//$'\n'/\\n} value=${value//$'\r'/\\r}
  printf '%s = "%s"\n' "$1" "$value"
}

# Prints curl's configuration for the registry: the token once there is one, and until then the login.
trtllm_curl_access() {
  if [[ -n $trtllm_token ]]; then
    trtllm_curl_setting header "Authorization: Bearer $trtllm_token"
  elif [[ -n ${TRTLLM_REGISTRY_PASSWORD-} ]]; then
    trtllm_curl_setting user "$TRTLLM_REGISTRY_USER:$TRTLLM_REGISTRY_PASSWORD"
  fi
}

# Sets trtllm_reply to the headers and body, and trtllm_code to the status, or to 000 without one.
trtllm_request() {
  local protocols='=https'
  [[ $trtllm_scheme == https ]] || protocols='=http,https'
  trtllm_reply=$(curl --silent --show-error --location --include --proto "$protocols" --connect-timeout 30 \
    --max-time 120 --retry 2 --write-out '%{http_code}' --config <(trtllm_curl_access) "$@") || trtllm_reply=000
  trtllm_code=${trtllm_reply: -3}
}

trtllm_header() {
  grep -i "^$1:" <<<"$trtllm_reply" | tail -n 1
}

trtllm_request_manifest() {
  local docker=application/vnd.docker.distribution.manifest oci=application/vnd.oci.image
  trtllm_request --head --header "Accept: $docker.v2+json, $docker.list.v2+json, $oci.manifest.v1+json, $oci.index.v1+json" \
    -- "$trtllm_scheme://$trtllm_registry/v2/$trtllm_repository/manifests/$trtllm_version"
}

# Gets a token if the registry wants one. trtllm_code then says whether the image may be pulled.
trtllm_log_in() {
  local challenge realm query=(--data-urlencode "scope=repository:$trtllm_repository:pull")
  trtllm_token=''
  TRTLLM_REGISTRY_PASSWORD='' trtllm_request_manifest
  # A registry that did not ask for a login may refuse one.
  [[ $trtllm_code != 200 && $trtllm_code != 404 ]] || TRTLLM_REGISTRY_PASSWORD=''
  [[ $trtllm_code == 40[13] ]] || return 0
  challenge=$(trtllm_header www-authenticate)
  if [[ ${challenge,,} == *': bearer '* && $challenge =~ realm=\"([^\"]+)\" ]]; then
    realm=${BASH_REMATCH[1]}
    [[ ! $challenge =~ scope=\"([^\"]+)\" ]] || query=(--data-urlencode "scope=${BASH_REMATCH[1]}")
    [[ ! $challenge =~ service=\"([^\"]+)\" ]] || query+=(--data-urlencode "service=${BASH_REMATCH[1]}")
    trtllm_request --get "${query[@]}" -- "$realm"
    [[ $trtllm_reply =~ \"(access_)?token\"[[:space:]]*:[[:space:]]*\"([^\"]+)\" ]] || return 0
    # Some servers escape the / and = of base64 in their JSON.
    printf -v trtllm_token %b "${BASH_REMATCH[2]//\\\//\/}"
  fi
  trtllm_request_manifest
}

# Prints the repository's tags. Fails unless it has had every page.
trtllm_list_tags() {
  local origin=$trtllm_scheme://$trtllm_registry path=/v2/$trtllm_repository/tags/list page
  local tags='"tags"[[:space:]]*:[[:space:]]*\[([^]]*)' next='<([^/>]*//[^/>]*)?(/[^>]*)>; *rel="?next'
  for ((page = 0; page < 1000; page++)); do
    trtllm_request -- "$origin$path"
    [[ $trtllm_code == 200 ]] || return
    [[ ! $trtllm_reply =~ $tags ]] || tr -cs 'A-Za-z0-9_.-' '\n' <<<"${BASH_REMATCH[1]}"
    [[ $(trtllm_header link) =~ $next ]] || return 0
    path=${BASH_REMATCH[2]}
  done
  return 1
}
