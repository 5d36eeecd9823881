# shellcheck shell=bash
# The miniature source tree on the shared storage.

copy_miniature() (
  cp -R "$HACK/miniature" "$SANDBOX_SOURCE"
  cd "$SANDBOX_SOURCE" || exit
  # The caller's git settings and variables could sign the commit, or send it to another repository.
  env -i PATH="$SESSION_PATH" HOME="$SANDBOX_HOME" GIT_CONFIG_NOSYSTEM=1 sh -ec '
    git init --quiet --initial-branch=main
    git clean --quiet -dfX
    git add --all
    git -c user.name=Sandbox -c user.email=sandbox@localhost commit --quiet --message="Add the miniature"'
)
