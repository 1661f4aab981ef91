"""Builds CPU graphs from torch models."""
