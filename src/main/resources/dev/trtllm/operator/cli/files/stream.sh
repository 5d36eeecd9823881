#!/bin/bash
# Prints a file from an offset on. The shell then goes, so that the output ends where the file does.
dd bs=256K iflag=skip_bytes "skip=$2" status=none <"$1"
kill -KILL $$
