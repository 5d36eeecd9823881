# shellcheck shell=bash
# The login node: sshd, its keys, and the home directory of its sessions.

export SANDBOX_SSH_KEY=$SANDBOX_DIR/etc/id_ed25519
export SANDBOX_KNOWN_HOSTS=$SANDBOX_DIR/etc/known_hosts
export SANDBOX_SSHD=$SANDBOX_DIR/libexec/sshd
export SANDBOX_SSHD_CONFIG=$SANDBOX_DIR/etc/sshd_config
export SANDBOX_NSS_WRAPPER=$DEBIAN_LIB/libnss_wrapper.so
export SANDBOX_PAM_OATH=$DEBIAN/lib/$HOSTTYPE-linux-gnu/security/pam_oath.so

generate_key() { PATH=$SESSION_PATH ssh-keygen -q -N '' -C sandbox -f "$@"; }

configure_ssh() {
  local host_key=$SANDBOX_DIR/etc/ssh_host_ed25519_key
  generate_key "$host_key" -t ed25519
  generate_key "$SANDBOX_SSH_KEY" -t ed25519
  cp "$SANDBOX_SSH_KEY.pub" "$SANDBOX_DIR/etc/authorized_keys"
  echo "[127.0.0.1]:$SANDBOX_SSH_PORT,[localhost]:$SANDBOX_SSH_PORT $(cut -d' ' -f1,2 "$host_key.pub")" >"$SANDBOX_KNOWN_HOSTS"
  render templates/sshd_config "$SANDBOX_SSHD_CONFIG"
  render programs/sshd "$SANDBOX_SSHD" 700
  render templates/profile "$SANDBOX_HOME/.profile"
  render templates/zshenv "$SANDBOX_HOME/.zshenv"
}

start_sshd() {
  launch sshd "$SANDBOX_SSHD" -D -e -f "$SANDBOX_SSHD_CONFIG"
  await sshd is_listening "$SANDBOX_SSH_PORT"
}

stop_sshd() { kill_service sshd; }

# What a session left in the background has no parent to find it by, but has the mark from sshd_config.
kill_session_orphans() {
  local pid pids
  mapfile -t pids < <(grep -lszxF "SANDBOX_SESSION=$SANDBOX_DIR" /proc/[0-9]*/environ | cut -d/ -f3)
  for pid in "${pids[@]}"; do
    kill_tree "$pid"
  done
}
