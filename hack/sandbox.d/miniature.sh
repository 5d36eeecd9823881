# shellcheck shell=bash
# The miniature source tree on the shared storage.

# Among the tools, which containers see too. Compiled beforehand, since they see them read-only.
PYTHON_TOOLS=$TOOLS/python

unpack_python_tools() (
  local wheel
  PATH=$SESSION_PATH
  exec 8>"$CACHE/install.lock"
  flock 8
  [[ ! -d $PYTHON_TOOLS ]] || return 0
  rm -rf "$PYTHON_TOOLS.partial"
  for wheel in "$DEBIAN"/usr/share/python-wheels/*.whl; do
    python3 -I -m zipfile --extract "$wheel" "$PYTHON_TOOLS.partial"
  done
  python3 -I -m compileall -q -d "$PYTHON_TOOLS" "$PYTHON_TOOLS.partial"
  mv "$PYTHON_TOOLS.partial" "$PYTHON_TOOLS"
)

copy_miniature() (
  unpack_python_tools
  cp -R "$HACK/miniature" "$SANDBOX_SOURCE"
  cd "$SANDBOX_SOURCE" || exit
  printf '{"server": "http://127.0.0.1:%s", "python": "%s"}\n' "$GIT_PORT" "$PYTHON_TOOLS" >scripts/sandbox.json
  # The caller's git settings and variables could sign the commit, or send it to another repository.
  env -i PATH="$SESSION_PATH" HOME="$SANDBOX_HOME" GIT_CONFIG_NOSYSTEM=1 sh -ec '
    git init --quiet --initial-branch=main
    git clean --quiet -dfX
    git add --all
    git -c user.name=Sandbox -c user.email=sandbox@localhost commit --quiet --message="Add the miniature"'
)
