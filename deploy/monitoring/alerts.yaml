# A counter appears with its first event, which increase() does not see. The clauses with "unless" catch that one.
groups:
  - name: currimae
    rules:
      - alert: CurrimaeDown
        expr: up{job="currimae"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses the token of Prometheus."

      - alert: CurrimaeFaults
        expr: >
          increase(currimae_requests_total{outcome=~"internal|bad_scores"}[15m]) > 0
          or (currimae_requests_total{outcome=~"internal|bad_scores"} unless currimae_requests_total offset 15m)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} answered with {{ $labels.outcome }}. Its log has the cause."

      - alert: CurrimaeOverloaded
        expr: >
          sum by (job) (rate(currimae_requests_total{outcome="overloaded"}[5m]))
          / sum by (job) (rate(currimae_requests_total[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests get 503. Add replicas."

      - alert: CurrimaeSlow
        expr: histogram_quantile(0.95, sum by (job, model, le) (rate(currimae_request_duration_seconds_bucket[5m]))) > 2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One request in twenty to {{ $labels.model }} takes over 2 s."

      - alert: CurrimaeReloadFailed
        expr: >
          increase(currimae_reloads_total{outcome="failed"}[1h]) > 0
          or (currimae_reloads_total{outcome="failed"} unless currimae_reloads_total offset 1h)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused a new bundle and serves the old one. It may not start again."

      - alert: CurrimaeVersionsDiffer
        expr: count by (job, model) (count by (job, model, version, precision) (currimae_model_info)) > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The replicas serve different versions or precisions of {{ $labels.model }}."

  - name: currimae-gateway
    rules:
      - alert: CurrimaeRefusesInstances
        expr: >
          increase(currimae_gateway_received_total{outcome=~"full|failed"}[15m]) > 0
          or (currimae_gateway_received_total{outcome=~"full|failed"} unless currimae_gateway_received_total offset 15m)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot spool instances, and their senders may not try again."

      - alert: CurrimaeSpoolStuck
        expr: currimae_spool_oldest_seconds{state=~"received|due"} > 900
        labels: {severity: critical}
        annotations:
          summary: "On {{ $labels.instance }}, an item that came over 15 minutes ago is still {{ $labels.state }}."

      - alert: CurrimaeResultsParked
        expr: currimae_spool_items{state="parked"} > 0
        labels: {severity: warning}
        annotations:
          summary: "Results wait on {{ $labels.instance }} for currimae spool resend or drop."

      - alert: CurrimaeManyNotScored
        expr: >
          sum by (job) (increase(currimae_gateway_answered_total{outcome!="scored"}[1h]))
          / sum by (job) (increase(currimae_gateway_answered_total[1h])) > 0.2
          and sum by (job) (increase(currimae_gateway_answered_total[1h])) >= 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of images are not scored. Has a device or a forwarding rule changed?"
