#!/usr/bin/env bash
# A CI step that creates a TrtllmBuild, and passes only if that succeeds. It prints the wheel's path.
# Give the manifest a metadata.generateName, so that each pipeline has a build of its own.
set -euo pipefail

manifest=${1:?usage: [TIMEOUT=6h] ci-gate.sh MANIFEST [KUBECTL_FLAG]...}
shift
kubectl=(kubectl "$@")

build=$("${kubectl[@]}" create --filename "$manifest" --output name)
status() { "${kubectl[@]}" get "$build" --output "jsonpath=$1"; }

# A pipeline that times out or is aborted should not leave its job on the cluster.
cancel() {
  kill "${waiting-}" 2>/dev/null || true
  "${kubectl[@]}" patch "$build" --type merge --patch '{"spec": {"cancel": true}}' >&2
}
trap cancel EXIT
trap 'exit 1' INT TERM

# Finished comes true on failure too, where a wait for Succeeded would run into the timeout.
# It runs in the background, because bash would put off its traps until a foreground command has ended.
"${kubectl[@]}" wait "$build" --for condition=Finished --timeout "${TIMEOUT:-6h}" >&2 &
waiting=$!
wait "$waiting"
trap - EXIT

if [[ $(status '{.status.phase}') != Succeeded ]]; then
  status '{.status.reason}: {.status.message}{"\n"}{.status.failure.excerpt}{"\n"}Log: {.status.logPath}{"\n"}' >&2
  exit 1
fi
status '{.status.result.wheel}{"\n"}'
