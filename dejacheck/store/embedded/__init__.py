"""The store that needs no server: SQLite holds everything, and the indexes are derived from it."""
