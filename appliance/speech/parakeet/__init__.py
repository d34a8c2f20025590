"""NVIDIA's Parakeet TDT 0.6B v3 on our int8 engine."""
