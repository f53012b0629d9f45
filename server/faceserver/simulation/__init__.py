"""Simulated participants, and power analysis with them."""
