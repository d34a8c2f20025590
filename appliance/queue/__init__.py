"""Running the heavy steps: in child processes of this box, or through the broker on any number of others."""
