"""Which rows have which terms: sorted arrays, in a few segments that merge as they grow.

A segment lies within one block of 65,536 rows, so that each use of a term takes two bytes. Only the high 48
bits of a term count, which lets a term and a row be sorted as one number.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hitherto.retrieval.index.table import Array

_BLOCK = 1 << 16
_GROWTH = 8  # a segment is at least this many times the size of the next in its block
_MAX_COUNT = 255


class Entries(NamedTuple):
    """Rows with a value each: those of the first term, then those of the second, and so on."""

    rows: Array
    values: Array
    sizes: Array  # by term

    @property
    def terms(self) -> Array:
        """The number of each row's term."""
        return np.arange(len(self.sizes)).repeat(self.sizes)


@dataclass(frozen=True, slots=True)
class _Segment:
    first: int  # the first row of its block
    terms: Array  # distinct and sorted
    starts: Array  # of each term's stretch of `rows`, and one more for the end
    rows: Array  # counted from `first`, and repeated as often as the row has the term

    @staticmethod
    def of(first: int, pairs: Array) -> "_Segment":
        pairs.sort()
        terms = pairs & -_BLOCK
        starts = np.flatnonzero(np.r_[True, terms[1:] != terms[:-1], True])
        return _Segment(first, terms[starts[:-1]], starts.astype(np.uint32), pairs.astype(np.uint16))

    def pairs(self) -> Array:
        pairs: Array = np.repeat(self.terms, np.diff(self.starts)) | self.rows
        return pairs

    def stretches(self, bounds: Array) -> Iterator[tuple[int, Array]]:
        """The number and the rows of each term that is here."""
        places = iter(self.starts[self.terms.searchsorted(bounds)].tolist())
        for number, (start, end) in enumerate(zip(places, places, strict=True)):
            if start < end:
                yield number, self.rows[start:end]


class Postings:
    """Nothing is ever removed: the caller masks dead rows, and so they never count in a term's frequency."""

    def __init__(self) -> None:
        self._segments: list[_Segment] = []

    @property
    def nbytes(self) -> int:
        return sum(12 * len(segment.terms) + 2 * len(segment.rows) + 500 for segment in self._segments)

    def add(self, first_row: int, texts: Sequence[Array]) -> None:
        """Add the terms of consecutive rows."""
        rows = np.repeat(np.arange(first_row, first_row + len(texts)), list(map(len, texts)))
        self._add(np.concatenate(texts), rows)

    def find(self, terms: Sequence[int]) -> Entries:
        """The rows that have each term, in order, and how often."""
        bounds, by_term = _bounds(terms), [list[tuple[int, Array]]() for _ in terms]
        for segment in self._segments:
            for number, stretch in segment.stretches(bounds):
                by_term[number].append((segment.first, stretch))
        edges, end = [0], 0
        rows = np.empty(sum(len(stretch) for found in by_term for _, stretch in found), np.intp)
        for found in by_term:
            for first, stretch in found:
                start, end = end, end + len(stretch)
                np.add(stretch, first, out=rows[start:end], dtype=np.intp)
            edges.append(end)
        return _counted(rows, np.array(edges))

    def counts(self, terms: Sequence[int], rows: Array) -> Array:
        """By term, how often each of these rows has it. No other part of its postings is read."""
        counts, bounds = np.zeros((len(terms), len(rows)), np.float32), _bounds(terms)
        blocks, within = rows & -_BLOCK, rows.astype(np.uint16)
        present = set(np.unique(blocks).tolist())
        for segment in self._segments:
            if segment.first in present:
                (places,) = (blocks == segment.first).nonzero()
                own = within[places]
                for number, stretch in segment.stretches(bounds):
                    counts[number, places] += stretch.searchsorted(own, "right") - stretch.searchsorted(own)
        return np.minimum(counts, _MAX_COUNT)

    def keep(self, numbers: Array) -> "Postings":
        """The postings with new numbers for the rows, and without those whose number is -1."""
        kept = Postings()
        for segment in self._segments:
            rows = numbers[segment.first :][segment.rows]
            kept._add(segment.pairs()[rows >= 0], rows[rows >= 0])
        return kept

    def arrays(self) -> dict[str, Array]:
        found = {"firsts": np.array([segment.first for segment in self._segments], np.int64)}
        for n, segment in enumerate(self._segments):
            found |= {f"{n}.terms": segment.terms, f"{n}.starts": segment.starts, f"{n}.rows": segment.rows}
        return found

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self._segments = [
            _Segment(first, arrays[f"{n}.terms"], arrays[f"{n}.starts"], arrays[f"{n}.rows"])
            for n, first in enumerate(arrays["firsts"].tolist())
        ]

    def _add(self, terms: Array, rows: Array) -> None:
        """The rows must come after all that are here."""
        if not len(rows):
            return
        pairs, blocks = terms & -_BLOCK | rows & (_BLOCK - 1), rows & -_BLOCK
        for first in range(int(blocks.min()), int(blocks.max()) + 1, _BLOCK):
            if len(own := pairs[blocks == first]):
                self._append(first, own)

    def _append(self, first: int, pairs: Array) -> None:
        segments = self._segments
        if segments and segments[-1].first != first:
            self._seal(segments[-1].first)
        while segments and segments[-1].first == first and len(segments[-1].rows) < _GROWTH * len(pairs):
            pairs = np.concatenate([segments.pop().pairs(), pairs])
        segments.append(_Segment.of(first, pairs))

    def _seal(self, first: int) -> None:
        """Make one segment of the last block, which is full."""
        if len(own := [segment for segment in self._segments if segment.first == first]) > 1:
            self._segments[-len(own) :] = [_Segment.of(first, np.concatenate([s.pairs() for s in own]))]


def _bounds(terms: Sequence[int]) -> Array:
    """Two numbers for each term, between which only that term can lie."""
    return np.array([term & -_BLOCK | low for term in terms for low in (0, 1)], np.int64)


def _counted(rows: Array, edges: Array) -> Entries:
    """Each row once for each term. A term's stretch lies between two edges."""
    new = np.empty(len(rows) + 1, bool)
    np.not_equal(rows[1:], rows[:-1], out=new[1:-1])
    new[edges] = True
    (places,) = new.nonzero()
    edges = places.searchsorted(edges)
    counts = np.minimum(places[1:] - places[:-1], _MAX_COUNT, dtype=np.float32)
    return Entries(rows[places[:-1]], counts, edges[1:] - edges[:-1])
