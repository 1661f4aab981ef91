"""Finds and reads the lines of text in a picture."""
