"""The operator's tools, above the service: doctor, metrics, backup and upgrade."""
