# shellcheck shell=bash
# slurmctld and the compute nodes.
#
# Nothing here reloads a slurmd or clears slurmctld's state. Doing both has taken a whole machine down.

export SLURM_CONF=$SANDBOX_DIR/etc/slurm.conf
export CONTROLLER_CONF=$SANDBOX_DIR/etc/slurm-controller.conf
NODE_CONF=$SANDBOX_DIR/etc/slurm-node.conf
SLURM_ADMIN=$SANDBOX_DIR/admin/slurm-admin
OFFLINE_NODE=node5

SLURM_COMMANDS=(sacct sacctmgr salloc sattach sbatch sbcast scancel scontrol sdiag sinfo sprio squeue sreport srun sshare sstat)

configure_slurm() {
  local COMMAND device
  mkdir -p "$SANDBOX_DIR"/var/{slurmctld,dev} "${NODES[@]/#/$SANDBOX_DIR/var/}"
  # Slurm wants a device for each GPU, but any will do.
  for device in "$SANDBOX_DIR"/var/dev/nvidia{0..7}; do
    ln -s /dev/null "$device"
  done
  # A daemon must run as the user that its file names. A slurmd without root can only start jobs as itself.
  SLURM_USER=root MUNGE_SOCKET=$USER_MUNGE_SOCKET render templates/slurm.conf "$SLURM_CONF"
  SLURM_USER=slurm MUNGE_SOCKET=$DAEMON_MUNGE_SOCKET render templates/slurm.conf "$CONTROLLER_CONF"
  SLURM_USER=$SANDBOX_SSH_USER MUNGE_SOCKET=$DAEMON_MUNGE_SOCKET render templates/slurm.conf "$NODE_CONF"
  render templates/gres.conf "$SANDBOX_DIR/etc/gres.conf"
  [[ $SANDBOX_SLURM == 22.05 ]] || render templates/cgroup.conf "$SANDBOX_DIR/etc/cgroup.conf"
  echo "$SANDBOX_SLURM" >"$SLURM_VERSION_FILE"
  render programs/slurm-admin "$SLURM_ADMIN" 700
  render programs/slurm_relay.py "$SANDBOX_DIR/libexec/slurm_relay.py"
  render programs/task-prolog "$SANDBOX_DIR/libexec/task-prolog" 700
  for COMMAND in "${SLURM_COMMANDS[@]}"; do
    render programs/slurm-command "$SANDBOX_DIR/bin/$COMMAND" 700
  done
}

start_slurmctld() {
  launch slurmctld SLURM_CONF="$CONTROLLER_CONF" "$SANDBOX_DIR/libexec/on-host" controller "$SLURM/usr/sbin/slurmctld" -D
  await slurmctld is_listening "$SLURMCTLD_PORT"
  await slurmctld "$SANDBOX_DIR/bin/sinfo"
}

stop_slurmctld() { terminate_service slurmctld; }

launch_node() {
  local options=(--own-pids)
  if ! is_running "$1"; then
    mark_down "$1"
    forget_running_containers "$1"
  fi
  if [[ $1 == "$OFFLINE_NODE" ]]; then
    options+=(--own-network)
    launch slurm-relay python3 -I -S "$SANDBOX_DIR/libexec/slurm_relay.py" outside
    await slurm-relay is_listening "$NODE5_PORT"
  fi
  launch "$1" SLURM_CONF="$NODE_CONF" "$SANDBOX_DIR/libexec/on-host" "${options[@]}" "$1" \
    "$SLURM/usr/sbin/slurmd" -D -N "$1" -d "$SLURM/usr/sbin/slurmstepd"
}

await_node() {
  local port=${1^^}_PORT
  await "$1" is_listening "${!port}"
  # With slurmctld stopped there is nothing to register with.
  if is_running slurmctld; then
    await "$1" is_registered "$1"
  fi
}

start_nodes() {
  local node
  for node; do
    launch_node "$node"
  done
  for node; do
    await_node "$node"
  done
}

is_registered() {
  local node
  node=$("$SANDBOX_DIR/bin/scontrol" --oneliner show node "$1") &&
    [[ ! $node =~ \ State=[A-Z_+]*(DOWN|UNKNOWN|NOT_RESPONDING|INVALID) ]]
}

# Like a power cut: the node's jobs die with it.
stop_node() {
  kill_service "$1"
  [[ $1 != "$OFFLINE_NODE" ]] || kill_service slurm-relay
  mark_down "$1"
}

# Left alone, slurmctld is slow to notice, and after a quick restart it goes on believing in the dead jobs.
mark_down() {
  if is_running slurmctld; then
    "$SLURM_ADMIN" scontrol update NodeName="$1" State=DOWN Reason="powered off"
  fi
}

# Gives jobs a moment to run their traps, which may clean up outside the sandbox.
cancel_jobs() {
  local deadline=$((SECONDS + 4))
  is_running slurmctld || return 0
  timeout 5 "$SANDBOX_DIR/bin/scancel" --user="$SANDBOX_SSH_USER" 2>/dev/null || return 0
  while ((SECONDS < deadline)) && [[ -n $(timeout 2 "$SANDBOX_DIR/bin/squeue" --noheader 2>/dev/null) ]]; do
    sleep 0.1
  done
}
