"""Reads JSON, in any language: a record is an entity, and its fields are facts about it."""

from hitherto.ingest.extractors.json.mapped import read_mapped
from hitherto.ingest.extractors.json.reader import read_records

__all__ = ["read_mapped", "read_records"]
