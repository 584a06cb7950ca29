"""Reads the bytes of a file as episodes. `formats.py` picks the reader, and `batch.py` runs it."""
