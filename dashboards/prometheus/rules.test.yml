rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - name: with no data nothing fires
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: []

  - name: one home alerts on each event, for a while
    interval: 1m
    input_series:
      - {series: 'dollhouse_fleet', values: 0x30}
      - {series: 'dollhouse_alerts_total{kind="feature-drift", severity="info"}', values: 0x4 1x25}
      - {series: 'dollhouse_alerts_total{kind="quality-drop", severity="critical"}', values: 0x4 1x25}
      - {series: 'dollhouse_rollbacks_total', values: 0x4 1x25}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="DollhouseDrift"}', value: 1}
          - {labels: '{alertname="DollhouseQuality"}', value: 1}
          - {labels: '{alertname="DollhouseRollback"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: a live stream alerts on each event, however many homes it has
    interval: 1m
    input_series:
      - {series: 'dollhouse_fleet', values: 1x30}
      - {series: 'dollhouse_live', values: 1x30}
      - {series: 'dollhouse_alerts_total{kind="silent-sensor", severity="warning"}', values: 0x4 1x25}
      - {series: 'dollhouse_alerts_total{kind="quality-drop", severity="warning"}', values: 0x4 1x25}
      - {series: 'dollhouse_bad_lines_total', values: 0x4 3x25}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="DollhouseBadLines"}', value: 1}
          - {labels: '{alertname="DollhouseDrift"}', value: 1}
          - {labels: '{alertname="DollhouseQuality"}', value: 1}

  - name: limits and damaged homes alert in a fleet too
    interval: 1m
    input_series:
      - {series: 'dollhouse_fleet', values: 1x30}
      - {series: 'dollhouse_forbidden_links_total', values: 0x4 2x25}
      - {series: 'dollhouse_alerts_total{kind="unmatched-limit", severity="warning"}', values: 0x4 1x25}
      - {series: 'dollhouse_homes_damaged', values: 0x4 1x5 0x19}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="DollhouseForbiddenLink", severity="critical"}', value: 1}
          - {labels: '{alertname="DollhouseHomesDamaged", severity="critical"}', value: 1}
          - {labels: '{alertname="DollhouseLimitProblem", severity="warning"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: a healthy soak pages nobody
    interval: 1m
    input_series:
      - {series: 'dollhouse_fleet', values: 1x30}
      - {series: 'dollhouse_false_alarm_budget', values: 1x30}
      - {series: 'dollhouse_home_seconds_total', values: 0+315360000x30}
      - {series: 'dollhouse_alerts_total{kind="feature-drift", severity="info"}', values: 0+40x30}
      - {series: 'dollhouse_alerts_total{kind="quality-drop", severity="warning"}', values: 0+9x30}
      - {series: 'dollhouse_rollbacks_total', values: 0+1x30}
      - {series: 'dollhouse_learner_failures_total', values: 0x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: a fleet over its budget fires, once it has lived enough to tell
    interval: 1m
    input_series:
      - {series: 'dollhouse_fleet', values: 1x30}
      - {series: 'dollhouse_false_alarm_budget', values: 1x30}
      - {series: 'dollhouse_home_seconds_total', values: 0+315360000x30}
      - {series: 'dollhouse_alerts_total{kind="quality-drop", severity="warning"}', values: 0+30x30}
      - {series: 'dollhouse_rollbacks_total', values: 0+5x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="DollhouseFleetRollbacks"}', value: 1}
          - {labels: '{alertname="DollhouseFleetWarnings"}', value: 1}

  - name: a failing or leaking learner fires
    interval: 1m
    input_series:
      - {series: 'dollhouse_learner_failures_total', values: 0x4 3x9}
      - {series: 'dollhouse_learner_memory_growing', values: 0x4 1x9}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="DollhouseLearnerFailing"}', value: 1}
          - {labels: '{alertname="DollhouseLearnerMemory"}', value: 1}

  - name: a finished run is no outage
    interval: 1m
    input_series:
      - {series: 'up', values: 1x5 0x20}
      - {series: 'dollhouse_run_finished', values: 0x4 1 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: []

  - name: a run that dies is
    interval: 1m
    input_series:
      - {series: 'up', values: 1x5 0x20}
      - {series: 'dollhouse_run_finished', values: 0x5 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="DollhouseRunLost"}', value: 1}

  - name: a watch that stays dead goes on firing, until it is back
    interval: 1m
    input_series:
      - {series: 'up', values: 1x5 0x2000 1x10}
      - {series: 'dollhouse_run_finished', values: 0x5 stale _x2000 0x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 33h
        exp_samples:
          - {labels: '{alertname="DollhouseRunLost"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2012m
        exp_samples: []

  - name: what happened before the first scrape fires, for a while
    interval: 1m
    input_series:
      - {series: 'dollhouse_fleet', values: _x9 0x20}
      - {series: 'dollhouse_alerts_total{kind="quality-drop", severity="critical"}', values: _x9 1x20}
      - {series: 'dollhouse_rollbacks_total', values: _x9 1x20}
      - {series: 'dollhouse_learner_failures_total', values: _x9 2x20}
      - {series: 'dollhouse_bad_lines_total', values: _x9 3x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="DollhouseBadLines"}', value: 1}
          - {labels: '{alertname="DollhouseLearnerFailing"}', value: 1}
          - {labels: '{alertname="DollhouseQuality"}', value: 1}
          - {labels: '{alertname="DollhouseRollback"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: counters that go on after an hour's stop are no news, unless they have moved
    interval: 1m
    input_series:
      - {series: 'dollhouse_fleet', values: 0x20 stale _x60 0x10}
      - {series: 'dollhouse_rollbacks_total', values: 2x20 stale _x60 2x10}
      - {series: 'dollhouse_bad_lines_total', values: 2x20 stale _x60 3x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 84m
        exp_samples:
          - {labels: '{alertname="DollhouseBadLines"}', value: 1}

  - name: a new run fires even if it has the count that the last one ended with
    interval: 1m
    input_series:
      - {series: 'dollhouse_fleet', values: 0x40}
      - {series: 'dollhouse_rollbacks_total', values: 1x40}
      - {series: 'dollhouse_counters_start_timestamp_seconds', values: 0x19 1200x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 18m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 21m
        exp_samples:
          - {labels: '{alertname="DollhouseRollback"}', value: 1}

  - name: a guard that cannot save fires
    interval: 1m
    input_series:
      - {series: 'dollhouse_state_save_failing', values: 0x4 1x5}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="DollhouseStateNotSaved"}', value: 1}
