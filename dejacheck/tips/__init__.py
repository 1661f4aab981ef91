"""Many tips at once: their groups, and the sheet of results."""
