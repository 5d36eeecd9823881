groups:
  - name: trtllm-operator
    rules:
      - alert: TrtllmOperatorAbsent
        expr: absent(trtllm_operator_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No trtllm-operator replica is leading, or none is scraped.
          description: >-
            Slurm jobs go on, but none is submitted, cancelled or reported. Read the logs of the pods in
            `kubectl get pods -A -l app.kubernetes.io/name=trtllm-operator`.

      - alert: TrtllmSlurmUnreachable
        expr: |
          max by (namespace, slurm_cluster) (trtllm_slurm_up) == 0
          unless
          max by (namespace, slurm_cluster) (trtllm_slurm_login_required) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: SlurmCluster {{ $labels.namespace }}/{{ $labels.slurm_cluster }} does not answer.
          description: >-
            Its runs wait. The Ready condition has the cause and the fix:
            `kubectl -n {{ $labels.namespace }} describe trtllmcluster {{ $labels.slurm_cluster }}`.

      - alert: TrtllmLoginRequired
        expr: max by (namespace, slurm_cluster) (trtllm_slurm_login_required) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: SlurmCluster {{ $labels.namespace }}/{{ $labels.slurm_cluster }} waits for a person to log in.
          description: >-
            Its jobs go on, but none is submitted, cancelled or reported. Run
            `kubectl trtllm login --cluster {{ $labels.slurm_cluster }} -n {{ $labels.namespace }}`.

      - alert: TrtllmWatchStale
        # An idle cluster has a round every ten minutes, and one that does not answer has the alert above.
        expr: |
          time() - max by (namespace, slurm_cluster) (trtllm_slurm_last_watch_timestamp_seconds) > 15 * 60
          unless
          max by (namespace, slurm_cluster) (trtllm_slurm_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The operator has stopped watching the jobs on {{ $labels.namespace }}/{{ $labels.slurm_cluster }}.
          description: >-
            The statuses of its runs are out of date. Look for "Unexpected fault" in the operator's log, and
            restart the operator, which affects no job.

      - alert: TrtllmCredentialsExpiring
        # Two hours, because some sites issue certificates for a day or less.
        expr: max by (namespace, slurm_cluster) (trtllm_slurm_credential_expiry_timestamp_seconds) - time() < 2 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The SSH certificate of {{ $labels.namespace }}/{{ $labels.slurm_cluster }} expires within two hours, or has expired.
          description: Store a new one under `ssh-certificate` in the cluster's Secret. No restart is needed.

      - alert: TrtllmRunStalled
        expr: sum by (namespace, slurm_cluster) (trtllm_builds_stalled + trtllm_jobs_stalled) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A run on {{ $labels.namespace }}/{{ $labels.slurm_cluster }} cannot go on without a person.
          description: >-
            Find it with `kubectl -n {{ $labels.namespace }} get trtllmbuilds,slurmjobs`, and do what its
            status.message says.

      - alert: TrtllmBuildsFailing
        # increase() alone would miss the failures that a series had counted before its first scrape.
        expr: |
          round(sum by (namespace, slurm_cluster) (
            (
              max_over_time(trtllm_builds_finished_total{result="Failed"}[1d])
              unless last_over_time(trtllm_builds_finished_total{result="Failed"}[1h] offset 1d)
              unless resets(trtllm_builds_finished_total{result="Failed"}[1d]) > 0
            )
            or increase(trtllm_builds_finished_total{result="Failed"}[1d])
          )) >= 3
          unless
          max by (namespace, slurm_cluster) (max_over_time(trtllm_build_last_success_timestamp_seconds[1d])) > time() - 86400
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} builds on {{ $labels.namespace }}/{{ $labels.slurm_cluster }} failed within a day, and none succeeded."
          description: >-
            Look for a common REASON in `kubectl -n {{ $labels.namespace }} get trtllmbuilds`, then read
            status.failure of the latest.

      - alert: TrtllmChannelStale
        # So that a nightly can fail once. For a channel that moves less often, change the time.
        expr: time() - max by (namespace, slurm_cluster, channel) (trtllm_channel_update_timestamp_seconds) > 60 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Channel {{ $labels.channel }} of {{ $labels.namespace }}/{{ $labels.slurm_cluster }} has had no new good build for 60 hours.
          description: >-
            Its message in status.channels says what keeps the newest build out:
            `kubectl -n {{ $labels.namespace }} describe trtllmcluster {{ $labels.slurm_cluster }}`. If there is no
            newer build, look at the CronJob.

      - alert: TrtllmPendingTooLong
        expr: |
          max by (namespace, slurm_cluster) (trtllm_build_longest_pending_seconds) > 6 * 3600
          or
          max by (namespace, slurm_cluster) (trtllm_job_longest_pending_seconds) > 6 * 3600
        for: 5m
        labels: {severity: info}
        annotations:
          summary: A run on {{ $labels.namespace }}/{{ $labels.slurm_cluster }} has been pending for over six hours.
          description: >-
            See its REASON in `kubectl -n {{ $labels.namespace }} get trtllmbuilds,slurmjobs`. A shorter
            slurm.timeLimit or another slurm.partition can be set while it waits.
