# shellcheck shell=bash
# Who Slurm takes each program for.
#
# Every process has the caller's real user id, and munged vouches for the id that it sees. So there are two with one
# key, in different user namespaces: one sees the SSH account, and the other, for Slurm's daemons, sees root.

export USER_MUNGE_SOCKET=$SANDBOX_DIR/run/munged-user.sock
export DAEMON_MUNGE_SOCKET=$SANDBOX_DIR/run/munge-proxy.sock

configure_munge() {
  (umask 077 && head -c 128 /dev/urandom >"$SANDBOX_DIR/etc/munge.key")
  render programs/munge_proxy.py "$SANDBOX_DIR/libexec/munge_proxy.py"
}

# launch_munged SERVICE ID
launch_munged() {
  # --force, because munged objects to a socket that other users cannot reach.
  launch "$1" unshare --map-user="$2" --map-group="$2" \
    "$DEBIAN/usr/sbin/munged" --foreground --force --socket "$SANDBOX_DIR/run/$1.sock" --origin 127.0.0.1 \
    --key-file "$SANDBOX_DIR/etc/munge.key" --pid-file "$SANDBOX_DIR/var/$1.pid" --seed-file "$SANDBOX_DIR/var/$1.seed"
}

start_munge() {
  launch_munged munged-user "$ACCOUNT_ID"
  launch_munged munged-root 0
  launch munge-proxy python3 -I -S "$SANDBOX_DIR/libexec/munge_proxy.py" \
    "$DAEMON_MUNGE_SOCKET" "$SANDBOX_DIR/run/munged-root.sock"
  await munged-user "$DEBIAN/usr/bin/munge" --no-input --socket "$USER_MUNGE_SOCKET"
  await munged-root "$DEBIAN/usr/bin/munge" --no-input --socket "$SANDBOX_DIR/run/munged-root.sock"
  await munge-proxy "$DEBIAN/usr/bin/munge" --no-input --socket "$DAEMON_MUNGE_SOCKET"
}
