# shellcheck shell=bash
# The git server, with its repositories and its package index.

export SANDBOX_GIT_DIR=$SANDBOX_SHARED/git/miniature.git

configure_git() {
  export SANDBOX_GIT_URL=http://127.0.0.1:$GIT_PORT/miniature.git
  SANDBOX_GIT_TOKEN=token-$(od -An -N12 -tx1 /dev/urandom | tr -d ' ')
  export SANDBOX_GIT_TOKEN
  render programs/git_server.py "$SANDBOX_DIR/libexec/git_server.py"
  render stand-ins/git-lfs-authenticate "$SANDBOX_DIR/stand-ins/git-lfs-authenticate" 700
  # The caller's git settings and variables could sign the commits, or send them to another repository.
  quietly "$SANDBOX_DIR/log/repositories.log" env -i PATH="$SESSION_PATH" HOME="$SANDBOX_HOME" GIT_CONFIG_NOSYSTEM=1 \
    "$PARTS/programs/make-repositories" "$SANDBOX_SOURCE" "$SANDBOX_GIT_DIR" "$SANDBOX_DIR/var/repositories"
  PATH=$SESSION_PATH python3 -I "$PARTS/programs/make_packages.py" "${SANDBOX_GIT_DIR%/*}/packages"
}

launch_git() { launch git python3 -I -S "$SANDBOX_DIR/libexec/git_server.py"; }

start_git() {
  launch_git
  await git is_listening "$GIT_PORT"
}

stop_git() { kill_service git; }
