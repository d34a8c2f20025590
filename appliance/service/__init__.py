"""The web service: archive, search, profiles, alerts, API and pages."""
