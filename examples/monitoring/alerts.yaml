# Alert rules for Prometheus. docs/monitoring.md says what to do about each.
# Give each cluster's coordinators a job of their own. The rules drop `instance`, so that a new leader does not start their timers again.
groups:
  - name: coordinator-leader
    rules:
      - alert: CoordinatorsAbsent
        expr: absent(coordinator_leader)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No coordinator answers Prometheus.}
      - alert: CoordinatorNoLeader
        expr: max by (job) (coordinator_leader) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "No coordinator leads, so nothing is assigned or replaced."}
      - alert: CoordinatorNoStandby
        expr: max by (job) (coordinator_candidates) < 2
        for: 15m
        labels: {severity: warning}
        annotations: {summary: No coordinator stands by to take over.}
      - alert: CoordinatorLeaderFlapping
        expr: sum by (job) (increase(coordinator_terms_total[15m])) > 4
        labels: {severity: warning}
        annotations: {summary: 'The leader has changed about {{ $value | printf "%.0f" }} times in 15 minutes.'}
      - alert: CoordinatorLeaderStalled
        expr: max by (job) (coordinator_busy_seconds) > 60
        labels: {severity: critical}
        annotations: {summary: "The leader has finished no cycle for {{ $value | humanizeDuration }}."}
      - alert: CoordinatorCyclesFailing
        expr: sum by (job) (increase(coordinator_cycle_failures_total[10m])) > 2
        labels: {severity: warning}
        annotations: {summary: The leader keeps having to start again from what etcd holds.}
      - alert: CoordinatorFailoversSlow
        expr: histogram_quantile(0.9, sum by (job, le) (rate(coordinator_failover_duration_seconds_bucket[15m]))) > 10
        labels: {severity: warning}
        annotations: {summary: "A tenth of failovers left a partition without a primary for over {{ $value | humanizeDuration }}."}

  - name: coordinator-work
    rules:
      - alert: CoordinatorReplicasUnplaced
        expr: max by (job, set) (coordinator_set_troubled_replicas{trouble="unplaced"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Replicas of set {{ $labels.set }} have no worker: {{ $value }}."}
      - alert: CoordinatorReplicasFailing
        expr: max by (job, set) (coordinator_set_troubled_replicas{trouble="failing"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Replicas of set {{ $labels.set }} keep failing: {{ $value }}."}
      - alert: CoordinatorReplicasStuck
        expr: max by (job, set) (coordinator_set_troubled_replicas{trouble="stuck"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Replicas of set {{ $labels.set }} will not stop: {{ $value }}."}
      - alert: CoordinatorLeftPaused
        expr: max by (job) (coordinator_paused) == 1
        for: 4h
        labels: {severity: warning}
        annotations: {summary: Moves have been paused for four hours.}
      - alert: CoordinatorJobWaitingLong
        expr: max by (job) (coordinator_longest_job_wait_seconds) > 3600
        labels: {severity: warning}
        annotations: {summary: "A job has waited for room for {{ $value | humanizeDuration }}."}
      - alert: CoordinatorQueueBelowShare
        expr: max by (job, queue, pool, resource) (coordinator_queue_used / (coordinator_queue_fair_share > 0)) < 0.5
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Queue {{ $labels.queue }} has {{ $value | humanizePercentage }} of its share of {{ $labels.resource }} in pool {{ $labels.pool }}."}
      - alert: CoordinatorReservationsInTrouble
        expr: max by (job, state) (coordinator_reservations{state=~"atRisk|dropped"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Reservations are {{ $labels.state }}: {{ $value }}."}

  - name: coordinator-etcd
    rules:
      - alert: CoordinatorDamagedRecords
        expr: max by (job) (coordinator_damaged_records) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The leader ignores records that it cannot use: {{ $value }}."}
      - alert: CoordinatorCommitsSlow
        expr: histogram_quantile(0.9, sum by (job, le) (rate(coordinator_commit_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "A tenth of the leader's writes take over {{ $value | humanizeDuration }}."}
      - alert: CoordinatorEtcdFilling
        expr: max by (job, kind) (coordinator_etcd_warning{kind=~"nearlyFull|neverCompacted"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "etcd will reach its quota ({{ $labels.kind }})."}
      - alert: CoordinatorEtcdRefusesWrites
        expr: max by (job, kind) (coordinator_etcd_warning{kind=~"full|corrupt"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "etcd is {{ $labels.kind }}, and refuses writes."}

  - name: coordinator-workers
    rules:
      - alert: CoordinatorWorkerNotReady
        expr: coordinator_worker_ready == 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Worker {{ $labels.instance }} is not ready."}
      - alert: CoordinatorWorkerLeaseInDoubt
        expr: increase(coordinator_worker_lease_doubts_total[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: "Worker {{ $labels.instance }} could not renew its lease in time, and stopped its work."}
