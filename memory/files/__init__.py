"""Reads the bytes of a file as episodes."""
