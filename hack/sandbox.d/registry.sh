# shellcheck shell=bash
# A container registry with a password, a front for it that uses tokens, and the sandbox's image in it.

export SANDBOX_REGISTRY_USER=builder
# Breaks whatever passes it through a shell unquoted.
export SANDBOX_REGISTRY_PASSWORD="pa\$sword o'sandbox"

configure_registry() {
  local program
  export SANDBOX_REGISTRY=127.0.0.1:$REGISTRY_PORT
  mkdir -p "$SANDBOX_DIR/etc/enroot" "$SANDBOX_DIR/public-registries"
  cp "$PARTS/templates/registry-logins.json" "$SANDBOX_DIR/etc"
  PATH=$SESSION_PATH python3 -I -S "$PARTS/programs/hash_logins.py" "$DEBIAN/usr/bin/htpasswd" \
    <"$SANDBOX_DIR/etc/registry-logins.json" >"$SANDBOX_DIR/etc/htpasswd"
  render templates/registry.yml "$SANDBOX_DIR/etc/registry.yml"
  render templates/enroot.conf "$SANDBOX_DIR/etc/enroot/enroot.conf"
  render stand-ins/token_registry.py "$SANDBOX_DIR/libexec/token_registry.py"
  render stand-ins/curl "$SANDBOX_DIR/stand-ins/curl" 700
  for program in curl apptainer docker; do
    render stand-ins/public-registries "$SANDBOX_DIR/public-registries/$program" 700
  done
}

# One service, so that both halves stop and start together.
launch_registry() {
  # shellcheck disable=SC2016
  launch registry bash -c 'python3 -I -S "$1" & exec "${@:2}"' - "$SANDBOX_DIR/libexec/token_registry.py" \
    "$DEBIAN/usr/bin/docker-registry" serve "$SANDBOX_DIR/etc/registry.yml"
}

start_registry() {
  launch_registry
  await registry is_listening "$REGISTRY_PORT"
  await registry grep -q "$(printf ' 0300007F:%04X 00000000:0000 0A ' "$REGISTRY_PORT")" /proc/net/tcp
}

stop_registry() { kill_service registry; }

push_images() {
  local tag
  [[ ! -e $SANDBOX_DIR/var/images-pushed ]] || return 0
  tag=$(sed -n 's/^LLM_DOCKER_IMAGE=.*://p' "$HACK/miniature/jenkins/current_image_tags.properties")
  PATH=$SESSION_PATH quietly "$SANDBOX_DIR/log/push.log" python3 -I -S "$PARTS/programs/push_image.py" \
    "$REGISTRY_PORT" "$IMAGE_LAYER" "miniature/tensorrt-llm:$tag" miniature/devel:1.3.0 library/miniature:1.3.0
  touch "$SANDBOX_DIR/var/images-pushed"
}
