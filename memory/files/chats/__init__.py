"""Conversations: the exports of chat apps, transcripts and email."""
