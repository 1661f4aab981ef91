"""Cleaning, links, passages, words and romanising."""
