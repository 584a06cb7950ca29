"""Cuts long episodes into chunks that an embedder can take whole."""

import re

from hitherto.graph.ids import derive_id
from hitherto.graph.records import Chunk, Episode
from hitherto.ingest.mappings.library import Mappings, shipped_mappings
from hitherto.ingest.mappings.lines import episode_lines
from hitherto.ingest.pipeline.own_words import own_words
from hitherto.ingest.transcripts import TURNS

# About 170 tokens of English prose; the default embedder reads 256.
CHUNK_CHARACTERS = 700
# Chinese, Japanese and Korean take a token for each character.
_DENSE_CHUNK_CHARACTERS = 240
_DENSE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
# Places to cut, best first: a paragraph, a sentence or line, a clause, a word.
_BREAKS = [re.compile(p) for p in (r"\n\s*\n", r"[.!?][\"'”)]?\s|[。！？\n]", r"[,;:]\s|[，；、,]", r"\s")]


def split_text(text: str, size: int) -> list[str]:
    """Pieces of at most `size` characters. Only the white space between them is dropped."""
    pieces, start = [], 0
    while start < len(text):
        end = len(text) if len(text) - start <= size else _cut(text, start, size)
        pieces.append(text[start:end].strip())
        start = end
    return [piece for piece in pieces if piece]


def chunk_episode(episode: Episode, mappings: Mappings | None = None) -> list[Chunk]:
    """JSON is indexed as readable lines, by these mappings or else the shipped ones."""
    if episode.kind == "fact":
        return []  # its claim says the same, and is indexed
    if TURNS in episode.metadata:
        return []  # its turns say the same
    episode = own_words(episode)
    texts = (
        episode_lines(episode, mappings or shipped_mappings())
        if episode.kind == "json"
        else [episode.content]
    )
    pieces = [piece for text in texts for piece in split_text(text, _size(text))]
    return [
        Chunk(
            id=derive_id("chunk", episode.id, position),
            episode=episode.id,
            position=position,
            text=text,
            kind=episode.kind,
            at=episode.at,
            recorded_at=episode.recorded_at,
            sequence=episode.sequence,
            utc_offset=episode.utc_offset,
            role=episode.role,
            speaker=episode.speaker,
            thread=episode.thread,
        )
        for position, text in enumerate(pieces)
    ]


def _size(text: str) -> int:
    return _DENSE_CHUNK_CHARACTERS if len(_DENSE.findall(text)) > len(text) // 4 else CHUNK_CHARACTERS


def _cut(text: str, start: int, size: int) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, start + size // 3, start + size)]:
            return ends[-1]
    return start + size
