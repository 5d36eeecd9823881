#!/bin/bash
# Prints a checkout that is there already, and pins it as Fetch would, so that it stays for the run.
# Arguments: the directory of checkouts, the end of its name, the run's pin.
for checkout in "$1"/*-"$2"; do
  [[ -d $checkout ]] && echo "${checkout##*/}" >"$3" && touch -c -- "$checkout" && [[ -d $checkout ]] &&
    echo "source=$checkout"
done 2>/dev/null
exit 0
