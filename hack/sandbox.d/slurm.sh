# shellcheck shell=bash
# munged, slurmctld and the two compute nodes.
#
# Nothing here reloads a slurmd or clears slurmctld's state. Doing both has taken a whole machine down.

export SLURM_CONF=$SANDBOX_DIR/etc/slurm.conf
export MUNGE_SOCKET=$SANDBOX_DIR/run/munge.sock

SLURM_COMMANDS=(sacct sacctmgr salloc sattach sbatch sbcast scancel scontrol sdiag sinfo sprio squeue sreport srun sshare sstat)

configure_slurm() {
  local COMMAND device
  mkdir -p "$SANDBOX_DIR"/var/{slurmctld,node1,node2,dev}
  # Slurm wants a device for each GPU, but any will do.
  for device in "$SANDBOX_DIR"/var/dev/nvidia{0..7}; do
    ln -s /dev/null "$device"
  done
  (umask 077 && head -c 128 /dev/urandom >"$SANDBOX_DIR/etc/munge.key")
  render templates/slurm.conf "$SLURM_CONF"
  render templates/gres.conf "$SANDBOX_DIR/etc/gres.conf"
  { echo "127.0.0.1 localhost controller node1 node2" && cat /etc/hosts; } >"$SANDBOX_DIR/etc/hosts"
  render programs/on-host "$SANDBOX_DIR/libexec/on-host" 700
  for COMMAND in "${SLURM_COMMANDS[@]}"; do
    render programs/slurm-command "$SANDBOX_DIR/bin/$COMMAND" 700
  done
}

start_munged() {
  # --force, because munged objects to a socket that other users cannot reach.
  launch munged "$DEBIAN/usr/sbin/munged" --foreground --force --socket "$MUNGE_SOCKET" --origin 127.0.0.1 \
    --key-file "$SANDBOX_DIR/etc/munge.key" --pid-file "$SANDBOX_DIR/var/munged.pid" \
    --seed-file "$SANDBOX_DIR/var/munged.seed"
  await munged "$DEBIAN/usr/bin/munge" --no-input --socket "$MUNGE_SOCKET"
}

start_slurmctld() {
  launch slurmctld SLURM_CONF="$SLURM_CONF" "$SANDBOX_DIR/libexec/on-host" controller "$DEBIAN/usr/sbin/slurmctld" -D
  await slurmctld is_listening "$SLURMCTLD_PORT"
  await slurmctld "$SANDBOX_DIR/bin/sinfo"
}

stop_slurmctld() { terminate_service slurmctld; }

launch_node() {
  # -b reports a reboot, so that slurmctld gives up at once on the jobs that died with the node.
  launch "$1" SLURM_CONF="$SLURM_CONF" "$SANDBOX_DIR/libexec/on-host" --own-pids "$1" \
    "$DEBIAN/usr/sbin/slurmd" -D -b -N "$1" -d "$DEBIAN/usr/sbin/slurmstepd"
}

start_node() {
  local port=${1^^}_PORT
  launch_node "$1"
  await "$1" is_listening "${!port}"
  # With slurmctld stopped there is nothing to register with.
  if is_running slurmctld; then
    await "$1" is_registered "$1"
  fi
}

# A drained node counts: somebody asked for that, and starting it does not undo it.
is_registered() {
  [[ $("$SANDBOX_DIR/bin/sinfo" --noheader --partition=batch --nodes="$1" --format=%t) =~ ^(idle|mix|alloc|comp|drain|drng|plnd)-?$ ]]
}

start_node1() { start_node node1; }
start_node2() { start_node node2; }

# Like a power cut: the node's jobs die with it.
stop_node1() { kill_service node1; }
stop_node2() { kill_service node2; }

# Gives jobs a moment to run their traps, which may clean up outside the sandbox.
cancel_jobs() {
  local deadline=$((SECONDS + 4))
  is_running slurmctld || return 0
  timeout 5 "$SANDBOX_DIR/bin/scancel" --user="$SANDBOX_SSH_USER" 2>/dev/null || return 0
  while ((SECONDS < deadline)) && [[ -n $(timeout 2 "$SANDBOX_DIR/bin/squeue" --noheader 2>/dev/null) ]]; do
    sleep 0.1
  done
}
