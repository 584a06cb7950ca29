"""Commands that read a graph."""

from collections.abc import Sequence
from textwrap import shorten
from typing import Annotated, Any

import typer

from hitherto import Graph, History, Hit
from hitherto.serve.cli.ingest import print_notes
from hitherto.serve.cli.options import DEFAULT_GRAPH, AnyGraph, AsOf, Data, GraphName, Json, KnownAt
from hitherto.serve.cli.output import counted, day, print_json, print_table, printable, until
from hitherto.serve.cli.target import Url, open_memory

commands = typer.Typer()
Query = Annotated[str, typer.Argument(help="Plain text.")]
Recipe = Annotated[str | None, typer.Option(help="fast, balanced or thorough.")]

_DEGRADED = "the answer is degraded"
_WITHOUT = {"embedder": "so only words were matched", "reranker": "so hits are in a rougher order"}


@commands.command()
def search(
    query: Query,
    graph: GraphName = DEFAULT_GRAPH,
    scope: Annotated[str, typer.Option(help="facts, episodes, entities and more.")] = "facts",
    limit: Annotated[int, typer.Option(help="How many hits.")] = 10,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    ended: Annotated[bool, typer.Option("--ended", help="Also facts that have ended.")] = False,
    recipe: Recipe = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each signal's share of the score.")
    ] = False,
    data: Data = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Find facts, by default those true now."""
    options: dict[str, Any] = {
        "scope": scope,
        "as_of": as_of,
        "known_at": known_at,
        "include_ended": ended,
        "recipe": recipe,
        "explain": explain,
    }
    with open_memory(data, url) as memory:
        results = noting_unread(memory.graph(graph)).search(query, limit=limit, **options)
    _note_missing_models(results.degraded)
    if json:
        return print_json(results)
    print_hits(results.hits)
    if explain:
        signals = sorted({signal for hit in results.hits for signal in hit.explanation or {}})
        shares = (
            [f"{(hit.explanation or {}).get(signal, 0):.2f}" for signal in signals] for hit in results.hits
        )
        print()
        print_table(["Hit", *signals], ([rank, *row] for rank, row in enumerate(shares, 1)))
    return None


@commands.command()
def context(
    query: Query,
    graph: GraphName = DEFAULT_GRAPH,
    max_characters: Annotated[int, typer.Option(help="The block's budget.")] = 4000,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    recipe: Recipe = None,
    data: Data = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Print a block of context for a prompt."""
    options: dict[str, Any] = {
        "max_characters": max_characters,
        "as_of": as_of,
        "known_at": known_at,
        "recipe": recipe,
    }
    with open_memory(data, url) as memory:
        block = noting_unread(memory.graph(graph)).context(query, **options)
    _note_missing_models(block.degraded)
    print_json(block) if json else print(printable(block.text))


@commands.command()
def answer(
    question: Query,
    graph: GraphName = DEFAULT_GRAPH,
    as_of: AsOf = None,
    speaker: Annotated[str | None, typer.Option(help='Who "I" is.')] = None,
    data: Data = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Answer a question with the language model, and show what the answer rests on."""
    with open_memory(data, url) as memory:
        found = noting_unread(memory.graph(graph)).answer(question, as_of=as_of, speaker=speaker)
    _note_missing_models(found.degraded)
    if json:
        return print_json(found)
    print(printable(found.text))
    rows = [[fact.text, day(fact.valid_from), fact.id] for fact in found.facts]
    rows += [[shorten(e.content, 200), day(e.at), e.id] for e in found.episodes if e.kind != "fact"]
    if rows:
        print()
        print_table(["Source", "When", "Id"], rows)
    return None


@commands.command()
def history(
    entity: Annotated[str, typer.Argument(help="A name, an alias or an id.")],
    graph: GraphName = DEFAULT_GRAPH,
    known_at: KnownAt = None,
    data: Data = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Show what changed about an entity, when, and on whose word."""
    with open_memory(data, url) as memory:
        found = noting_unread(memory.graph(graph)).history(entity, known_at=known_at)
    print_json(found) if json else print_history(found)


@commands.command()
def status(graph: AnyGraph = None, data: Data = None, url: Url = None, json: Json = False) -> None:
    """Count episodes and facts, and show what is waiting or has failed."""
    with open_memory(data, url) as memory:
        found = {name: memory.graph(name).status() for name in ([graph] if graph else memory.graphs())}
    if json:
        return print_json(found[graph] if graph else found)
    rows = (
        [name, s.episodes, s.pending, s.failed, s.facts, s.ended, s.entities] for name, s in found.items()
    )
    print_table(["Graph", "Episodes", "Pending", "Failed", "Facts", "Ended", "Entities"], rows)
    for name, one in found.items():
        notes = [f"waiting: {one.outage}"] if one.outage else []
        notes += [f"episode {failure.episode} failed: {failure.error}" for failure in one.failures]
        notes += [f"{what.replace('_', ' ')}: {amount:,}" for what, amount in one.usage.items()]
        for note in notes:
            print(printable(f"{name}: {note}"))
    return None


def noting_unread(graph: Graph) -> Graph:
    """Say what an answer will lack. Call this before the query, which may fail for want of it."""
    status, notes = graph.status(), []
    if status.pending:
        why = f" ({status.outage})" if status.outage else ""
        notes.append(f"facts are missing from {counted(status.pending, 'pending episode')}{why}")
    if status.failed:
        notes.append(f"facts are missing from {counted(status.failed, 'failed episode')}")
    print_notes([f"{_DEGRADED}: {note}. `hitherto retry` reads them." for note in notes])
    return graph


def _note_missing_models(models: Sequence[str]) -> None:
    notes = (", ".join(filter(None, [f"the {name} is unavailable", _WITHOUT.get(name)])) for name in models)
    print_notes([f"{_DEGRADED}: {note}. `hitherto doctor` says why." for note in notes])


def print_hits(hits: Sequence[Hit]) -> None:
    if any(hit.valid_from for hit in hits):
        rows = (
            [_caveated(h), day(h.valid_from, h.precision), until(h), h.speaker, h.episodes[0]] for h in hits
        )
        print_table(["Fact", "From", "Until", "Said by", "Episode"], rows)
    else:
        rows = ([shorten(h.quote or h.text, 400), day(h.at), h.speaker, h.id] for h in hits)
        print_table(["Text", "When", "Speaker", "Id"], rows)


def _caveated(hit: Hit) -> str:
    later = "".join(f'; then "{shorten(source.quote, 200)}"' for source in (hit.doubted_by or [])[-1:])
    return hit.text + " [planned]" * bool(hit.planned) + f" [possibly outdated{later}]" * bool(later)


def print_history(history: History) -> None:
    rows = []
    for change in history.changes:
        source, starts = change.source, change.kind in ("began", "happened")
        word = f'{source.speaker or source.episode}: "{shorten(source.quote, 200)}"' if source else ""
        when = day(change.at, change.fact.precision if starts else None)
        when = until(change.fact) if change.kind == "ended" else when
        rows.append([when, change.kind, change.fact.text, day(change.recorded_at), word])
    print_table(["When", "Change", "Fact", "Learned", "On whose word"], rows)
