"""Candidates to ranked, calibrated hits."""
