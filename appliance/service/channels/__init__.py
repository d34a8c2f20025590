"""What is recorded: versions of the channels, their expected programmes, retention, and the operator's page."""
