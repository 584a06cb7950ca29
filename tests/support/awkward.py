"""Long and repetitive episodes, of the shapes that make patterns backtrack and parsers go quadratic."""

import json
import time


def _repeat(piece, start="", end=""):
    return lambda size: start + piece * (size // len(piece)) + end


def _numbered(pattern, start="", end=""):
    return lambda size: (
        start + "".join(pattern.format(n) for n in range(size // len(pattern.format(999)))) + end
    )


def _record(make):
    return lambda size: json.dumps(
        {"type": "order.updated", "id": "o1", "customer": "Ada Vane", **make(size)}
    )


TEXTS = {
    "one word": _repeat("a", "I like "),
    "capitals": _repeat("A", "I met "),
    "digits": _repeat("1", "I paid "),
    "spaces": _repeat(" ", "I live", "in Leeds."),
    "line breaks": _repeat(" \n", "I live", "in Leeds."),
    "dots": _repeat(".", "I wonder", "x"),
    "initials": _repeat("A. ", "I met "),
    "dotted word": _repeat("a.", "I use "),
    "hyphens": _repeat("a-", "I use "),
    "dashed digits": _repeat("1-", "I left on "),
    "slashes": _repeat("1/", "I left on "),
    "thousands": _repeat("1,000,", "I paid $"),
    "apostrophes": _repeat("a'", "I met "),
    "quotes": _repeat('"a ', "I said "),
    "open brackets": _repeat("(", "I said "),
    "links": _repeat("[a](", "See "),
    "stars": _repeat("*a ", "I like "),
    "fences": _repeat("```\n", "I wrote "),
    "tags": _repeat("<a ", "I wrote "),
    "at signs": _repeat("a@", "Mail "),
    "addresses": _repeat("://a:", "See http"),
    "passwords": _repeat("password=", "My "),
    "tokens": _repeat("eyJ-sk-", "My token is "),
    "accents": _repeat("\u0301", "I like e"),
    "chinese": _repeat("我住在北京"),
    "names": _repeat("Ada ", "I met "),
    "list": _numbered("fig{}, ", "I like ", "and tea."),
    "ands": _repeat("and ", "I like tea "),
    "clauses": _repeat("I like tea and "),
    "thats": _repeat("she said that ", "I think "),
    "ofs": _repeat("the friend of ", "I met "),
    "possessives": _repeat("sister's ", "My ", "dog is ill."),
    "negations": _repeat("no longer ", "I ", "like tea."),
    "dates": _repeat("on 3 May 2020 ", "I moved "),
    "relative dates": _repeat("the day before ", "I moved ", "yesterday."),
    "number words": _repeat("twenty one ", "I moved ", "days ago."),
    "same sentence": _repeat("I live in Leeds. "),
    "one slot": _numbered("I live in Town{}. "),
    "people": _numbered("Ada{} works at Acme. "),
    "endings": _numbered("I no longer like fig{}. "),
    "speakers": _numbered("Ada{}: yes\n"),
}
RECORDS = {
    "wide": _record(lambda size: {f"field_{n}": n for n in range(size // 18)}),
    "items": _record(lambda size: {"items": [{"id": f"i{n}", "name": "Fig"} for n in range(size // 30)]}),
    "numbers": _record(lambda size: {"values": list(range(size // 6))}),
    "long key": _record(lambda size: {"aB" * (size // 2): 1}),
    "long value": _record(lambda size: {"note": "a-" * (size // 2), "created_at": "1" * 4000}),
}
EPISODES = {name: ("message", make) for name, make in TEXTS.items()}
EPISODES |= {name: ("json", make) for name, make in RECORDS.items()}


def seconds_to_read(memory, shape, size):
    """Processor time, from adding one such episode until its facts can be found."""
    kind, make = EPISODES[shape]
    graph, content = memory.graph(f"{shape.replace(' ', '-')}-{size}"), make(size)
    began = time.process_time()
    graph.add(content, kind=kind, speaker="Mia")
    return time.process_time() - began
