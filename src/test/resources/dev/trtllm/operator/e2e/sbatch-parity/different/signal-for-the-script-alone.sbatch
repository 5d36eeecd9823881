#!/bin/bash
# manual: a second later
# sbatch: out=CONT\nUSR1\nsent\n
# here: out=sent\nUSR1\n
exec 3<> <(:)
trap 'echo CONT' CONT
trap 'echo USR1; echo >&3' USR1
# The process that scancel --batch signals. Unlike scancel, kill returns only once it has.
read -r _ _ _ _ leader _ </proc/$$/stat
kill -CONT "$leader"
kill -USR1 "$leader"
echo sent
read -r -u 3
