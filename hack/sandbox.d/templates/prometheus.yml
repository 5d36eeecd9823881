global:
  scrape_interval: 1s
  evaluation_interval: 1s
rule_files:
  - "@HACK@/../helm/trtllm-operator/files/alerts.yaml"
scrape_configs:
  - job_name: trtllm-operator
    honor_labels: true
    file_sd_configs:
      - files: ["@SANDBOX_PROMETHEUS_TARGETS@/*.json"]
