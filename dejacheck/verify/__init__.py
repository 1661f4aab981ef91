"""A post and its hits to a report on what the evidence means for it."""
