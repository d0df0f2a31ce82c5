route:
  receiver: operators
  group_by: [alertname, chain]
  group_wait: 10s

receivers:
  # Alerts show in Alertmanager's own page and go nowhere else until this has a destination, such as:
  #   webhook_configs: [{ url: 'https://example.com/hook' }]
  - name: operators

inhibit_rules:
  # With no workers every queue backs up; one alert is enough.
  - source_matchers: [alertname = CatenaNoWorkers]
    target_matchers: [alertname = CatenaQueueBacklog]
