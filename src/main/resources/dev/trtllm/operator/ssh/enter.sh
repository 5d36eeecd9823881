#!/bin/bash
# Requests move to descriptor 7, so that a profile that reads its input cannot eat them.
# shellcheck disable=SC2016
exec bash -l -c 'IFS= read -r -d "" trtllm_login <&7 && eval "$trtllm_login"' 7<&0 </dev/null 2>&1
