# Every replica of the operator exports the series about objects, so each rule takes their maximum.
groups:
  - name: heliostat
    rules:
      - alert: HeliostatHasNoLeader
        expr: absent(leader_election_master_status{name="ray-operator-leader"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No operator holds the lease, so Ray pods are not healed and no job starts.
      - alert: HeliostatReconcileErrors
        expr: sum by (controller) (rate(controller_runtime_reconcile_errors_total{controller=~"ray(cluster|job|service|cronjob|clusterpool)"}[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.controller }} controller keeps failing: see the operator's log."
      - alert: HeliostatCannotReachRay
        expr: sum(rate(heliostat_ray_request_duration_seconds_count{outcome="unreachable"}[10m])) / sum(rate(heliostat_ray_request_duration_seconds_count[10m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most calls to Ray get no answer. A network policy may keep the operator out.
      - alert: HeliostatCannotStoreHistory
        expr: sum(rate(heliostat_history_failed_writes_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The recorder cannot write its records. Its volume may be full, and its log says why.
      - alert: RayClusterNotReady
        expr: max by (namespace, name) (heliostat_cluster_ready{reason!~"Suspend.*"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "RayCluster {{ $labels.namespace }}/{{ $labels.name }} is not ready: `kubectl get -o wide` says why."
      - alert: RayCertificateExpiring
        expr: max by (namespace, name) (heliostat_cluster_certificate_expiring) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A pod of RayCluster {{ $labels.namespace }}/{{ $labels.name }} must be restarted before its certificate expires."
      - alert: RayServiceDown
        expr: max by (namespace, name) (heliostat_service_status{ready_reason="ZeroServeEndpoints"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "RayService {{ $labels.namespace }}/{{ $labels.name }} has no pod that takes requests."
      - alert: RayServiceNeedsAttention
        expr: max by (namespace, name) (heliostat_service_status{reason!~"Serving|Suspend.*|ShiftingTraffic"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "RayService {{ $labels.namespace }}/{{ $labels.name }} is degraded, or its upgrade has stalled or failed."
      - alert: RayPoolNotFilled
        expr: max by (namespace, name) (heliostat_pool_ready{reason!="Filling"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "RayClusterPool {{ $labels.namespace }}/{{ $labels.name }} cannot get its clusters: `kubectl get -o wide` says why."
