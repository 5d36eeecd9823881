version: 0.1
# The access log is written at every level.
log:
  level: error
storage:
  filesystem:
    rootdirectory: @SANDBOX_DIR@/var/registry
http:
  addr: @SANDBOX_REGISTRY@
auth:
  htpasswd:
    realm: sandbox
    path: @SANDBOX_DIR@/etc/htpasswd
