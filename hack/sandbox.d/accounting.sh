# shellcheck shell=bash
# MariaDB, slurmdbd, and the accounts and limits in them.

MARIADB_SOCKET=$SANDBOX_DIR/run/mariadb.sock
MARIADB_OPTIONS=(
  --no-defaults "--basedir=$DEBIAN/usr" "--datadir=$SANDBOX_DIR/var/mariadb" "--tmpdir=$SANDBOX_DIR/var"
  --innodb-log-file-size=16M --innodb-flush-log-at-trx-commit=0 --innodb-flush-method=nosync
  --innodb-use-native-aio=0 --debug-no-sync
)

sacctmgr() { "$SLURM_ADMIN" sacctmgr --immediate "$@"; }

configure_accounting() {
  render templates/slurmdbd.conf "$SANDBOX_DIR/etc/slurmdbd.conf"
  quietly "$SANDBOX_DIR/log/mariadb-install.log" "$DEBIAN/usr/bin/mariadb-install-db" "${MARIADB_OPTIONS[@]}" \
    --force --skip-test-db --auth-root-authentication-method=normal
}

# root has no password, which is safe because the only way in is a socket in a private directory.
start_mariadb() {
  launch mariadb "$DEBIAN/usr/sbin/mariadbd" "${MARIADB_OPTIONS[@]}" --user="$(id -un)" \
    --skip-networking --socket="$MARIADB_SOCKET" --innodb-lock-wait-timeout=900
  await mariadb "$DEBIAN/usr/bin/mariadb" --no-defaults --socket="$MARIADB_SOCKET" --user=root --execute='select 1'
}

start_slurmdbd() {
  # Debian 13's client library would insist on TLS, even on a socket.
  launch slurmdbd SLURM_CONF="$CONTROLLER_CONF" MYSQL_UNIX_PORT="$MARIADB_SOCKET" \
    MARIADB_TLS_DISABLE_PEER_VERIFICATION=1 \
    "$SANDBOX_DIR/libexec/on-host" controller "$SLURM/usr/sbin/slurmdbd" -D
  await slurmdbd is_listening "$SLURMDBD_PORT"
  await slurmdbd sacctmgr list cluster
}

stop_slurmdbd() { terminate_service slurmdbd; }

create_accounts() {
  local log=$SANDBOX_DIR/log/sacctmgr.log
  [[ ! -e $SANDBOX_DIR/var/accounts-created ]] || return 0
  quietly "$log" sacctmgr add cluster sandbox
  quietly "$log" sacctmgr add qos one-node GrpTRES=node=1
  quietly "$log" sacctmgr add qos one-submit MaxSubmitJobsPerUser=1
  quietly "$log" sacctmgr add qos needs-gpu
  quietly "$log" sacctmgr add qos few-cpus MaxTRES=cpu=6
  quietly "$log" sacctmgr add account research
  quietly "$log" sacctmgr add user "$SANDBOX_SSH_USER" Account=research DefaultAccount=research \
    QOS=normal,one-node,one-submit,needs-gpu,few-cpus DefaultQOS=normal
  touch "$SANDBOX_DIR/var/accounts-created"
}

# Accounting knows of GPUs only once slurmctld has told it.
set_gpu_limits() {
  [[ ! -e $SANDBOX_DIR/var/gpu-limits-set ]] || return 0
  quietly "$SANDBOX_DIR/log/sacctmgr.log" sacctmgr modify qos needs-gpu set MinTRES=gres/gpu=1
  touch "$SANDBOX_DIR/var/gpu-limits-set"
}
