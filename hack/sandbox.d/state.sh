# shellcheck shell=bash
# The sandbox's directory: its lock, its ports and its first configuration.

export SANDBOX_SHARED=$SANDBOX_DIR/shared
export SANDBOX_SOURCE=$SANDBOX_SHARED/TensorRT-LLM
export SANDBOX_IMAGE=$SANDBOX_SHARED/images/devel.sqsh
export SANDBOX_HOME=$SANDBOX_DIR/home
export SESSION_PATH=$SANDBOX_DIR/stand-ins:$SANDBOX_DIR/bin:$TOOLS/bin:$SYSTEM_PATH

# `down` removes the directory, so it must be certain that `up` made it.
MARKER=$SANDBOX_DIR/.trtllm-sandbox
PORTS=(
  SANDBOX_SSH_PORT ETCD_PORT ETCD_PEER_PORT APISERVER_PORT SLURMDBD_PORT SLURMCTLD_PORT
  NODE1_PORT NODE2_PORT NODE3_PORT NODE4_PORT NODE5_PORT
  REGISTRY_PORT GIT_PORT PROMETHEUS_PORT
)

is_sandbox() { [[ -O $SANDBOX_DIR && -O $MARKER ]]; }

is_configured() { [[ -e $SANDBOX_DIR/env ]]; }

require_sandbox() {
  if ! is_sandbox || ! is_configured; then
    die "there is no sandbox in $SANDBOX_DIR: run hack/sandbox up"
  fi
}

claim_directory() {
  require_plain_path SANDBOX_DIR "$SANDBOX_DIR"
  ((${#SANDBOX_DIR} <= 60)) || die "SANDBOX_DIR holds sockets, so it is limited to 60 characters: $SANDBOX_DIR"
  is_sandbox && return
  mkdir -p "$SANDBOX_DIR"
  [[ -O $SANDBOX_DIR && -z $(ls -A "$SANDBOX_DIR") ]] ||
    die "SANDBOX_DIR must be a sandbox, or a new or empty directory of your own: $SANDBOX_DIR"
  chmod 700 "$SANDBOX_DIR"
  touch "$MARKER"
}

# Held until this command exits.
lock_sandbox() {
  exec 9<"$MARKER"
  flock 9
}

# Below the kernel's ephemeral range, so that no client takes the port of a stopped service.
choose_ports() {
  local name port taken=' '
  for name in "${PORTS[@]}"; do
    while
      port=$((10000 + SRANDOM % 22000))
      [[ $taken == *" $port "* ]] || grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6
    do :; done
    taken+="$port "
    echo "$name=$port"
  done >"$SANDBOX_DIR/etc/ports"
}

load_ports() {
  local name port
  while IFS='=' read -r name port; do
    export "$name=$port"
  done <"$SANDBOX_DIR/etc/ports"
}

configure_sandbox() {
  # Whatever is here was left by an `up` that failed before it started anything.
  rm -rf "${SANDBOX_DIR:?}"/*
  mkdir -p "$SANDBOX_DIR"/{admin,bin,etc,libexec,log,run,stand-ins,var} "$SANDBOX_HOME" "$SANDBOX_SHARED"
  choose_ports
  load_ports
  configure_kubernetes
  configure_hosts
  configure_ssh
  configure_munge
  configure_accounting
  configure_slurm
  configure_registry
  configure_storage
  configure_docker
  configure_git
  configure_prometheus
  write_environment
}
