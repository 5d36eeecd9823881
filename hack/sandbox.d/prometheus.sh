# shellcheck shell=bash
# Prometheus, with the chart's alerts. Few tests need it, so it runs only after `start prometheus`.

export SANDBOX_PROMETHEUS_TARGETS=$SANDBOX_DIR/etc/prometheus-targets

configure_prometheus() {
  export SANDBOX_PROMETHEUS_URL=http://127.0.0.1:$PROMETHEUS_PORT
  mkdir -p "$SANDBOX_PROMETHEUS_TARGETS"
  render templates/prometheus.yml "$SANDBOX_DIR/etc/prometheus.yml"
}

start_prometheus() {
  [[ -v PROMETHEUS_PORT ]] || die "an older hack/sandbox made $SANDBOX_DIR: run hack/sandbox down and up first"
  launch prometheus prometheus --config.file "$SANDBOX_DIR/etc/prometheus.yml" \
    --storage.tsdb.path "$SANDBOX_DIR/var/prometheus" --web.listen-address "127.0.0.1:$PROMETHEUS_PORT"
  await prometheus "$TOOLS/bin/promtool" query instant "http://127.0.0.1:$PROMETHEUS_PORT" up
}

stop_prometheus() { terminate_service prometheus; }
