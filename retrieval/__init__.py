"""The in-memory index, ranking, and the context block."""
