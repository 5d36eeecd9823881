#!/bin/bash
# Says what keeps this login from being used. Argument: a directory in workDir to write to.
for command in sbatch squeue scontrol scancel; do
  type "$command" >/dev/null 2>&1 || { echo "missing=$command" && echo "path=$PATH" && exit; }
done
type sacct >/dev/null 2>&1 && echo sacct=yes

# A link and a byte, since a full disk can allow one and not the other.
probe=$1/.probe.$HOSTNAME.$$
error=$({ mkdir -p -- "$1" && echo probe >"$probe" && ln -sf probe "$probe.link"; } 2>&1) ||
  echo "unwritable=${error##*: }"
rm -f -- "$probe" "$probe.link"
