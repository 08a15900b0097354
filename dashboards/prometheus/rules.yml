# A run can live years between two scrapes, so these look at counters, not at what is open now.
#
# A run of one home alerts on each event, and so does a live stream, whose homes live in real time.
# A simulated fleet always has something going on somewhere, so it alerts on rates for each home-year,
# once it has lived enough of them to tell.
groups:
  - name: dollhouse
    rules:
      - record: instance:dollhouse_home_years:increase15m
        expr: increase(dollhouse_home_seconds_total[15m]) / (365 * 86400)
      - record: instance:dollhouse_warnings:per_home_year15m
        expr: |
          sum without (kind, severity) (increase(dollhouse_alerts_total{severity!="info"}[15m]))
            / (instance:dollhouse_home_years:increase15m >= 20)
      - record: instance:dollhouse_rollbacks:per_home_year15m
        expr: increase(dollhouse_rollbacks_total[15m]) / (instance:dollhouse_home_years:increase15m >= 20)
      - record: instance:dollhouse_jaccard:ratio_rate5m
        expr: rate(dollhouse_judged_jaccard_total[5m]) / (rate(dollhouse_judged_total[5m]) > 0)
      - record: instance:dollhouse_alerts_on_each_event
        expr: last_over_time(dollhouse_fleet[5m]) == 0 or last_over_time(dollhouse_live[5m]) == 1

      # increase() would miss what happened before the first scrape, or while none got through. So a count is news if it
      # is not what was last seen five minutes ago, or if the counters have only just begun.
      - record: instance:dollhouse_events:count
        expr: |
          label_replace(last_over_time(dollhouse_alerts_total[5m]), "event", "alert", "", "")
            or label_replace(last_over_time(dollhouse_rollbacks_total[5m]), "event", "rollback", "", "")
            or label_replace(last_over_time(dollhouse_learner_failures_total[5m]), "event", "failure", "", "")
            or label_replace(last_over_time(dollhouse_bad_lines_total[5m]), "event", "bad-line", "", "")
            or label_replace(last_over_time(dollhouse_forbidden_links_total[5m]), "event", "forbidden-link", "", "")
      - record: instance:dollhouse_events:news
        expr: |
          (instance:dollhouse_events:count > 0
            unless instance:dollhouse_events:count == last_over_time(instance:dollhouse_events:count[1d] offset 5m))
          or (instance:dollhouse_events:count > 0
            and on (job, instance) time() - last_over_time(dollhouse_counters_start_timestamp_seconds[5m]) < 300)

      - alert: DollhouseDrift
        expr: |
          sum without (event, severity) (
            instance:dollhouse_events:news{kind=~"feature-drift|missing-values|stuck-value|out-of-range|field-type|silent-sensor|wrong-clock|too-many-words"}
          ) and on (job, instance) instance:dollhouse_alerts_on_each_event
        labels: {severity: info}
        annotations: {summary: "A home's inputs have moved: {{ $labels.kind }}"}
      - alert: DollhouseQuality
        expr: |
          sum without (event, severity) (
            instance:dollhouse_events:news{kind=~"quality-drop|acceptance-drop|worse-than-rules|stalled-learner|group-gap|threshold", severity!="info"}
          ) and on (job, instance) instance:dollhouse_alerts_on_each_event
        labels: {severity: warning}
        annotations: {summary: "A home is being served worse: {{ $labels.kind }}"}
      - alert: DollhouseRollback
        expr: |
          sum without (event) (instance:dollhouse_events:news{event="rollback"})
            and on (job, instance) instance:dollhouse_alerts_on_each_event
        labels: {severity: warning}
        annotations: {summary: The guard restored a snapshot}

      - alert: DollhouseFleetWarnings
        # Real changes, such as of taste, warn too. Twice the budget for false warnings leaves room for them.
        expr: instance:dollhouse_warnings:per_home_year15m > 2 * dollhouse_false_alarm_budget
        for: 2m
        labels: {severity: warning}
        annotations: {summary: '{{ $value | printf "%.1f" }} warnings for each home-year, over twice the budget'}
      - alert: DollhouseFleetRollbacks
        # The budget for false rollbacks is a hundredth of that for warnings. The shipped population plants ten times that.
        expr: instance:dollhouse_rollbacks:per_home_year15m > 0.25 * dollhouse_false_alarm_budget
        for: 2m
        labels: {severity: warning}
        annotations: {summary: '{{ $value | printf "%.2f" }} rollbacks for each home-year'}

      - alert: DollhouseForbiddenLink
        expr: sum without (event) (instance:dollhouse_events:news{event="forbidden-link"})
        labels: {severity: critical}
        annotations: {summary: A link was served that a limit forbids}
      - alert: DollhouseLimitProblem
        expr: |
          sum without (event, severity) (instance:dollhouse_events:news{kind=~"unmatched-limit|limit-lifted"})
        labels: {severity: warning}
        annotations: {summary: "A limit may not apply as intended: {{ $labels.kind }}"}

      - alert: DollhouseLearnerFailing
        expr: sum without (event) (instance:dollhouse_events:news{event="failure"})
        labels: {severity: critical}
        annotations: {summary: "The learner crashed, hung or proposed the impossible"}
      - alert: DollhouseLearnerMemory
        expr: dollhouse_learner_memory_growing == 1
        labels: {severity: warning}
        annotations: {summary: The learner's process has doubled in size since its warm-up}
      - alert: DollhouseBadLines
        expr: sum without (event) (instance:dollhouse_events:news{event="bad-line"})
        labels: {severity: warning}
        annotations: {summary: Lines of the live stream are being skipped}
      - alert: DollhouseStateNotSaved
        expr: dollhouse_state_save_failing == 1
        labels: {severity: critical}
        annotations: {summary: "The guard cannot save its state, so a crash would lose all since it last could"}
      - alert: DollhouseHomesDamaged
        expr: dollhouse_homes_damaged > 0
        labels: {severity: critical}
        annotations: {summary: "The records of {{ $value }} homes cannot be read, so those homes are served nothing"}
      - alert: DollhouseRunLost
        # Once it fires it holds itself up, until the run is back or its target is removed.
        expr: |
          up == 0 and on (job, instance) (
            last_over_time(dollhouse_run_finished[1d]) == 0 or ALERTS{alertname="DollhouseRunLost", alertstate="firing"}
          )
        for: 1m
        labels: {severity: critical}
        annotations: {summary: The run went silent before its end}
