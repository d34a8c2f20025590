"""The model manifest and our own trained weights, installed as `appliance.models`."""
