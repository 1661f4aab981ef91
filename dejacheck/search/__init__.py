"""A post to its candidates."""
