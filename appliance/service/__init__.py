"""The archive, search, profiles, alerts and their pages, on Django. `setup.configure` comes before any app."""
