# shellcheck shell=bash
# A container registry with a password, and the sandbox's image in it.

export SANDBOX_REGISTRY_USER=builder
# Breaks whatever passes it through a shell unquoted.
export SANDBOX_REGISTRY_PASSWORD="pa\$sword o'sandbox"

configure_registry() {
  export SANDBOX_REGISTRY=127.0.0.1:$REGISTRY_PORT
  "$DEBIAN/usr/bin/htpasswd" -niB -C 4 "$SANDBOX_REGISTRY_USER" <<<"$SANDBOX_REGISTRY_PASSWORD" >"$SANDBOX_DIR/etc/htpasswd"
  render templates/registry.yml "$SANDBOX_DIR/etc/registry.yml"
}

launch_registry() { launch registry "$DEBIAN/usr/bin/docker-registry" serve "$SANDBOX_DIR/etc/registry.yml"; }

start_registry() {
  launch_registry
  await registry is_listening "$REGISTRY_PORT"
}

stop_registry() { kill_service registry; }

push_images() {
  local tag
  [[ ! -e $SANDBOX_DIR/var/images-pushed ]] || return 0
  tag=$(sed -n 's/^LLM_DOCKER_IMAGE=.*://p' "$HACK/miniature/jenkins/current_image_tags.properties")
  PATH=$SESSION_PATH quietly "$SANDBOX_DIR/log/push.log" python3 -I -S "$PARTS/programs/push_image.py" \
    "$REGISTRY_PORT" "$IMAGE_LAYER" "miniature/tensorrt-llm:$tag" miniature/devel:1.3.0
  touch "$SANDBOX_DIR/var/images-pushed"
}
