# shellcheck shell=bash
# The compute nodes' `docker` command, and Podman behind it.

configure_docker() {
  local file
  mkdir -p "$SANDBOX_DIR/etc/containers"
  for file in containers.conf registries.conf policy.json; do
    render "templates/$file" "$SANDBOX_DIR/etc/containers/$file"
  done
  render programs/podman "$SANDBOX_DIR/libexec/podman" 700
  render stand-ins/docker "$SANDBOX_DIR/stand-ins/docker" 700
  touch "$SANDBOX_DIR/log/docker.log"
}

# A boot empties /run, which is how Podman learns that the node's containers have died.
forget_running_containers() { rm -rf "$SANDBOX_DIR/run/${1:?}"; }
