"""One bit for each number of each vector, from which a query's cosines are estimated at a glance.

A bit says whether the number is above the graph's average. The bits are stored by dimension, so that a query
reads only those in which it is strongest, and counts agreements for 64 rows in one operation.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import simsimd

from hitherto.retrieval.index.table import Array, Mask

MAX_COUNT = 95  # dimensions that a query reads
_STEP = 1024  # rows that are converted at a time, and by which the planes grow
_SAMPLE = 8192  # rows; the spread that they give is good to about 1%


@dataclass(frozen=True, slots=True)
class Moments:
    """The mean and covariance of unit vectors, which give those of any query's cosines without a scan."""

    mean: Array
    covariance: Array
    spreads: Array  # by dimension

    @staticmethod
    def of(vectors: Array, scales: Array, rows: Mask) -> "Moments":
        sample = _sample(vectors, scales, rows)
        mean = sample.mean(axis=0)
        sample -= mean
        covariance = sample.T @ sample / np.float32(len(sample))
        return Moments(mean, covariance, np.sqrt(covariance.diagonal()))

    def with_cosine(self, query: Array) -> Array:
        """The covariance of each dimension with the query's cosine."""
        # Not `@`, which may wake a pool of threads for this little.
        return np.asarray(
            simsimd.cdist(self.covariance, query[None], metric="dot", out_dtype="float32")
        ).ravel()


class Signs:
    def __init__(self, centre: Array, planes: Array, made_from: int) -> None:
        self._centre = centre
        self._planes = planes  # by dimension, then eight rows to a byte
        self.made_from = made_from  # how many vectors there were when the centre was chosen

    @staticmethod
    def of(vectors: Array, scales: Array) -> "Signs":
        centre = _sample(vectors, scales, scales > 0).mean(axis=0)
        signs = Signs(centre, np.zeros((len(centre), 0), np.uint8), int(np.count_nonzero(scales)))
        signs.update(vectors, scales, np.arange(0, len(vectors), _STEP))
        return signs

    @staticmethod
    def restored(arrays: Mapping[str, Array]) -> "Signs":
        return Signs(arrays["centre"], arrays["planes"], int(arrays["made_from"]))

    @property
    def nbytes(self) -> int:
        return self._planes.nbytes + self._centre.nbytes

    def arrays(self) -> dict[str, Array]:
        return {"centre": self._centre, "planes": self._planes, "made_from": np.array(self.made_from)}

    def update(self, vectors: Array, scales: Array, changed: Array) -> None:
        if (missing := -(-len(vectors) // _STEP) * _STEP // 8 - self._planes.shape[1]) > 0:
            self._planes = np.pad(self._planes, [(0, 0), (0, missing)])
        for start in (np.unique(changed // _STEP) * _STEP).tolist():
            own = slice(start, start + _STEP)
            above = np.zeros((_STEP, len(self._centre)), bool)
            np.greater(vectors[own] * scales[own, None], self._centre, out=above[: len(scales[own])])
            self._planes[:, start // 8 : (start + _STEP) // 8] = _packed(above).T

    def agreements(self, dimensions: Array, positive: Mask, size: int) -> Array:
        """For each row, in how many of these dimensions its sign is the one given, rounded down to even."""
        planes = self._planes.view(np.uint64)
        levels: list[list[Array]] = [[] for _ in range(len(dimensions).bit_length() + 1)]
        for dimension in dimensions[~positive].tolist():
            _add(levels, planes[dimension])
        # To invert an adder's outputs is to invert its inputs, and there are fewer of them.
        levels = [[~bits for bits in waiting] for waiting in levels]
        for dimension in dimensions[positive].tolist():
            _add(levels, planes[dimension])
        for level, waiting in enumerate(levels):
            if len(waiting) == 2:
                _add(levels[level:], np.zeros_like(waiting[0]))
        counts = np.zeros(size, np.uint8)
        for (digit,) in filter(None, levels[:0:-1]):
            counts += np.unpackbits(digit.view(np.uint8), count=size, bitorder="little")
            counts += counts
        return counts


def _add(levels: list[list[Array]], bits: Array) -> None:
    """A carry-save adder. Each level holds up to two planes, whose bits are worth twice those below."""
    for waiting in levels:
        if len(waiting) < 2:
            waiting.append(bits)
            return
        first, second = waiting
        odd, carry = first ^ second, first & second
        waiting[:] = [odd ^ bits]
        odd &= bits
        carry |= odd
        bits = carry


def _packed(bits: Mask) -> Array:
    """As `np.packbits` along the rows, which is far slower."""
    eights = bits.view(np.uint8).reshape(-1, 8, bits.shape[1])
    packed = eights[:, 7].copy()
    for bit in range(6, -1, -1):
        packed += packed
        packed += eights[:, bit]
    return packed


def _sample(vectors: Array, scales: Array, rows: Mask) -> Array:
    chosen = np.flatnonzero(rows)
    if len(chosen) > _SAMPLE:
        chosen = np.sort(np.random.default_rng(0).choice(chosen, _SAMPLE, replace=False))
    sample: Array = vectors[chosen] * scales[chosen, None]
    return sample
