#!/bin/bash
# Prints a file from an offset on.
# shellcheck disable=SC2154
exec dd bs=256K iflag=skip_bytes "skip=$trtllm_offset" status=none <"$trtllm_file"
