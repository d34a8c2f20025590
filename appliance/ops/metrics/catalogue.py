"""Every metric. Labels come from the settings or from a fixed list, never from a process, so the page stays small."""

from typing import NamedTuple


class Metric(NamedTuple):
    help: str
    labels: tuple[str, ...] = ()


Sample = tuple[str, tuple[str, ...], float]  # a name from METRICS, its labels' values, and the reading

PREFIX = "newswatch_"
METRICS = {
    "build_info": Metric("The version that is installed.", ("version",)),
    "part_up": Metric("1 while capture, or the live loop, reports and makes progress.", ("part",)),
    "part_problems": Metric("Problems that it reports. The Channels page lists them.", ("part",)),
    "database_up": Metric("1 while the database answers."),
    "channel_state": Metric("1 for the state that the channel is in.", ("channel", "state")),
    "channel_last_byte_age_seconds": Metric("Since sound last arrived, while it should be recorded.", ("channel",)),
    "channel_silence_seconds": Metric("How long the latest sound has been silence, while recording.", ("channel",)),
    "channel_gaps": Metric("Gaps in the recording that ended in the last hour.", ("channel",)),
    "channel_gap_seconds": Metric("How much of the last hour those gaps cover.", ("channel",)),
    "channel_behind_air_seconds": Metric("How far the stored words are behind the recording.", ("channel",)),
    "channel_ahead_of_clock_seconds": Metric("How far its recording runs ahead of the clock.", ("channel",)),
    "channel_unheard_seconds_total": Metric("Speech left without words.", ("channel",)),
    "channel_fault_seconds": Metric("Of the last day, recorded but impossible to process.", ("channel",)),
    "channel_problems": Metric("Faults in its guide, jingles, vocabulary or processing.", ("channel",)),
    "programmes_missed": Metric("Programmes of the last day that were failed, partial or late.", ("channel", "state")),
    "queue_age_seconds": Metric("How long the oldest piece has waited for a core."),
    "stage_seconds_total": Metric("Time spent in each stage of the live loop, over all threads.", ("stage",)),
    "workers_alive": Metric("Processing boxes that take work. With no broker, this box is the one."),
    "worker_cores": Metric("Their cores."),
    "alert_delay_seconds": Metric("From air to sending, over the last 15 minutes of live alerts.", ("quantile",)),
    "alerts_unsent": Metric("Messages that are due, or have failed and will be tried again.", ("way",)),
    "alerts_unsent_age_seconds": Metric("How long the oldest of them has waited.", ("way",)),
    "mail_stuck_readers": Metric("Readers whose alerts by mail are among them. One is a bad address, many an outage."),
    "disk_left_seconds": Metric("Time until recording fills the disk, at the rate of the last 10 minutes."),
    "disk_hours_left": Metric("The same in hours."),
    "disk_free_bytes": Metric("Free on the disk of the recordings, and on that of the data folder.", ("disk",)),
    "disk_reserve_bytes": Metric("What retention.free_gb keeps free."),
    "settings_version": Metric("The version of the channels that capture is recording."),
    "settings_latest_version": Metric("The latest version in the database."),
    "settings_valid": Metric("0 while the settings file is invalid and the last good one holds."),
}
