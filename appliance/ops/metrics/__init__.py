"""What Prometheus scrapes. It is all read at that moment from the disk and the database, so no restart skews it."""
