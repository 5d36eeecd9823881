#!/bin/bash
# Stands first on PATH under a command's name. Each of that command's rules may act before the real
# one runs, exit in its place, or add to the edits that sed makes to its answer.
# shellcheck disable=SC2317,SC2329
command=${0##*/} home=${0%/bin/*} arguments=("$@") edits=()
# Jobs inherit sbatch's PATH, and must get the real commands.
PATH=${PATH//"$home/bin:"/}

real() { "$command" "${arguments[@]}"; }

about() { [[ ${arguments[*]} == *"$1"* ]]; }

unspent() { [[ ! -s $rule.hits ]]; }

hit() { echo >>"$rule.hits"; }

# Bounded, so that a failed test leaves nothing waiting.
gate() {
  local deadline=$((SECONDS + 600))
  until [[ -e $rule.open ]] || ((SECONDS > deadline)); do sleep 0.2; done
}

fail() {
  echo "$1" >&2
  exit 1
}

# Runs the real command once the gate opens, long after the caller has had its answer.
later() {
  set -m
  { gate && real >"$rule.partial" && mv "$rule.partial" "$rule.late"; } </dev/null >/dev/null 2>&1 &
}

echo "$*" >>"$home/calls/$command"
for rule in "$home/rules/$command"/*.rule; do
  # shellcheck disable=SC1090
  [[ ! -e $rule ]] || source "$rule"
done
((${#edits[@]})) || exec "$command" "$@"
real | sed "${edits[@]}"
exit "${PIPESTATUS[0]}"
