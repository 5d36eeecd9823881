#!/bin/bash
# Marks where the script's own output begins, as the account's shell may have printed before.
# shellcheck disable=SC2154
exec <&7 >&8 2>&9 7<&- 8>&- 9>&-
printf %s "$trtllm_mark"
[[ -t 1 ]] || printf %s "$trtllm_mark" >&2
