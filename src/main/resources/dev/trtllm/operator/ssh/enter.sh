#!/bin/bash
# Requests move to descriptor 7 and replies to 8, so that neither the profile nor what it leaves
# running can eat the one or write into the other.
# shellcheck disable=SC2016
exec bash -l -c 'IFS= read -r -d "" trtllm_login <&7 && eval "$trtllm_login"' 7<&0 8>&1 </dev/null >&2
