#!/bin/bash
# Keeps the caller's three streams from the profile and the set-up, and gives them to the script.
# shellcheck disable=SC2154
exec bash -l -c "$trtllm_login" 7<&0 8>&1 9>&2 </dev/null >/dev/null 2>&1
