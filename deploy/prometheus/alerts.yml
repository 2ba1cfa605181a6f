# For a scrape job named dataset-auditor.
groups:
  - name: dataset-auditor
    rules:
      - alert: DatasetFailed
        expr: auditor_dataset_status{status="failed"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.dataset }} at {{ $labels.site }} has bad data"
      - alert: DatasetNotVerified
        expr: max by (dataset, site) (auditor_dataset_status{status=~"inconclusive|overdue"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.dataset }} at {{ $labels.site }} could not be audited, or is overdue"
      - alert: DatasetUnverified
        expr: auditor_dataset_unverified == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "The gate would say unknown for {{ $labels.dataset }} at {{ $labels.site }}; run auditor status"
      - alert: AuditorAlertsUndelivered
        expr: auditor_undelivered_alerts > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} alerts have not been sent; run auditor doctor"
      - alert: AuditorDaemonDown
        expr: auditor_daemon_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No daemon is running at {{ $labels.site }}"
      - alert: AuditorUnreachable
        expr: absent(up{job="dataset-auditor"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: dataset-auditor cannot be scraped
