"""A post or a fact-check to its terms and vectors."""
