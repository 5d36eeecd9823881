#!/bin/bash
# Prints an entry of the wheel index, if its wheel is still there.
[[ -f $1 ]] || exit 0
wheel=$(sed -n 's/^wheel=//p' "$1")
[[ ! -f $wheel ]] || cat -- "$1"
