# shellcheck shell=bash
# etcd, kube-apiserver and kube-controller-manager. There is no kubelet, so pods never run.

export KUBECONFIG=$SANDBOX_DIR/kubeconfig
# Otherwise kubectl writes to ~/.kube.
export KUBECACHEDIR=$SANDBOX_DIR/var/kubectl

SERVING_CERTIFICATE=$SANDBOX_DIR/var/apiserver/apiserver.crt
SERVICE_ACCOUNT_KEY=$SANDBOX_DIR/etc/service-account.key

kubectl() { "$TOOLS/bin/kubectl" --request-timeout=5s "$@"; }

configure_kubernetes() {
  local ADMIN_TOKEN
  ADMIN_TOKEN=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
  echo "$ADMIN_TOKEN,admin,admin,system:masters" >"$SANDBOX_DIR/etc/tokens.csv"
  render templates/kubeconfig "$KUBECONFIG"
  render templates/egress.yaml "$SANDBOX_DIR/etc/egress.yaml"
  generate_key "$SERVICE_ACCOUNT_KEY" -t rsa -b 2048 -m PEM
}

start_etcd() {
  local client=http://127.0.0.1:$ETCD_PORT peer=http://127.0.0.1:$ETCD_PEER_PORT
  launch etcd etcd --data-dir "$SANDBOX_DIR/var/etcd" --unsafe-no-fsync --logger zap \
    --heartbeat-interval 20 --election-timeout 100 \
    --listen-client-urls "$client" --advertise-client-urls "$client" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
  await etcd is_listening "$ETCD_PORT"
}

launch_apiserver() {
  launch pod-network python3 "$PARTS/stand-ins/pod_network.py" "$SANDBOX_DIR/run/pod-network.sock"
  # The endpoint reconciler refuses a loopback address.
  launch apiserver kube-apiserver --etcd-servers "http://127.0.0.1:$ETCD_PORT" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$APISERVER_PORT" \
    --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/16 \
    --cert-dir "${SERVING_CERTIFICATE%/*}" --token-auth-file "$SANDBOX_DIR/etc/tokens.csv" \
    --egress-selector-config-file "$SANDBOX_DIR/etc/egress.yaml" \
    --authorization-mode RBAC --enable-admission-plugins PodSecurity \
    --audit-policy-file "$PARTS/templates/audit-policy.yaml" --audit-log-path "$SANDBOX_DIR/log/audit.log" \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file "$SERVICE_ACCOUNT_KEY" --service-account-signing-key-file "$SERVICE_ACCOUNT_KEY"
}

start_apiserver() {
  launch_apiserver
  await apiserver is_listening "$APISERVER_PORT"
  await apiserver kubectl get --raw /readyz
}

# A clean shutdown waits up to a minute for open watches, and all state is in etcd anyway.
stop_apiserver() { kill_service apiserver; }

start_controller_manager() {
  local controllers=namespace,garbagecollector,serviceaccount,serviceaccount-token,clusterrole-aggregation
  launch controller-manager kube-controller-manager --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false \
    --controllers "$controllers,deployment,replicaset" --kube-api-qps 200 --kube-api-burst 400 \
    --service-account-private-key-file "$SERVICE_ACCOUNT_KEY" --root-ca-file "$SERVING_CERTIFICATE"
  await controller-manager kubectl get serviceaccount default
}
