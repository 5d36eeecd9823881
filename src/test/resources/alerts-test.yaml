# For `promtool test rules`. Each test lists every alert that fires, so it also shows that the others do not.
rule_files: [../../../helm/trtllm-operator/files/alerts.yaml]
evaluation_interval: 5m
tests:
  - name: a standby alone is no operator
    interval: 5m
    input_series:
      - {series: 'trtllm_operator_leader{pod="a"}', values: 1 1 stale}
      - {series: 'trtllm_operator_leader{pod="b"}', values: 0x6}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, slurm_cluster) (ALERTS{alertstate="firing"})', eval_time: 10m}
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="TrtllmOperatorAbsent"}', value: 1}]

  - name: an outage that lasts, but not a short one
    interval: 5m
    input_series:
      - &leader {series: trtllm_operator_leader, values: 1x400}
      - {series: 'trtllm_slurm_up{namespace="a", slurm_cluster="down"}', values: 1 0 0 0}
      - {series: 'trtllm_slurm_up{namespace="a", slurm_cluster="blip"}', values: 1 0 1 0}
    alert_rule_test:
      - alertname: TrtllmSlurmUnreachable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: a, slurm_cluster: down}
            exp_annotations:
              summary: SlurmCluster a/down does not answer.
              description: "Its runs wait. The Ready condition has the cause and the fix: `kubectl -n a describe trtllmcluster down`."

  - name: a cluster that waits for a person is not called unreachable
    interval: 5m
    input_series:
      - *leader
      - {series: 'trtllm_slurm_up{slurm_cluster="waiting"}', values: 1 0 0 0}
      - {series: 'trtllm_slurm_login_required{slurm_cluster="waiting"}', values: 0 1 1 1}
      - {series: 'trtllm_slurm_login_required{slurm_cluster="answered"}', values: 0 1 0 0}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="TrtllmLoginRequired", slurm_cluster="waiting"}', value: 1}]

  - name: watching that has stopped, but not an idle cluster or one that is down
    interval: 5m
    input_series:
      - *leader
      - {series: 'trtllm_slurm_last_watch_timestamp_seconds{slurm_cluster="stuck"}', values: 0x6}
      - {series: 'trtllm_slurm_up{slurm_cluster="stuck"}', values: 1x6}
      - {series: 'trtllm_slurm_last_watch_timestamp_seconds{slurm_cluster="idle"}', values: 0 0 0 600 600 1200 1200}
      - {series: 'trtllm_slurm_last_watch_timestamp_seconds{slurm_cluster="down"}', values: 0x6}
      - {series: 'trtllm_slurm_up{slurm_cluster="down"}', values: 0x6}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: [{labels: '{alertname="TrtllmSlurmUnreachable", slurm_cluster="down"}', value: 1}]
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="TrtllmSlurmUnreachable", slurm_cluster="down"}', value: 1}
          - {labels: '{alertname="TrtllmWatchStale", slurm_cluster="stuck"}', value: 1}

  - name: a certificate in its last two hours
    interval: 5m
    input_series:
      - *leader
      - {series: 'trtllm_slurm_credential_expiry_timestamp_seconds{slurm_cluster="c"}', values: 10800x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 55m}
      - expr: *firing
        eval_time: 75m
        exp_samples: [{labels: '{alertname="TrtllmCredentialsExpiring", slurm_cluster="c"}', value: 1}]

  - name: a stalled run of either kind
    interval: 5m
    input_series:
      - *leader
      - {series: 'trtllm_builds_stalled{slurm_cluster="build"}', values: 1x4}
      - {series: 'trtllm_jobs_stalled{slurm_cluster="build"}', values: 0x4}
      - {series: 'trtllm_builds_stalled{slurm_cluster="job"}', values: 0x4}
      - {series: 'trtllm_jobs_stalled{slurm_cluster="job"}', values: 2x4}
      - {series: 'trtllm_builds_stalled{slurm_cluster="neither"}', values: 0x4}
      - {series: 'trtllm_jobs_stalled{slurm_cluster="neither"}', values: 0x4}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="TrtllmRunStalled", slurm_cluster="build"}', value: 1}
          - {labels: '{alertname="TrtllmRunStalled", slurm_cluster="job"}', value: 1}

  - name: three failures in a day and no success
    interval: 5m
    input_series:
      - *leader
      - {series: 'trtllm_builds_finished_total{result="Failed", slurm_cluster="first-seen-at-1"}', values: _x300 1 2 3x20}
      - {series: 'trtllm_builds_finished_total{result="Failed", slurm_cluster="restarted"}', values: 5x300 7 0 1x20}
      - {series: 'trtllm_builds_finished_total{result="Failed", slurm_cluster="failed-over", pod="a"}', values: 0x300 2 stale}
      - {series: 'trtllm_builds_finished_total{result="Failed", slurm_cluster="failed-over", pod="b"}', values: _x305 1x20}
      - {series: 'trtllm_builds_finished_total{result="Failed", slurm_cluster="only-two"}', values: 9x300 10 11x20}
      - {series: 'trtllm_builds_finished_total{result="Failed", slurm_cluster="missed-a-scrape"}', values: 9x20 stale _x3 9x300}
      - {series: 'trtllm_builds_finished_total{result="Failed", slurm_cluster="mended"}', values: 0x300 3x20}
      - {series: 'trtllm_build_last_success_timestamp_seconds{slurm_cluster="mended"}', values: 0x305 91800x20}
      - {series: 'trtllm_build_last_success_timestamp_seconds{slurm_cluster="restarted"}', values: 60x330}
    promql_expr_test:
      - expr: *firing
        eval_time: 26h
        exp_samples:
          - {labels: '{alertname="TrtllmBuildsFailing", slurm_cluster="first-seen-at-1"}', value: 1}
          - {labels: '{alertname="TrtllmBuildsFailing", slurm_cluster="restarted"}', value: 1}
          - {labels: '{alertname="TrtllmBuildsFailing", slurm_cluster="failed-over"}', value: 1}

  - name: a run of either kind that has waited six hours
    interval: 5m
    input_series:
      - *leader
      - {series: 'trtllm_build_longest_pending_seconds{slurm_cluster="build"}', values: 0+300x80}
      - {series: 'trtllm_build_longest_pending_seconds{slurm_cluster="job"}', values: 0x80}
      - {series: 'trtllm_job_longest_pending_seconds{slurm_cluster="job"}', values: 0+300x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 6h}
      - expr: *firing
        eval_time: 6h15m
        exp_samples:
          - {labels: '{alertname="TrtllmPendingTooLong", slurm_cluster="build"}', value: 1}
          - {labels: '{alertname="TrtllmPendingTooLong", slurm_cluster="job"}', value: 1}

  - name: a channel that has missed two nights, but not one
    interval: 5m
    input_series:
      - *leader
      - {series: 'trtllm_channel_update_timestamp_seconds{slurm_cluster="two", channel="nightly"}', values: -259200x3}
      - {series: 'trtllm_channel_update_timestamp_seconds{slurm_cluster="one", channel="nightly"}', values: -172800x3}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: [{labels: '{alertname="TrtllmChannelStale", slurm_cluster="two"}', value: 1}]
