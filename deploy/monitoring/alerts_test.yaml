# For `promtool test rules`. Each series has one sample a minute.
rule_files: [alerts.yaml]
tests:
  - name: a sound server raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="currimae"}', values: 1x90}
      - {series: 'currimae_requests_total{outcome="ok"}', values: 0+1000x90}
      - {series: 'currimae_requests_total{outcome="overloaded"}', values: 0+1x90}
      - {series: 'currimae_requests_total{outcome="internal"}', values: 1x90}
      - {series: 'currimae_request_duration_seconds_bucket{le="1.024"}', values: 0+99x90}
      - {series: 'currimae_request_duration_seconds_bucket{le="4.096"}', values: 0+100x90}
      - {series: 'currimae_request_duration_seconds_bucket{le="+Inf"}', values: 0+100x90}
      - {series: 'currimae_reloads_total{outcome="failed"}', values: 1x90}
      - {series: 'currimae_model_info{instance="a", model="ge2", version="1"}', values: 1x90}
      - {series: 'currimae_model_info{instance="b", model="ge2", version="1"}', values: 1x90}
      - {series: 'currimae_gateway_received_total{outcome="stored"}', values: 0+10x90}
      - {series: 'currimae_gateway_answered_total{outcome="scored"}', values: 0+9x90}
      - {series: 'currimae_gateway_answered_total{outcome="no_route"}', values: 0+1x90}
      - {series: 'currimae_spool_oldest_seconds{state="due"}', values: 5x90}
      - {series: 'currimae_spool_items{state="parked"}', values: 0x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 90m, exp_samples: []}

  - name: every fault raises its alert, also as the first sample of a counter
    interval: 1m
    input_series:
      - {series: 'up{job="currimae"}', values: 0x90}
      - {series: 'currimae_requests_total{outcome="ok"}', values: 0+100x90}
      - {series: 'currimae_requests_total{outcome="overloaded"}', values: 0+10x90}
      - {series: 'currimae_requests_total{outcome="bad_scores"}', values: _x85 1x5}
      - {series: 'currimae_request_duration_seconds_bucket{le="2.048"}', values: 0+90x90}
      - {series: 'currimae_request_duration_seconds_bucket{le="4.096"}', values: 0+100x90}
      - {series: 'currimae_request_duration_seconds_bucket{le="+Inf"}', values: 0+100x90}
      - {series: 'currimae_reloads_total{outcome="failed"}', values: _x85 1x5}
      - {series: 'currimae_model_info{instance="a", model="ge2", version="1"}', values: 1x90}
      - {series: 'currimae_model_info{instance="b", model="ge2", version="2"}', values: 1x90}
      - {series: 'currimae_gateway_received_total{outcome="full"}', values: 1x85 2x4}
      - {series: 'currimae_gateway_answered_total{outcome="scored"}', values: 0+7x90}
      - {series: 'currimae_gateway_answered_total{outcome="no_route"}', values: 0+3x90}
      - {series: 'currimae_spool_oldest_seconds{state="due"}', values: 0+60x90}
      - {series: 'currimae_spool_items{state="parked"}', values: 1x90}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="CurrimaeDown"}', value: 1}
          - {labels: '{alertname="CurrimaeFaults"}', value: 1}
          - {labels: '{alertname="CurrimaeOverloaded"}', value: 1}
          - {labels: '{alertname="CurrimaeSlow"}', value: 1}
          - {labels: '{alertname="CurrimaeReloadFailed"}', value: 1}
          - {labels: '{alertname="CurrimaeVersionsDiffer"}', value: 1}
          - {labels: '{alertname="CurrimaeRefusesInstances"}', value: 1}
          - {labels: '{alertname="CurrimaeSpoolStuck"}', value: 1}
          - {labels: '{alertname="CurrimaeResultsParked"}', value: 1}
          - {labels: '{alertname="CurrimaeManyNotScored"}', value: 1}
