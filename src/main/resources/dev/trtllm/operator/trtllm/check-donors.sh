#!/bin/bash
# Says whether earlier wheels are on record. Arguments: their directory, then ids of blobs, of which
# it prints those that are in the source of any.
manifests=("$1"/*/manifest)
[[ -f ${manifests[0]} ]] || exit 0
echo any=yes
[[ ! -e $1/.nodes-have-git ]] || echo git=yes
shift
(($#)) || exit 0
echo ---
LC_ALL=C grep -ohaF "${@/#/--regexp=}" -- "${manifests[@]}" 2>/dev/null
exit 0
