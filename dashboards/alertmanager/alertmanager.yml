route:
  receiver: webhook
  group_by: [alertname, instance]
  # An alert that resolves within this wait is never sent. Each rule holds for minutes.
  group_wait: 5s
  group_interval: 1m
  repeat_interval: 4h
inhibit_rules:
  # A learner that keeps failing explains the rest.
  - source_matchers: [alertname="DollhouseLearnerFailing"]
    target_matchers: [alertname=~"DollhouseFleet.*"]
    equal: [instance]
receivers:
  - name: webhook
    # Put your own receiver here.
    webhook_configs: [{url: "http://127.0.0.1:5001/"}]
