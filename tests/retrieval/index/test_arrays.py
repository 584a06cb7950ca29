"""The compact forms of an index, each against the plain thing that it stands for."""

import uuid
from collections import Counter

import numpy as np
import pytest

from hitherto.retrieval.index.inverted import Postings
from hitherto.retrieval.index.signs import Signs
from hitherto.retrieval.index.table import Ids, Sparse, Table, key, keys

UUIDS = [str(uuid.UUID(int=number << shift)) for number in range(9) for shift in (0, 60, 64, 124)]
ODD_IDS = ["e1", "\ud800", "é" * 36, "-" * 36, UUIDS[-1].replace("0", "A"), UUIDS[5][:-2] + "  "]


@pytest.mark.parametrize("odd", [[], *([id] for id in ODD_IDS)], ids=ascii)
def test_an_id_has_one_key_however_it_comes_and_is_given_back(odd):
    ids, table = [*dict.fromkeys(UUIDS), *odd], Table(id=Ids("key"))
    rows = table.append(len(ids), {"id": ids})
    assert table.ids("id", rows) == ids
    assert table["key"].tolist() == keys(ids).tolist() == [key(id) for id in ids]
    assert len({0, *table["key"].tolist()}) == len(ids) + 1


def test_keys_are_the_same_in_every_process():
    assert [key(""), key("tea"), key(UUIDS[0])] == [0, -8015135494872013382, 5153396120588991192]


def test_sparse_columns_hold_what_was_put():
    chance = np.random.default_rng(0)
    table = Table(
        base=np.int64, near=Sparse(np.int64, "base"), rare=Sparse(np.int64, 2), kind=Sparse(np.int64)
    )
    plain = {name: np.zeros(0, np.int64) for name in ("base", "near", "rare", "kind")}
    for _ in range(30):
        new = {name: chance.integers(0, 3, 5) for name in plain}
        table.append(5, new)
        plain = {name: np.r_[cells, new[name]] for name, cells in plain.items()}
        for name in ("near", "rare", "kind"):
            rows, values = chance.permutation(table.size)[:4], chance.integers(0, 3, 4)
            table.put(name, rows, values)
            plain[name][rows] = values
    rows = np.flatnonzero(chance.random(table.size) < 0.5)
    for name, cells in plain.items():
        assert table[name].tolist() == cells.tolist()
        assert table.take(name, rows).tolist() == table.keep(rows)[name].tolist() == cells[rows].tolist()


def test_postings_count_terms_across_segments_and_blocks():
    chance, postings, texts = np.random.default_rng(0), Postings(), {}
    terms = [*keys("abcde").tolist(), 2**63 - 1, -(2**63)]
    for first, count in ((0, 300), (300, 2), (65_500, 30), (65_530, 90), (65_620, 1), (140_000, 5)):
        new = [chance.choice(np.array(terms[1:]), chance.integers(0, 5)) for _ in range(count)]
        postings.add(first, new)
        texts |= {first + row: Counter(text.tolist()) for row, text in enumerate(new)}

    def found(postings):
        entries = postings.find(terms)
        return list(zip(entries.terms.tolist(), entries.rows.tolist(), entries.values.tolist(), strict=True))

    expected = [
        (n, row, text[term]) for n, term in enumerate(terms) for row, text in texts.items() if term in text
    ]
    assert found(postings) == expected
    rows = chance.permutation(list(texts))
    assert postings.counts(terms, rows).tolist() == [[texts[row][term] for row in rows] for term in terms]
    numbers = np.where(np.arange(140_006) % 3, np.arange(140_006) * 2 // 3, -1)
    assert found(postings.keep(numbers)) == [
        (n, numbers[row], count) for n, row, count in expected if row % 3
    ]


@pytest.mark.parametrize("count", [1, 2, 64, 100, 127])
def test_signs_count_agreements(count):
    chance = np.random.default_rng(count)
    vectors, scales = chance.choice([-9, 9], (2100, 130)).astype(np.int8), np.ones(2100, np.float32)
    signs = Signs.of(vectors[:1000], scales[:1000])
    signs.update(vectors, scales, np.arange(1000, 2100))
    dimensions, positive = chance.permutation(130)[:count], chance.random(count) < 0.5
    expected = ((vectors[:, dimensions] > 0) == positive).sum(axis=1)
    assert signs.agreements(dimensions, positive, 2100).tolist() == (expected // 2 * 2).tolist()
