"""Reads JSON, in any language: a record is an entity, and its fields are facts about it."""

from hitherto.ingest.builtin.records.reader import read_records
from hitherto.ingest.builtin.records.recall import Seen

__all__ = ["Seen", "read_records"]
