"""Keeps records and returns candidates."""
