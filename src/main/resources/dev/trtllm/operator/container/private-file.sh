#!/bin/bash
# Opens descriptor 7 on a file that has no name, so that it ends with its process, however that ends.
trtllm_open_private_file() {
  local file
  file=$(mktemp -p /dev/shm 2>/dev/null || mktemp) || return
  exec 7>>"$file"
  rm -f -- "$file"
}

# Opens it on a config.json of Docker's. Arguments: the registry's key, a user and a password.
trtllm_open_docker_login() {
  trtllm_open_private_file &&
    printf '{"auths": {"%s": {"auth": "%s"}}}' "$1" "$(printf %s "$2:$3" | base64 | tr -d '\n')" >&7
}
