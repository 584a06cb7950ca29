"""The replaceable stages that a batch goes through. `hitherto.components` chooses them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from hitherto.graph.records import Episode
from hitherto.ingest.extractors.base import ExtractedClaim, Extractor
from hitherto.ingest.invalidation.base import Invalidator
from hitherto.ingest.mappings.apply import MappedRecord
from hitherto.ingest.pipeline.graph_view import GraphView
from hitherto.ingest.resolution.base import Resolver


@dataclass(frozen=True, kw_only=True)
class Stages:
    extractor: Extractor  # for messages, text and JSON
    fact_extractor: Extractor  # for facts that a caller states outright
    # Runs after `extractor`, whichever that is, to find a user's standing instructions.
    extract_instructions: Callable[[Sequence[Episode], GraphView], list[ExtractedClaim]]
    # Reads the records that a mapping matches, in place of `extractor`. None leaves them to it.
    read_mapped: Callable[[Episode, Iterable[MappedRecord], GraphView], list[ExtractedClaim]] | None
    resolver: Resolver
    invalidator: Invalidator
