"""Derived benchmarks of verification."""
