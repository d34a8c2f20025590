# severity page: something is being lost now, and a person can stop it. severity ticket: it can wait for the morning.
# One cause gives one page. Each rule has an entry in docs/runbook.md, and its tests in rules.test.yaml.
groups:
  - name: newswatch
    rules:
      - alert: ServiceDown
        expr: up{job="newswatch"} == 0
        for: 3m
        labels: {severity: page}
        annotations:
          summary: The site is down, and alerts are not being sent
          runbook: docs/runbook.md#servicedown

      - alert: DatabaseDown
        expr: newswatch_database_up == 0
        for: 3m
        labels: {severity: page}
        annotations:
          summary: The database does not answer
          runbook: docs/runbook.md#databasedown

      - alert: CaptureDown
        expr: newswatch_part_up{part="capture"} == 0
        for: 3m
        labels: {severity: page}
        annotations:
          summary: Nothing is being recorded
          runbook: docs/runbook.md#capturedown

      - alert: ProcessingDown
        expr: |
          newswatch_part_up{part="live"} == 0
          and on (instance) newswatch_part_up{part="capture"} == 1
        for: 10m
        labels: {severity: page}
        annotations:
          summary: Recordings are not being processed
          runbook: docs/runbook.md#processingdown

      - alert: NoWorkers
        expr: newswatch_workers_alive == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: No processing box is at work
          runbook: docs/runbook.md#noworkers

      - alert: ChannelDown
        expr: |
          newswatch_channel_last_byte_age_seconds > 60
          and on (instance) newswatch_part_up{part="capture"} == 1
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Nothing arrives from {{ $labels.channel }}
          runbook: docs/runbook.md#channeldown

      - alert: ChannelFarBehind
        expr: |
          max by (instance) (newswatch_channel_behind_air_seconds) > 300
          and on (instance) newswatch_part_up{part="live"} == 1
          and on (instance) newswatch_workers_alive > 0
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "Alerts are minutes late: processing does not keep up"
          runbook: docs/runbook.md#channelfarbehind

      - alert: MailStuck
        expr: |
          newswatch_alerts_unsent_age_seconds{way="mail"} > 600
          and on (instance) newswatch_mail_stuck_readers >= 3
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Alerts cannot be sent to several readers
          runbook: docs/runbook.md#mailstuck

      - alert: DiskFull
        expr: |
          newswatch_disk_free_bytes < on (instance) group_left newswatch_disk_reserve_bytes / 2
          or newswatch_disk_free_bytes < 1e8
        for: 5m
        labels: {severity: page}
        annotations:
          summary: The {{ $labels.disk }} disk is about to be full
          runbook: docs/runbook.md#diskfull

      - alert: DiskLow
        expr: newswatch_disk_left_seconds < 24 * 3600
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: There is room for less than a day of recording
          runbook: docs/runbook.md#disklow

      - alert: ChannelSilent
        expr: newswatch_channel_silence_seconds > 600
        for: 1m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.channel }} has been silent for ten minutes"
          runbook: docs/runbook.md#channelsilent

      - alert: ChannelGaps
        expr: newswatch_channel_gaps >= 5 and newswatch_channel_gap_seconds > 60
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.channel }} keeps losing its signal"
          runbook: docs/runbook.md#channelgaps

      - alert: ChannelAheadOfClock
        expr: newswatch_channel_ahead_of_clock_seconds > 60
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: The recording of {{ $labels.channel }} runs ahead of the clock
          runbook: docs/runbook.md#channelaheadofclock

      - alert: SpeechWithoutWords
        expr: increase(newswatch_channel_unheard_seconds_total[1h]) > 300
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: Much of the speech on {{ $labels.channel }} gives no words
          runbook: docs/runbook.md#speechwithoutwords

      - alert: RecordingUnprocessed
        expr: newswatch_channel_fault_seconds > 30
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: Part of {{ $labels.channel }} was recorded and could not be processed
          runbook: docs/runbook.md#recordingunprocessed

      - alert: ProgrammeMissed
        expr: newswatch_programmes_missed{state="failed"} > 0
        for: 1m
        labels: {severity: ticket}
        annotations:
          summary: A programme on {{ $labels.channel }} was missed
          runbook: docs/runbook.md#programmemissed

      - alert: ChannelProblem
        expr: newswatch_channel_problems > 0
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.channel }} goes without its guide, jingles or vocabulary"
          runbook: docs/runbook.md#channelproblem

      - alert: QueueSlow
        expr: |
          newswatch_queue_age_seconds > 30
          and on (instance) newswatch_workers_alive > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Pieces wait long for a core
          runbook: docs/runbook.md#queueslow

      - alert: AlertsLate
        expr: newswatch_alert_delay_seconds{quantile="0.5"} > 120
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: Most alerts take more than two minutes
          runbook: docs/runbook.md#alertslate

      - alert: AlertsUndelivered
        expr: newswatch_alerts_unsent_age_seconds > 3600
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: An alert has waited an hour to go by {{ $labels.way }}
          runbook: docs/runbook.md#alertsundelivered

      - alert: SettingsNotApplied
        expr: |
          newswatch_settings_valid == 0
          or newswatch_settings_version != newswatch_settings_latest_version
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: The latest settings are not in force
          runbook: docs/runbook.md#settingsnotapplied
