"""Tegula for JAX: the PJRT plugin's Python side, and exporting."""
