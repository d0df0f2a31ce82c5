global:
  scrape_interval: 5s
  evaluation_interval: 5s
  external_labels:
    # Where operators reach the orchestrator. Each alert's link starts with it.
    console: http://127.0.0.1:4700

rule_files: [alerts.yml]

alerting:
  alertmanagers:
    - static_configs: [{ targets: ['alertmanager:9093'] }]

scrape_configs:
  - job_name: catena-orchestrator
    static_configs: [{ targets: ['orchestrator:9464'] }]

  # The service's name resolves to every running replica, so scaling needs no change here.
  - job_name: catena-worker
    dns_sd_configs: [{ names: [worker], type: A, port: 9464, refresh_interval: 5s }]
