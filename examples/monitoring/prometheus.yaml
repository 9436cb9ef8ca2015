# prometheus --config.file examples/monitoring/prometheus.yaml --web.listen-address 127.0.0.1:9090
global: {scrape_interval: 15s, evaluation_interval: 15s}
rule_files: [alerts.yaml]
scrape_configs:
  # List every coordinator, since any may come to lead.
  - job_name: coordinator
    static_configs: [{targets: ["127.0.0.1:8080"]}]
  - job_name: coordinator-workers
    static_configs: [{targets: ["127.0.0.1:8081"]}]
