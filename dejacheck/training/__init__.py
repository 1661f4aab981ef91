"""Fits the ranker and the encoder's adapter."""
