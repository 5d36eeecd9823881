#!/bin/bash
# Prints a file's size, then at most so many of its bytes.
[[ -f $1 && -r $1 ]] || exit 0
echo "size=$(($(wc -c <"$1")))"
echo ---
head -c "$2" -- "$1"
