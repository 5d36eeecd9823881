#!/bin/bash
# Prints a text that sorts as the version does in PEP 440. Fails for anything but a version.
trtllm_version_key() {
  local number='([0-9]{1,18})' release stage pre post dev part
  [[ $1 =~ ^([0-9]{1,18}(\.[0-9]{1,18}){0,5})(\.?(a|b|rc)$number)?(\.post$number)?(\.dev$number)?$ ]] || return
  IFS=. read -ra release <<<"${BASH_REMATCH[1]}.0.0.0.0.0"
  stage=${BASH_REMATCH[4]} pre=${BASH_REMATCH[5]} post=${BASH_REMATCH[7]} dev=${BASH_REMATCH[9]}
  # 1.0.dev1 comes before 1.0a1, and any other 1.0 after 1.0rc1.
  [[ -n $stage ]] || { [[ -n $dev && -z $post ]] && stage=0 || stage=z; }
  for part in "${release[@]:0:6}"; do
    printf %018d $((10#$part))
  done
  printf '%.1s%018d%d%018d%d%018d' "$stage" $((10#0$pre)) $((${#post} > 0)) $((10#0$post)) \
    $((${#dev} == 0)) $((10#0$dev))
}

# Of the tags in its input, prints the newest version that is not after the argument. Fails without one.
trtllm_newest_tag() {
  local LC_ALL=C limit tag key newest='' newest_key=''
  limit=$(trtllm_version_key "$1") || return
  while read -r tag; do
    if key=$(trtllm_version_key "$tag") && [[ ! $key > $limit && $key > $newest_key ]]; then
      newest=$tag newest_key=$key
    fi
  done
  [[ -n $newest ]] && echo "$newest"
}
