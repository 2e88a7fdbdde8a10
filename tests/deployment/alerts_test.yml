# For `promtool test rules`. Each test's first daemon is in trouble, and its second is not.
rule_files: [../../docker/prometheus/alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="quern", instance="down"}', values: 1x30 0x30}
      - {series: 'up{job="quern", instance="flapping"}', values: 1x20 0 1 0 1 0 1x40}
      - {series: 'up{job="quern", instance="restarted"}', values: 1x20 0 1x40}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="QuernDown", instance="down"}', value: 1}
          - {labels: '{alertname="QuernRestarting", instance="flapping"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'up{job="quern", instance="bad"}', values: 1x60}
      - {series: 'quern_device_available{job="quern", instance="bad", device="cuda:0"}', values: 0x60}
      - {series: 'quern_device_available{job="quern", instance="bad", device="cuda:1"}', values: 1x9 stale}
      - {series: 'quern_calls_total{job="quern", instance="bad", code="INTERNAL"}', values: _x45 1x15}
      - {series: 'quern_calls_total{job="quern", instance="bad", code="OK"}', values: 0+100x60}
      - {series: 'quern_calls_total{job="quern", instance="bad", code="RESOURCE_EXHAUSTED"}', values: 0+10x60}
      - {series: 'quern_jobs_ended_total{job="quern", instance="bad", code="ABORTED"}', values: 1x45 2x15}
      - {series: 'quern_device_memory_used_bytes{job="quern", instance="bad"}', values: 95x60}
      - {series: 'quern_device_memory_limit_bytes{job="quern", instance="bad"}', values: 100x60}
      - {series: 'quern_jobs{job="quern", instance="bad", state="queued"}', values: 3x60}
      - {series: 'quern_jobs{job="quern", instance="bad", state="running"}', values: 0x60}
      - {series: 'quern_job_store_bytes{job="quern", instance="bad"}', values: 60e9x60}
      - {series: 'quern_oldest_slice_age_seconds{job="quern", instance="bad"}', values: 0x45 30+60x15}

      - {series: 'up{job="quern", instance="good"}', values: 1x60}
      - {series: 'quern_device_available{job="quern", instance="good", device="cpu"}', values: 1x60}
      - {series: 'quern_device_available{job="quern", instance="good", device="cuda"}', values: 0x60}
      - {series: 'quern_calls_total{job="quern", instance="good", code="INTERNAL"}', values: 1x60}
      - {series: 'quern_calls_total{job="quern", instance="good", code="OK"}', values: 0+100x60}
      - {series: 'quern_calls_total{job="quern", instance="good", code="RESOURCE_EXHAUSTED"}', values: 0+1x60}
      - {series: 'quern_jobs_ended_total{job="quern", instance="good", code="CANCELLED"}', values: 0+1x60}
      - {series: 'quern_device_memory_used_bytes{job="quern", instance="good"}', values: 50x40 95x20}
      - {series: 'quern_device_memory_limit_bytes{job="quern", instance="good"}', values: 100x60}
      - {series: 'quern_jobs{job="quern", instance="good", state="queued"}', values: 3x60}
      - {series: 'quern_jobs{job="quern", instance="good", state="running"}', values: 1x60}
      - {series: 'quern_job_store_bytes{job="quern", instance="good"}', values: 1e9x60}
      - {series: 'quern_oldest_slice_age_seconds{job="quern", instance="good"}', values: 0.004x49 9 0x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="QuernDeviceFailed", instance="bad"}', value: 1}
          - {labels: '{alertname="QuernDeviceMissing", instance="bad"}', value: 1}
          - {labels: '{alertname="QuernCallsFailing", instance="bad"}', value: 1}
          - {labels: '{alertname="QuernJobsFailing", instance="bad"}', value: 1}
          - {labels: '{alertname="QuernOverloaded", instance="bad"}', value: 1}
          - {labels: '{alertname="QuernSliceStuck", instance="bad"}', value: 1}
          - {labels: '{alertname="QuernMemoryNearlyFull", instance="bad"}', value: 1}
          - {labels: '{alertname="QuernJobsStalled", instance="bad"}', value: 1}
          - {labels: '{alertname="QuernJobStoreNearlyFull", instance="bad"}', value: 1}
