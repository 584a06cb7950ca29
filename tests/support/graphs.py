"""Short ways to tell a graph things and look at what it holds."""

import json


def say(graph, content, at=None, speaker="Mia", **fields):
    return graph.add(content, at=at, speaker=speaker, **fields)


def true_at(graph, time="2030-01-01", **options):
    """The sentences of the facts that hold at a time, as one text."""
    return " ".join(fact.text for fact in graph.facts(as_of=time, **options))


def exported(graph, *kinds):
    records = [json.loads(line) for line in graph.export()]
    return [record for record in records if not kinds or record["record"] in kinds]
