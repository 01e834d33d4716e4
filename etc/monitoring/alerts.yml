# Prometheus alert rules for allotd, which must be scraped under the job name "allot".
groups:
  - name: allot
    rules:
      - alert: AllotDown
        expr: up{job="allot"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: allotd does not answer, so no job can start.

      - alert: AllotNoCycle
        expr: time() - allot_last_cycle_timestamp_seconds > 600 unless allot_leads == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No negotiation cycle has run for ten minutes.

      - alert: AllotPaused
        expr: allot_paused == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Matching is paused. `allot resume` starts it again.

      - alert: AllotCoresLost
        expr: allot_cores < 0.8 * max_over_time(allot_cores[1h])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The pool has lost a fifth of its cores within an hour.

      - alert: AllotNodesUnavailable
        expr: allot_unused_cores{reason=~"disconnected|refusing"} > ignoring (reason) group_left 0.05 * allot_cores
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} free cores are on nodes that are {{ $labels.reason }}.'

      - alert: AllotCoresUnused
        expr: sum without (reason) (allot_unused_cores{reason=~"claimed_idle|low_memory|low_disk|no_match"}) > 0.2 * allot_cores
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} cores are claimed but idle, or fit no waiting job.'

      - alert: AllotGroupBelowPledge
        expr: >
          allot_group_used_cores{group!="<none>"} < 0.8 * allot_group_pledge_cores
          and allot_group_demand_cores >= allot_group_pledge_cores
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.group }} has the jobs, but not its pledge. Ask `allot why {{ $labels.group }}`.'

      - alert: AllotMatchesFailing
        expr: >
          rate(allot_offers_expired_total[30m]) + ignoring (of) rate(allot_refusals_total{of="offer"}[30m])
          > 0.25 * rate(allot_matches_total[30m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the matches are refused or never claimed.

      - alert: AllotGpusOffline
        expr: allot_offline_gpus > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} GPUs are offline.'

      - alert: AllotNoLeader
        expr: max without (instance) (allot_leads) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Neither manager leads, so no job can start. Ask `allot managers`.

      - alert: AllotNoStandby
        expr: allot_ready_standbys == 0 and allot_etcd_members > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No manager could take over. Ask `allot managers`.

      - alert: AllotEtcdDegraded
        expr: allot_etcd_healthy_members < allot_etcd_members
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Only {{ $value }} of etcd's members are healthy.
