"""What every long-running process has: heartbeats, a watchdog, timers, and its line to systemd."""
