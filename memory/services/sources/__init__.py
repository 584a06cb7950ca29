"""Storing what must be read before it is episodes: files and transcripts."""
