# shellcheck shell=bash
# The variables through which shells and tests find the sandbox.

VARIABLES=(
  SANDBOX_DIR KUBECONFIG KUBECACHEDIR SLURM_CONF SANDBOX_SLURM
  SANDBOX_SSH_PORT SANDBOX_SSH_USER SANDBOX_SSH_KEY SANDBOX_KNOWN_HOSTS
  SANDBOX_HOME SANDBOX_SHARED SANDBOX_SOURCE SANDBOX_IMAGE
  SANDBOX_SSHD SANDBOX_SSHD_CONFIG SANDBOX_NSS_WRAPPER SANDBOX_PAM_OATH
  SANDBOX_REGISTRY SANDBOX_REGISTRY_USER SANDBOX_REGISTRY_PASSWORD
  SANDBOX_GIT_URL SANDBOX_GIT_TOKEN SANDBOX_GIT_DIR
  SANDBOX_PROMETHEUS_URL SANDBOX_PROMETHEUS_TARGETS
)

write_environment() {
  local name programs=$SANDBOX_DIR/bin:$SANDBOX_DIR/admin:$TOOLS/bin
  {
    for name in "${VARIABLES[@]}"; do
      echo "$name=${!name}"
    done
    echo "PATH=$programs:$PATH"
  } >"$SANDBOX_DIR/env.properties"
  {
    for name in "${VARIABLES[@]}"; do
      printf 'export %s=%q\n' "$name" "${!name}"
    done
    echo "export PATH=$programs:\"\$PATH\""
  } >"$SANDBOX_DIR/env"
}
