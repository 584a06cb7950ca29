"""Short ways to fill a graph and read a search."""


def state(graph, *lines, **shared):
    """Each line is `subject | relation | object`, or that and a dict of more fields."""
    facts = []
    for line in lines:
        triple, more = (line, {}) if isinstance(line, str) else line
        parts = dict(zip(("subject", "relation", "object"), triple.split(" | "), strict=True))
        facts.append(parts | shared | more)
    graph.add_facts(facts)


def chat(graph, *turns, **shared):
    """Each turn is (id, content), or that and a dict of more fields."""
    graph.add_episodes({"id": id, "content": text, **shared, **dict(*more)} for id, text, *more in turns)


def objects(graph, query, **options):
    return [hit.object for hit in graph.search(query, **options).hits]


def episodes(graph, query, **options):
    return [hit.id for hit in graph.search(query, scope="episodes", **options).hits]


def without(*signals):
    return {"signals": dict.fromkeys(signals, 0)}
