# Alert rules for the file that alerts.prometheus names. Add this file to Prometheus's rule_files.
groups:
  - name: condor-ledger
    rules:
      # A writer that has died leaves its last values standing, so their age is checked first.
      - alert: CondorLedgerSilent
        expr: time() - condor_ledger_written_timestamp_seconds > 2 * 86400
        labels: {severity: critical}
        annotations:
          summary: condor-ledger has written no metrics for two days. Check its timer or DAG.
      - alert: CondorLedgerAbsent
        expr: absent(condor_ledger_written_timestamp_seconds)
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: No metrics of condor-ledger arrive. Check alerts.prometheus and the node exporter.
      - alert: CondorLedgerNeedsAttention
        expr: condor_ledger_findings{needs_attention="true", kind!~"source|month|apel"} > 0
        labels: {severity: warning}
        annotations:
          summary: "The books have a finding of the kind {{ $labels.kind }}. Run: condor-ledger status"
      - alert: CondorLedgerSourceFailed
        expr: condor_ledger_source_failed == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.source }} could not be read. Run: condor-ledger status"
      - alert: CondorLedgerSourceUnread
        expr: time() - condor_ledger_last_success_timestamp_seconds > 2 * 86400
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.source }} has not been read for two days, and its history may rotate away."
      - alert: CondorLedgerMonthNotClosed
        expr: condor_ledger_unclosed_months > 0
        labels: {severity: warning}
        annotations:
          summary: "A month is overdue. Run: condor-ledger monthly"
      - alert: CondorLedgerNotPublished
        expr: condor_ledger_apel_problems > 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "APEL lacks figures that the books have. Run: condor-ledger status"
      - alert: CondorLedgerPledgeBehind
        expr: condor_ledger_pledge_pace_ratio < 0.9
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "The last 30 days delivered under 90% of the pledge to {{ $labels.vo }}."
      - alert: CondorLedgerAllocationEnding
        expr: condor_ledger_ending_allocations > 0
        labels: {severity: info}
        annotations:
          summary: An allocation is used up, or will be early. See the view allocation_balances.
