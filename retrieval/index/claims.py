"""The index behind facts. A row is an asserting claim, and carries the times and ends of its fact."""

import json
from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from hitherto.graph.records import Claim, Episode, Fact
from hitherto.graph.stores.base import Reader
from hitherto.retrieval.index.base import Columns, Touched, ageing, only, read_columns
from hitherto.retrieval.index.centred import CentredIndex
from hitherto.retrieval.index.sources import source_kinds
from hitherto.retrieval.index.table import NEVER, TEXT, Array, Mask, among, join, keys, times
from hitherto.text.terms import Terms

# How many days a time of each precision covers. 0: the source named no time.
_DAYS = {"moment": 1, "day": 1, "week": 7, "month": 31, "season": 92, "year": 365}
_FACT_KEYS = {"fact": "id", "subject": "subject_id", "relation": "relation", "object": "object_id"}
_FACT_TIMES = {
    "valid_from": "valid_from",
    "valid_to": "valid_to",
    "fact_recorded_at": "recorded_at",
    "superseded_at": "superseded_at",
    "doubted_from": "doubted_from",
}


class ClaimIndex(CentredIndex):
    kind = Claim
    vector_scope = "claim"
    where: ClassVar[Mapping[str, Any]] = {"ends": False}
    fields = (
        "episode", "subject", "relation", "object", "text", "speaker",
        "said_at", "valid_from", "precision", "recorded_at", "withdrawn_at",
    )  # fmt: skip
    types: ClassVar[Mapping[str, Any]] = {
        **dict.fromkeys(("episode", "speaker", "at", "about", "recorded_at", "withdrawn_at"), np.int64),
        **dict.fromkeys((*_FACT_KEYS, *_FACT_TIMES, "content_kind"), np.int64),
        "fact_id": TEXT,
        "about_days": np.int16,
        "importance": np.float32,
    }

    def update(self, reader: Reader, touched: Touched | None) -> None:
        first = len(self)
        if touched is None:
            super().update(reader, None)
            self._read_facts(reader, None)
            return
        # A claim that is put again leaves its fact as it was, but its new row must still point to it.
        kept = self["fact_id"][self.rows_of(touched.get("Claim", ())) & (self["fact"] != 0)].tolist()
        super().update(reader, touched)
        if stale := {*touched.get("Fact", ()), *kept}:
            self["fact"][:first][among(self["fact"][:first], keys(stale))] = 0
            self._read_facts(reader, stale)

    def known(self, known_at: int | None) -> Mask:
        standing: Mask = (
            self["withdrawn_at"] == NEVER if known_at is None else self["withdrawn_at"] > known_at
        )
        return super().known(known_at) & standing

    def _columns(self, reader: Reader, read: Columns, whole: bool) -> Mapping[str, ArrayLike]:
        speakers = keys(map(str.casefold, read["speaker"]))
        where = only("id", None if whole else set(read["episode"]))
        kinds: dict[str, str] = dict(reader.rows(Episode, ("id", "kind"), kind=("json", "text"), **where))
        return {
            "source": source_kinds((kinds.get(id, "") for id in read["episode"]), read["speaker"]),
            "episode": keys(read["episode"]),
            "speaker": speakers,
            "at": read["said_at"],
            "about": read["valid_from"],
            "about_days": [_DAYS.get(precision, 0) for precision in read["precision"]],
            "recorded_at": read["recorded_at"],
            "withdrawn_at": times(read["withdrawn_at"]),
            **ageing(reader, read["episode"], speakers != 0, whole),
        }

    def _terms(self, read: Columns, terms: Terms) -> list[Array]:
        # A sentence need not use the words of its triple: "moved to Porto" has the relation "lives in".
        rows = zip(read["text"], read["subject"], read["relation"], read["object"], strict=True)
        return [terms.of(" ".join([row[0], *[part for part in row if part not in row[0]]])) for row in rows]

    def _read_facts(self, reader: Reader, ids: Collection[str] | None) -> None:
        fields = ("claims", *_FACT_KEYS.values(), *_FACT_TIMES.values())
        read = read_columns(reader, Fact, fields, **only("id", ids))
        if not read["id"]:
            return
        claims = json.loads(f"[{','.join(read['claims'])}]")
        rows, places = join(self["key"], keys(chain.from_iterable(claims)))
        facts = np.repeat(np.arange(len(claims)), [len(ids) for ids in claims])[places]
        self["fact_id"][rows] = [read["id"][fact] for fact in facts.tolist()]
        for column, field in _FACT_KEYS.items():
            self[column][rows] = keys(read[field])[facts]
        for column, field in _FACT_TIMES.items():
            self[column][rows] = times(read[field])[facts]
