#!/bin/bash
# Asks the registry which tag is to stand for a version, and records that for later builds.
# shellcheck disable=SC2154,SC2034
trtllm_make_scratch
trtllm_export "${trtllm_env[@]}"
# The runtime's own configuration may name the site's proxy.
trtllm_cpus=1
[[ -n $trtllm_pulls_on_node ]] || trtllm_configure

trtllm_log_in
if [[ $trtllm_code == 200 ]]; then
  trtllm_tag=$trtllm_version
elif [[ $trtllm_code != 000 ]] && trtllm_tags=$(trtllm_list_tags); then
  trtllm_tag=$(trtllm_newest_tag "$trtllm_version" <<<"$trtllm_tags")
else
  trtllm_say "$trtllm_registry did not list the tags of $trtllm_repository"
  trtllm_tag=$(cat -- "$trtllm_record" 2>/dev/null)
fi
trtllm_say "for version $trtllm_version, the tag is ${trtllm_tag:-not known}"
trtllm_report tag "$trtllm_tag"

# Without an answer, the import says what is wrong, and the next build asks again. But Docker's nodes
# may reach what this one cannot, so its builds are spared the question for a while.
if [[ -n $trtllm_tag$trtllm_pulls_on_node ]]; then
  mkdir -p -- "${trtllm_record%/*}" && echo "$trtllm_tag" >"$trtllm_directory/tag" &&
    mv -f -- "$trtllm_directory/tag" "$trtllm_record"
fi
exit 0
