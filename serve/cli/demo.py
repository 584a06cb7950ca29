"""A short story, run through the real pipeline on a replayed clock."""

import json
from datetime import datetime
from typing import Any

import typer
from rich.console import Console

from hitherto import Graph
from hitherto.serve.cli.output import day, print_table, printable, until
from hitherto.serve.cli.query import print_hits
from hitherto.services.hosting import scratch_memory

commands = typer.Typer()

CUSTOMER = "Nadia Kerr"
_RETURN = {
    "event": "order_returned",
    "order_id": "SO-2291",
    "customer": CUSTOMER,
    "reason": "The soles split within a month. I no longer like Fleetline shoes.",
}
STORY: list[tuple[str, str | dict[str, Any]]] = [
    ("2025-01-14T10:00Z", "Hi! I'm on the Starter plan, and I live in Leeds."),
    ("2025-02-03T18:30Z", "I love Fleetline running shoes."),
    ("2025-05-08T09:15Z", "I switched to the Pro plan on 28 April."),
    ("2025-06-02T14:00Z", _RETURN),
]
_TODAY = "2025-06-10T12:00Z"
_FIRST_OF_MAY = "2025-05-01T12:00Z"


class _Clock:
    time = _TODAY

    def __call__(self) -> datetime:
        return datetime.fromisoformat(self.time)


@commands.command()
def demo() -> None:
    """Tell a short story, and ask about it. Stores nothing."""
    clock = _Clock()
    with scratch_memory(clock=clock) as memory:
        graph = memory.graph("nadia")
        _heading("What we were told")
        for clock.time, content in STORY:
            message = isinstance(content, str)
            id = f"{'chat' if message else 'event'}-{clock.time[5:10]}"
            graph.add(content, id=id, speaker=CUSTOMER if message else None)
        print_table(
            ["Heard", "Episode"], ([day(datetime.fromisoformat(time)), _text(said)] for time, said in STORY)
        )
        clock.time = _TODAY
        _ask(graph)


def _ask(graph: Graph) -> None:
    plan = "Which plan is Nadia on?"
    _heading(f"What is true now, on {day(datetime.fromisoformat(_TODAY))}")
    print_hits(graph.search("Nadia's plan, home and shoes").hits)
    _heading("What was true on 1 May")
    print_hits(graph.search(plan, as_of=_FIRST_OF_MAY, limit=1).hits)
    _heading("What we believed on 1 May")
    print_hits(graph.search(plan, known_at=_FIRST_OF_MAY, limit=1).hits)
    _heading("Why the old facts ended")
    ended = [(fact, fact.ended_by) for fact in graph.facts() if fact.ended_by]
    rows = ([fact.text, until(fact), day(fact.superseded_at), f'"{by.quote}"'] for fact, by in ended)
    print_table(["Fact", "Ended", "Learned", "On the word"], rows)
    question = "What plan is Nadia on, and which shoes should we offer her?"
    _heading(f'A context block for "{question}"')
    print(printable(graph.context(question, max_characters=1200).text))


def _text(content: object) -> str:
    return f"{CUSTOMER}: {content}" if isinstance(content, str) else json.dumps(content)


def _heading(text: str) -> None:
    Console(highlight=False).print(f"\n{text}", style="bold cyan", soft_wrap=True)
