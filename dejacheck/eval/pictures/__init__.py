"""Seeded builders of picture benchmarks, and their measures."""
