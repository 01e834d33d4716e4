# For `promtool test rules`: every alert fires for an ill pool, and none for a healthy one.
rule_files: [../../etc/monitoring/alerts.yml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - {series: 'up{job="allot",instance="ill"}', values: 0x80}
      - {series: 'allot_last_cycle_timestamp_seconds{instance="ill"}', values: 0x80}
      - {series: 'allot_paused{instance="ill"}', values: 1x80}
      - {series: 'allot_cores{instance="ill"}', values: 200x72 100x7}
      - {series: 'allot_unused_cores{instance="ill",reason="disconnected"}', values: 16x80}
      - {series: 'allot_unused_cores{instance="ill",reason="low_memory"}', values: 50x80}
      - {series: 'allot_group_used_cores{instance="ill",group="a"}', values: 10x80}
      - {series: 'allot_group_pledge_cores{instance="ill",group="a"}', values: 50x80}
      - {series: 'allot_group_demand_cores{instance="ill",group="a"}', values: 90x80}
      - {series: 'allot_matches_total{instance="ill"}', values: 0+10x80}
      - {series: 'allot_offers_expired_total{instance="ill"}', values: 0+2x80}
      - {series: 'allot_refusals_total{instance="ill",of="offer"}', values: 0+2x80}
      - {series: 'allot_offline_gpus{instance="ill"}', values: 1x80}
      - {series: 'allot_ready_standbys{instance="ill"}', values: 0x80}
      - {series: 'allot_etcd_members{instance="ill"}', values: 3x80}
      - {series: 'allot_etcd_healthy_members{instance="ill"}', values: 2x80}
      - {series: 'allot_leads{job="leaderless",instance="standby"}', values: 0x80}
      - {series: 'allot_last_cycle_timestamp_seconds{job="leaderless",instance="standby"}', values: 0x80}

      - {series: 'up{job="allot",instance="well"}', values: 1x80}
      - {series: 'allot_last_cycle_timestamp_seconds{instance="well"}', values: 0+300x80}
      - {series: 'allot_paused{instance="well"}', values: 0x80}
      - {series: 'allot_cores{instance="well"}', values: 200x72 190x7}
      - {series: 'allot_unused_cores{instance="well",reason="disconnected"}', values: 4x80}
      - {series: 'allot_unused_cores{instance="well",reason="low_memory"}', values: 9x80}
      - {series: 'allot_unused_cores{instance="well",reason="no_demand"}', values: 150x80}
      - {series: 'allot_group_used_cores{instance="well",group="a"}', values: 10x80}
      - {series: 'allot_group_pledge_cores{instance="well",group="a"}', values: 50x80}
      - {series: 'allot_group_demand_cores{instance="well",group="a"}', values: 10x80}
      - {series: 'allot_matches_total{instance="well"}', values: 0+10x80}
      - {series: 'allot_offers_expired_total{instance="well"}', values: 0+1x80}
      - {series: 'allot_refusals_total{instance="well",of="offer"}', values: 0x80}
      - {series: 'allot_offline_gpus{instance="well"}', values: 0x80}
      - {series: 'allot_leads{instance="well"}', values: 1x80}
      - {series: 'allot_ready_standbys{instance="well"}', values: 0x80}
      - {series: 'allot_etcd_members{instance="well"}', values: 0x80}
      - {series: 'allot_etcd_healthy_members{instance="well"}', values: 0x80}
    promql_expr_test:
      - expr: count by (instance) (count by (instance, alertname) (ALERTS{alertstate="firing"}))
        eval_time: 6h30m
        exp_samples:
          - {labels: '{instance="ill"}', value: 11}
          - {labels: '{}', value: 1}
