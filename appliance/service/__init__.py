"""The archive, search, profiles, alerts and their pages, on Django. `setup.start` comes before any app."""
