"""What comes in one batch, at one time, counts in the order given."""

import pytest

from support.fakes import TableExtractor
from support.graphs import true_at

TOWNS = ["Leeds", "York", "Bath", "Derby", "Oslo", "Truro", "Hull", "Ely", "Ayr", "Rye", "Porto"]
FIELDS = {
    "nothing": lambda n: {},
    "ids that sort otherwise": lambda n: {"id": f"m{n}"},
    "one time": lambda n: {"at": "2025-01-01"},
}


@pytest.mark.parametrize("given", FIELDS)
def test_the_last_message_of_a_batch_is_the_latest_word(replica, given):
    graph = replica(extractor=TableExtractor()).graph("g")
    lines = [f"Mia | lives in | {town} | single" for town in TOWNS]
    graph.thread("t").add_messages({"content": line, **FIELDS[given](n)} for n, line in enumerate(lines))
    assert true_at(graph, "2200-01-01") == "Mia lives in Porto."
    assert [hit.object for hit in graph.search("Mia").hits] == ["Porto"]


def test_so_is_the_last_stated_fact(graph):
    graph.add_facts({"subject": "Mia", "relation": "lives in", "object": town} for town in TOWNS)
    assert true_at(graph) == "Mia lives in Porto."
