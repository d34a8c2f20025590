# To copy from, or to use as it is on the service box. The rules expect the job to be called newswatch.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yaml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: newswatch
    static_configs:
      - targets: ["127.0.0.1:9464"]
