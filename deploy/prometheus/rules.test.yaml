# promtool test rules rules.test.yaml
# For each rule: a fault that fires it, and something harmless, or another rule's business, that does not.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: ServiceDown fires
    interval: 1m
    input_series:
      - {series: 'up{job="newswatch",instance="box"}', values: 0x60}
    alert_rule_test:
      - alertname: ServiceDown
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: page, instance: box, job: newswatch}
            exp_annotations: {summary: "The site is down, and alerts are not being sent", runbook: "docs/runbook.md#servicedown"}
  - name: ServiceDown stays quiet
    interval: 1m
    input_series:
      - {series: 'up{job="newswatch",instance="box"}', values: 1 0 0 1x57}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="ServiceDown",alertstate="firing"}[1h])', eval_time: 55m}

  - name: DatabaseDown fires
    interval: 1m
    input_series:
      - {series: 'newswatch_database_up{instance="box"}', values: 0x60}
    alert_rule_test:
      - alertname: DatabaseDown
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: page, instance: box}
            exp_annotations: {summary: "The database does not answer", runbook: "docs/runbook.md#databasedown"}
  - name: DatabaseDown stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_database_up{instance="box"}', values: 1 0 0 1x57}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="DatabaseDown",alertstate="firing"}[1h])', eval_time: 55m}

  - name: CaptureDown fires
    interval: 1m
    input_series:
      - {series: 'newswatch_part_up{part="capture",instance="box"}', values: 0x60}
    alert_rule_test:
      - alertname: CaptureDown
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: page, instance: box, part: capture}
            exp_annotations: {summary: "Nothing is being recorded", runbook: "docs/runbook.md#capturedown"}
  - name: CaptureDown stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_part_up{part="capture",instance="box"}', values: 1 0 0 1x57}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="CaptureDown",alertstate="firing"}[1h])', eval_time: 55m}

  - name: ProcessingDown fires
    interval: 1m
    input_series:
      - {series: 'newswatch_part_up{part="live",instance="box"}', values: 0x60}
      - {series: 'newswatch_part_up{part="capture",instance="box"}', values: 1x60}
    alert_rule_test:
      - alertname: ProcessingDown
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: page, instance: box, part: live}
            exp_annotations: {summary: "Recordings are not being processed", runbook: "docs/runbook.md#processingdown"}
  - name: ProcessingDown stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_part_up{part="live",instance="box"}', values: 0x60}
      - {series: 'newswatch_part_up{part="capture",instance="box"}', values: 0x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="ProcessingDown",alertstate="firing"}[1h])', eval_time: 55m}

  - name: NoWorkers fires
    interval: 1m
    input_series:
      - {series: 'newswatch_workers_alive{instance="box"}', values: 0x60}
    alert_rule_test:
      - alertname: NoWorkers
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: page, instance: box}
            exp_annotations: {summary: "No processing box is at work", runbook: "docs/runbook.md#noworkers"}
  - name: NoWorkers stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_workers_alive{instance="box"}', values: 2 0 0 0 1x56}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="NoWorkers",alertstate="firing"}[1h])', eval_time: 55m}

  - name: ChannelDown fires
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_last_byte_age_seconds{channel="rtp1",instance="box"}', values: 0+60x60}
      - {series: 'newswatch_part_up{part="capture",instance="box"}', values: 1x60}
    alert_rule_test:
      - alertname: ChannelDown
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: page, instance: box, channel: rtp1}
            exp_annotations: {summary: "Nothing arrives from rtp1", runbook: "docs/runbook.md#channeldown"}
  - name: ChannelDown stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_last_byte_age_seconds{channel="rtp1",instance="box"}', values: 80000 2 3 70 2x56}
      - {series: 'newswatch_part_up{part="capture",instance="box"}', values: 1x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="ChannelDown",alertstate="firing"}[1h])', eval_time: 55m}

  - name: ChannelFarBehind fires
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_behind_air_seconds{channel="rtp1",instance="box"}', values: 0+30x60}
      - {series: 'newswatch_channel_behind_air_seconds{channel="sic",instance="box"}', values: 0+30x60}
      - {series: 'newswatch_part_up{part="live",instance="box"}', values: 1x60}
      - {series: 'newswatch_workers_alive{instance="box"}', values: 1x60}
    alert_rule_test:
      - alertname: ChannelFarBehind
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: page, instance: box}
            exp_annotations: {summary: "Alerts are minutes late: processing does not keep up", runbook: "docs/runbook.md#channelfarbehind"}
  - name: ChannelFarBehind stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_behind_air_seconds{channel="rtp1",instance="box"}', values: 0+60x60}
      - {series: 'newswatch_part_up{part="live",instance="box"}', values: 1x60}
      - {series: 'newswatch_workers_alive{instance="box"}', values: 0x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="ChannelFarBehind",alertstate="firing"}[1h])', eval_time: 55m}

  - name: MailStuck fires
    interval: 1m
    input_series:
      - {series: 'newswatch_alerts_unsent_age_seconds{way="mail",instance="box"}', values: 0+60x60}
      - {series: 'newswatch_mail_stuck_readers{instance="box"}', values: 5x60}
    alert_rule_test:
      - alertname: MailStuck
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: page, instance: box, way: mail}
            exp_annotations: {summary: "Alerts cannot be sent to several readers", runbook: "docs/runbook.md#mailstuck"}
  - name: MailStuck stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_alerts_unsent_age_seconds{way="mail",instance="box"}', values: 0+60x60}
      - {series: 'newswatch_mail_stuck_readers{instance="box"}', values: 1x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="MailStuck",alertstate="firing"}[1h])', eval_time: 55m}

  - name: DiskFull fires
    interval: 1m
    input_series:
      - {series: 'newswatch_disk_free_bytes{disk="recordings",instance="box"}', values: 1e9x60}
      - {series: 'newswatch_disk_reserve_bytes{instance="box"}', values: 5e9x60}
    alert_rule_test:
      - alertname: DiskFull
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: page, instance: box, disk: recordings}
            exp_annotations: {summary: "The recordings disk is about to be full", runbook: "docs/runbook.md#diskfull"}
  - name: DiskFull stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_disk_free_bytes{disk="recordings",instance="box"}', values: 4.9e9x60}
      - {series: 'newswatch_disk_reserve_bytes{instance="box"}', values: 5e9x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="DiskFull",alertstate="firing"}[1h])', eval_time: 55m}

  - name: DiskLow fires
    interval: 1m
    input_series:
      - {series: 'newswatch_disk_left_seconds{instance="box"}', values: 72000x60}
    alert_rule_test:
      - alertname: DiskLow
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: box}
            exp_annotations: {summary: "There is room for less than a day of recording", runbook: "docs/runbook.md#disklow"}
  - name: DiskLow stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_disk_left_seconds{instance="box"}', values: 72000x9 324000x50}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="DiskLow",alertstate="firing"}[1h])', eval_time: 55m}

  - name: ChannelSilent fires
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_silence_seconds{channel="rtp1",instance="box"}', values: 0+60x60}
    alert_rule_test:
      - alertname: ChannelSilent
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: box, channel: rtp1}
            exp_annotations: {summary: "rtp1 has been silent for ten minutes", runbook: "docs/runbook.md#channelsilent"}
  - name: ChannelSilent stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_silence_seconds{channel="rtp1",instance="box"}', values: 0+60x5 0x54}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="ChannelSilent",alertstate="firing"}[1h])', eval_time: 55m}

  - name: ChannelGaps fires
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_gaps{channel="rtp1",instance="box"}', values: 9x60}
      - {series: 'newswatch_channel_gap_seconds{channel="rtp1",instance="box"}', values: 90x60}
    alert_rule_test:
      - alertname: ChannelGaps
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: box, channel: rtp1}
            exp_annotations: {summary: "rtp1 keeps losing its signal", runbook: "docs/runbook.md#channelgaps"}
  - name: ChannelGaps stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_gaps{channel="rtp1",instance="box"}', values: 1x60}
      - {series: 'newswatch_channel_gap_seconds{channel="rtp1",instance="box"}', values: 90x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="ChannelGaps",alertstate="firing"}[1h])', eval_time: 55m}

  - name: ChannelAheadOfClock fires
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_ahead_of_clock_seconds{channel="rtp1",instance="box"}', values: 3600x60}
    alert_rule_test:
      - alertname: ChannelAheadOfClock
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: box, channel: rtp1}
            exp_annotations: {summary: "The recording of rtp1 runs ahead of the clock", runbook: "docs/runbook.md#channelaheadofclock"}
  - name: ChannelAheadOfClock stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_ahead_of_clock_seconds{channel="rtp1",instance="box"}', values: 25x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="ChannelAheadOfClock",alertstate="firing"}[1h])', eval_time: 55m}

  - name: SpeechWithoutWords fires
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_unheard_seconds_total{channel="rtp1",instance="box"}', values: 0+20x60}
    alert_rule_test:
      - alertname: SpeechWithoutWords
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: box, channel: rtp1}
            exp_annotations: {summary: "Much of the speech on rtp1 gives no words", runbook: "docs/runbook.md#speechwithoutwords"}
  - name: SpeechWithoutWords stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_unheard_seconds_total{channel="rtp1",instance="box"}', values: 9000+1x30 0+1x29}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="SpeechWithoutWords",alertstate="firing"}[1h])', eval_time: 55m}

  - name: RecordingUnprocessed fires
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_fault_seconds{channel="rtp1",instance="box"}', values: 45x60}
    alert_rule_test:
      - alertname: RecordingUnprocessed
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: box, channel: rtp1}
            exp_annotations: {summary: "Part of rtp1 was recorded and could not be processed", runbook: "docs/runbook.md#recordingunprocessed"}
  - name: RecordingUnprocessed stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_fault_seconds{channel="rtp1",instance="box"}', values: 4x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="RecordingUnprocessed",alertstate="firing"}[1h])', eval_time: 55m}

  - name: ProgrammeMissed fires
    interval: 1m
    input_series:
      - {series: 'newswatch_programmes_missed{channel="rtp1",state="failed",instance="box"}', values: 1x60}
    alert_rule_test:
      - alertname: ProgrammeMissed
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: box, channel: rtp1, state: failed}
            exp_annotations: {summary: "A programme on rtp1 was missed", runbook: "docs/runbook.md#programmemissed"}
  - name: ProgrammeMissed stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_programmes_missed{channel="rtp1",state="late",instance="box"}', values: 1x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="ProgrammeMissed",alertstate="firing"}[1h])', eval_time: 55m}

  - name: ChannelProblem fires
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_problems{channel="rtp1",instance="box"}', values: 1x60}
    alert_rule_test:
      - alertname: ChannelProblem
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: box, channel: rtp1}
            exp_annotations: {summary: "rtp1 goes without its guide, jingles or vocabulary", runbook: "docs/runbook.md#channelproblem"}
  - name: ChannelProblem stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_channel_problems{channel="rtp1",instance="box"}', values: 1x9 0x50}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="ChannelProblem",alertstate="firing"}[1h])', eval_time: 55m}

  - name: QueueSlow fires
    interval: 1m
    input_series:
      - {series: 'newswatch_queue_age_seconds{instance="box"}', values: 50x60}
      - {series: 'newswatch_workers_alive{instance="box"}', values: 1x60}
    alert_rule_test:
      - alertname: QueueSlow
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: box}
            exp_annotations: {summary: "Pieces wait long for a core", runbook: "docs/runbook.md#queueslow"}
  - name: QueueSlow stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_queue_age_seconds{instance="box"}', values: 50x9 2x50}
      - {series: 'newswatch_workers_alive{instance="box"}', values: 1x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="QueueSlow",alertstate="firing"}[1h])', eval_time: 55m}

  - name: AlertsLate fires
    interval: 1m
    input_series:
      - {series: 'newswatch_alert_delay_seconds{quantile="0.5",instance="box"}', values: 200x60}
    alert_rule_test:
      - alertname: AlertsLate
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: box, quantile: "0.5"}
            exp_annotations: {summary: "Most alerts take more than two minutes", runbook: "docs/runbook.md#alertslate"}
  - name: AlertsLate stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_alert_delay_seconds{quantile="0.5",instance="box"}', values: 200x15 20x44}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="AlertsLate",alertstate="firing"}[1h])', eval_time: 55m}

  - name: AlertsUndelivered fires
    interval: 1m
    input_series:
      - {series: 'newswatch_alerts_unsent_age_seconds{way="webhook",instance="box"}', values: 3000+60x60}
    alert_rule_test:
      - alertname: AlertsUndelivered
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: box, way: webhook}
            exp_annotations: {summary: "An alert has waited an hour to go by webhook", runbook: "docs/runbook.md#alertsundelivered"}
  - name: AlertsUndelivered stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_alerts_unsent_age_seconds{way="webhook",instance="box"}', values: 0+60x20 0x39}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="AlertsUndelivered",alertstate="firing"}[1h])', eval_time: 55m}

  - name: SettingsNotApplied fires
    interval: 1m
    input_series:
      - {series: 'newswatch_settings_valid{instance="box"}', values: 0x60}
    alert_rule_test:
      - alertname: SettingsNotApplied
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: box}
            exp_annotations: {summary: "The latest settings are not in force", runbook: "docs/runbook.md#settingsnotapplied"}
  - name: SettingsNotApplied stays quiet
    interval: 1m
    input_series:
      - {series: 'newswatch_settings_valid{instance="box"}', values: 1x60}
      - {series: 'newswatch_settings_version{instance="box"}', values: 3 3 4x58}
      - {series: 'newswatch_settings_latest_version{instance="box"}', values: 3 4x59}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname="SettingsNotApplied",alertstate="firing"}[1h])', eval_time: 55m}
