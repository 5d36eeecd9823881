# shellcheck shell=bash
# The host names and accounts of the login node, the controller and the compute nodes.

export SANDBOX_SSH_USER=alice ACCOUNT_ID=4242 SLURM_ID=4000
NODES=(node1 node2 node3 node4 node5)

configure_hosts() {
  { echo "127.0.0.1 localhost login controller ${NODES[*]}" && cat /etc/hosts; } >"$SANDBOX_DIR/etc/hosts"
  cat >"$SANDBOX_DIR/etc/passwd" <<PASSWD
$SANDBOX_SSH_USER:x:$ACCOUNT_ID:$ACCOUNT_ID::$SANDBOX_HOME:/bin/bash
slurm:x:$SLURM_ID:$SLURM_ID::/nonexistent:/usr/sbin/nologin
root:x:0:0::/root:/bin/bash
nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin
PASSWD
  printf '%s:x:%s:\n' "$SANDBOX_SSH_USER" "$ACCOUNT_ID" slurm "$SLURM_ID" root 0 nogroup 65534 >"$SANDBOX_DIR/etc/group"
  render programs/on-host "$SANDBOX_DIR/libexec/on-host" 700
}
