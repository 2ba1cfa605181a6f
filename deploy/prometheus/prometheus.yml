# Copy the daemon's read token into the file below, readable by Prometheus alone. docs/running.md has the steps.
rule_files: [alerts.yml]
scrape_configs:
  - job_name: dataset-auditor
    authorization:
      credentials_file: dataset-auditor.token
    static_configs:
      - targets: ["127.0.0.1:8750"]
