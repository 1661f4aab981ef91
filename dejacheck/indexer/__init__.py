"""Records to analysed, embedded and stored entries."""
