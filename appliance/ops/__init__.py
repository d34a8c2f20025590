"""Running the appliance: queue tasks, metrics, watchdog and health checks."""
