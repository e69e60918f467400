# Alert rules for datadiff watch. They assume that Prometheus scrapes it as the job "datadiff".
groups:
  - name: datadiff
    rules:
      - alert: DatadiffTablesDiffer
        # Unlike datadiff_differing_rows, this counts missing tables and columns, and follows --max-differences.
        expr: datadiff_passed == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.table }} of the run {{ $labels.run }} differs from its copy"

      - alert: DatadiffNotVerified
        # Errors, inconclusive cycles and a cycle that hangs.
        expr: >
          time() - datadiff_last_success_timestamp_seconds
            > on (job, instance) group_left 3 * datadiff_interval_seconds + 600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.table }} of the run {{ $labels.run }} is not being verified"

      - alert: DatadiffUnhealthy
        expr: datadiff_healthy == 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "datadiff watch on {{ $labels.instance }} has had no conclusive cycle for an hour"

      - alert: DatadiffDown
        expr: up{job="datadiff"} == 0 or absent(up{job="datadiff"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: datadiff watch cannot be scraped

      - alert: DatadiffOnChangeFails
        expr: datadiff_waiting_changes > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The --on-change command on {{ $labels.instance }} keeps failing"
