"""Five months of support conversations with one customer, and what Hitherto makes of them with no LLM.

python examples/support_story.py
"""

import json
import tempfile
from pathlib import Path

from hitherto import Graph, Memory


def tell(graph: Graph, story: str = "support_story") -> None:
    lines = (Path(__file__).parent / f"{story}.jsonl").read_text(encoding="utf-8").splitlines()
    graph.add_episodes(map(json.loads, lines))


def main(memory: Memory) -> None:
    ilse = memory.graph("ilse")
    ilse.update({"name": "Ilse", "email": "ilse@example.com"})
    tell(ilse)
    ilse.set_procedure(
        "refunds", "Refund to the card that paid, then confirm the amount.", when="a charge is wrong"
    )

    print("One entity:", ilse.entity("Coldline Freight").summary, sep="\n")
    print("\nOne thread:", ilse.thread("february").summary().text, sep="\n")
    for heading, summaries in (
        ("What keeps happening", ilse.observations()),
        ("Who belongs together", ilse.communities()),
        ("Month by month", ilse.consolidate()),
    ):
        print(f"\n{heading}:", *(f"{summary.title}. {summary.text}" for summary in summaries), sep="\n")

    greeting = {"content": "hi", "speaker": "Ilse", "origin": "chat"}
    added = ilse.thread("july").add_messages([greeting], context={"max_characters": 1800})
    print('\nThe block for a bare "hi" in a new thread:', added.context.text, sep="\n")

    # Three things went wrong for this customer too, but they have nothing in common.
    dov = memory.graph("dov")
    tell(dov, "support_story_unrelated")
    print("\nObservations about Dov:", len(dov.observations()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
        main(memory)
