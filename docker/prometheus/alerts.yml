groups:
  - name: quern
    rules:
      - alert: QuernDown
        expr: up{job="quern"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is not answering."
          description: Its last line on standard error says why it stopped. Jobs resume when it starts.

      - alert: QuernRestarting
        expr: changes(up{job="quern"}[1h]) >= 6
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has gone and come back three times in an hour."
          description: Exit status 3 means that a GPU was lost. Otherwise look for a lack of memory.

      # A whole back end, such as "cuda", is also unavailable wherever there is no GPU.
      - alert: QuernDeviceFailed
        expr: quern_device_available{device=~".+:.+"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} was found but does not serve."
          description: "`quern devices` gives the reason."

      - alert: QuernDeviceMissing
        expr: |
          (max_over_time(quern_device_available[1d]) == 1 unless quern_device_available)
          and on (job, instance) up{job="quern"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has started without {{ $labels.device }}."
          description: Its work now runs on slower devices. `quern devices` gives the reason.

      # A counter first appears with the value 1, which increase() does not count. So this rule and
      # the next also look for series that are new.
      - alert: QuernCallsFailing
        expr: |
          sum by (job, instance, code) (
            increase(quern_calls_total{code=~"INTERNAL|DATA_LOSS"}[15m]) > 0
            or (
              (quern_calls_total{code=~"INTERNAL|DATA_LOSS"} unless quern_calls_total offset 15m)
              and on (job, instance) up{job="quern"} offset 15m == 1
            )
          )
        labels:
          severity: warning
        annotations:
          summary: "Calls to {{ $labels.instance }} have failed with {{ $labels.code }}."
          description: The fault is not the caller's. The log has each one at the level "error".

      - alert: QuernJobsFailing
        expr: |
          sum by (job, instance, code) (
            increase(quern_jobs_ended_total{code=~"INTERNAL|DATA_LOSS|ABORTED"}[15m]) > 0
            or (
              (
                quern_jobs_ended_total{code=~"INTERNAL|DATA_LOSS|ABORTED"}
                unless quern_jobs_ended_total offset 15m
              )
              and on (job, instance) up{job="quern"} offset 15m == 1
            )
          )
        labels:
          severity: warning
        annotations:
          summary: "Jobs on {{ $labels.instance }} have failed with {{ $labels.code }}."
          description: The log's "job ended" lines have the errors. ABORTED jobs crashed the daemon.

      - alert: QuernOverloaded
        expr: |
          sum by (job, instance) (rate(quern_calls_total{code="RESOURCE_EXHAUSTED"}[5m]))
          / sum by (job, instance) (rate(quern_calls_total[5m])) > 0.05
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is refusing {{ $value | humanizePercentage }} of calls."
          description: The reason in the log's "call failed" lines says which limit was reached.

      - alert: QuernSliceStuck
        expr: quern_oldest_slice_age_seconds > 5
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: >-
            A slice has held {{ $labels.device }} on {{ $labels.instance }} for
            {{ $value | humanizeDuration }}.
          description: Other work there is waiting. A driver may have hung; restart the daemon.

      - alert: QuernMemoryNearlyFull
        expr: quern_device_memory_used_bytes / quern_device_memory_limit_bytes > 0.9
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.device }} on {{ $labels.instance }} is
            {{ $value | humanizePercentage }} full.
          description: Unless one large job needs it, clients are probably not freeing their handles.

      - alert: QuernJobsStalled
        expr: |
          quern_jobs{state="queued"} > 0
          and on (job, instance) quern_jobs{state="running"} == 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has jobs waiting and none running."
          description: The log's "job waiting" lines say what for.

      # The default of --max-store-bytes.
      - alert: QuernJobStoreNearlyFull
        expr: quern_job_store_bytes / (64 * 2^30) > 0.8
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            The job store of {{ $labels.instance }} is {{ $value | humanizePercentage }} full.
          description: New jobs are refused once it is full. Delete jobs, or shorten their retention.
