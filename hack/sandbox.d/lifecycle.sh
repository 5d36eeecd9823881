# shellcheck shell=bash
# The order in which services start and end.

STOPPABLE=(sshd slurmctld slurmdbd apiserver "${NODES[@]}" registry git prometheus)

sandbox_up() {
  install_tools
  install_newer_slurm
  require_namespaces
  claim_directory
  lock_sandbox
  is_configured || configure_sandbox
  load_ports
  [[ -e $SLURM_VERSION_FILE ]] || die "an older hack/sandbox made $SANDBOX_DIR: run hack/sandbox down first"
  require_same_slurm

  # The API server is the slowest to start, so Slurm starts meanwhile.
  start_etcd
  launch_apiserver
  launch_registry
  launch_git
  start_sshd
  start_munge
  start_mariadb
  start_slurmdbd
  create_accounts
  start_slurmctld
  set_gpu_limits
  start_nodes "${NODES[@]}"
  start_registry
  push_images
  start_git
  start_apiserver
  start_controller_manager
  say "up in $SANDBOX_DIR; to use it: eval \"\$(hack/sandbox env)\""
}

require_namespaces() {
  unshare --map-user="$ACCOUNT_ID" --uts --net --pid --fork --mount-proc true ||
    die "the compute nodes and Apptainer need Linux namespaces, which this machine or container does not allow"
}

sandbox_down() {
  local service
  if ! is_sandbox; then
    say "there is no sandbox in $SANDBOX_DIR"
    return
  fi
  lock_sandbox
  kill_service sshd
  cancel_jobs
  # The nodes go first, so that no slurmd outlives the controller's state.
  for service in "${NODES[@]}" "$SANDBOX_DIR"/run/*.pid; do
    kill_service "$(basename "$service" .pid)"
  done
  kill_session_orphans
  # Tests leave directories that their owner may not write to.
  chmod -R u+rwX "$SANDBOX_DIR" 2>/dev/null || true
  rm -rf --one-file-system "$SANDBOX_DIR"
}

select_service() {
  [[ $1 =~ ^[a-z0-9]+$ && " ${STOPPABLE[*]} " == *" $1 "* ]] || die "unknown service '$1'; choose one of: ${STOPPABLE[*]}"
  require_sandbox
  require_same_slurm
  lock_sandbox
  load_ports
}

sandbox_stop() {
  select_service "$1"
  if [[ $1 == node* ]]; then stop_node "$1"; else "stop_$1"; fi
}

sandbox_start() {
  select_service "$1"
  if [[ $1 == node* ]]; then start_nodes "$1"; else "start_$1"; fi
}
