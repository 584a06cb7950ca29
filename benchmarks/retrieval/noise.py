"""What else a busy graph holds: webhooks, and documents that have nothing to do with its chat."""

import ast
import random
import sysconfig
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any

from stores import fill

from hitherto import Graph, Memory
from hitherto.graph.records import PORTABLE, Chunk, Episode, Job, Note, SummaryTask
from hitherto.ingest.passages import passages
from hitherto.ingest.pipeline.batch import EXTRACT
from hitherto.memory import graph_access

WEBHOOKS, PASSAGES = 2000, 5000

_START = datetime(2022, 3, 1, 9, tzinfo=UTC)  # the events span the two years in which the chats took place
_FIRMS = ["Wick", "Hallow", "Tern", "Quill", "Sellow", "Brack", "Orrin", "Dunmore"]
_TRADES = ["Pottery", "Travel", "Games", "Fitness", "Books"]
_FAULTS = [
    "Cannot upload",
    "Wrong date on",
    "Slow search for",
    "Lost my",
    "How do I share",
    "No reminder for",
]
_THINGS = ["photos", "family plan", "class booking", "charity event", "trip", "playlist", "book club"]
_SHORT = 120  # characters; such passages only make up the number
_AFTER_THE_CHAT = 100_000  # added to sequence numbers


def noise_graph(memory: Memory) -> Graph:
    """Documents are indexed and not extracted, which would take an hour. Webhooks are read in full."""
    graph = memory.graph("noise")
    documents = [
        {"id": f"page-{n}", "kind": "text", "content": text, "at": _START, "metadata": {EXTRACT: False}}
        for n, text in enumerate(islice(_passages(), PASSAGES))
    ]
    if len(documents) < PASSAGES:
        raise SystemExit(f"this Python's library gives only {len(documents):,} passages")
    fill(graph, graph.add_episodes, [*documents, *_webhooks()], 1000)
    return graph


def add_noise(graph: Graph, noise: Graph) -> None:
    """Copy the noise's records into the graph, so that they are embedded and extracted only once."""
    target = graph_access(graph)
    with target.read() as reader:
        if reader.get(Episode, f"page-{PASSAGES - 1}"):
            return
        own = {kind: {id for (id,) in reader.rows(kind, ["id"])} for kind in PORTABLE}
    with graph_access(noise).read() as reader:
        kinds = [kind for kind in PORTABLE if kind not in (Note, SummaryTask)]
        records = [record for kind in kinds for record in reader.every(kind) if record.id not in own[kind]]
    records = [
        replace(r, sequence=r.sequence + _AFTER_THE_CHAT) if isinstance(r, Episode | Chunk | Job) else r
        for r in records
    ]
    target.components.store.write(target.info().id, lambda writer: writer.put(records))


def _passages() -> Iterator[str]:
    """The docstrings of Python's standard library, as `sync` would cut up a repository's manual."""
    inner = list(_docstrings(ast.ClassDef, ast.FunctionDef))
    yield from (text for text in chain(inner, _docstrings(ast.Module)) if len(text) > _SHORT)
    yield from (text for text in inner if len(text) <= _SHORT)


def _docstrings(*kinds: Any) -> Iterator[str]:
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted(library.rglob("*.py")):
        name = path.relative_to(library)
        if not any("test" in part or part == "site-packages" for part in name.parts):
            nodes = ast.walk(ast.parse(path.read_bytes()))
            named = (node for node in nodes if isinstance(node, kinds))
            texts = ((getattr(node, "name", "Overview"), ast.get_docstring(node)) for node in named)
            sections = (f"# {title}\n\n{text}" for title, text in texts if text)
            yield from passages(str(name), "\n\n".join(sections))


def _webhooks() -> Iterator[dict[str, Any]]:
    chance, senders = random.Random(0), (_stripe, _github, _zendesk, _hubspot, _own)
    for number in range(WEBHOOKS):
        at = _START + timedelta(hours=8 * number)
        payload = senders[number % len(senders)](chance.randrange(60), at, chance)
        yield {"id": f"hook-{number}", "kind": "json", "content": payload, "at": at}


def _firm(record: int) -> str:
    return f"{_FIRMS[record % len(_FIRMS)]} {_TRADES[record % len(_TRADES)]}"


def _title(record: int) -> str:
    return f"{_FAULTS[record % len(_FAULTS)]} {_THINGS[record % len(_THINGS)]}"


def _stripe(record: int, at: datetime, chance: random.Random) -> Any:
    event, status = chance.choice([("paid", "paid"), ("payment_failed", "open"), ("finalized", "open")])
    invoice = {"id": f"in_{record}", "object": "invoice", "status": status, "total": 500 * record}
    invoice |= {"currency": "usd", "customer": f"cus_{record % 40}", "customer_name": _firm(record)}
    envelope = {"id": f"evt_{at:%y%j%H}", "object": "event", "created": int(at.timestamp())}
    return envelope | {"type": f"invoice.{event}", "data": {"object": invoice}}


def _github(record: int, at: datetime, chance: random.Random) -> Any:
    action, user = chance.choice(["opened", "closed", "labeled"]), {"login": f"dev{record % 5}"}
    issue = {"number": record, "title": _title(record), "user": user, "updated_at": at.isoformat()}
    issue["state"] = "closed" if action == "closed" else "open"
    return {"action": action, "issue": issue, "repository": {"full_name": "wick/app"}, "sender": user}


def _zendesk(record: int, at: datetime, chance: random.Random) -> Any:
    ticket = {"id": str(record), "subject": _title(record + 3), "status": chance.choice(["OPEN", "SOLVED"])}
    ticket["description"] = (
        f"Hello, this is {_firm(record)}. It started last week, and my friends see it too."
    )
    return {"type": "zen:event-type:ticket.status_changed", "time": at.isoformat(), "detail": ticket}


def _hubspot(record: int, at: datetime, chance: random.Random) -> Any:
    name, value = chance.choice([("name", _firm(record)), ("city", "Chicago"), ("industry", "Sports")])
    event = {"portalId": 1, "objectId": record, "occurredAt": int(1000 * at.timestamp())}
    return [
        event | {"subscriptionType": "company.propertyChange", "propertyName": name, "propertyValue": value}
    ]


def _own(record: int, at: datetime, chance: random.Random) -> Any:
    """An application's own event, which has no mapping."""
    order = {"event": f"order.{chance.choice(['shipped', 'delivered'])}", "order_id": f"SO-{record}"}
    return order | {"product": _THINGS[record % len(_THINGS)], "timestamp": int(at.timestamp())}
