#!/bin/sh
# both: 0027
# both: run again
[ "$1" != again ] || exec echo run again
umask
cat /proc/self/limits
grep -E '^Sig(Blk|Ign)' /proc/self/status
ls /proc/self/fd
readlink /proc/self/fd/0
nice
"$0" again
mkdir outputs && touch outputs/file && stat -c %a outputs/file out
ls -A
