"""The sections of benchmark.py. Each yields (label, figure)."""
