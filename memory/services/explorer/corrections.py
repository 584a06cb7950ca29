"""Ties a correction's two halves together, the retraction and the new statement, so both can be undone."""

import json
from collections.abc import Collection

from hitherto.errors import Conflict
from hitherto.graph.records import Decision, Episode
from hitherto.graph.stores.base import Reader, Writer
from hitherto.graph.timeline.recompute import read_decisions
from hitherto.graph_api import Graph
from hitherto.memory import graph_access
from hitherto.services.corrections import undo_decision


def corrections_of(reader: Reader, decisions: Collection[str]) -> dict[str, str]:
    """For each of these that retracted a fact in order to correct it: the episode that states the new one."""
    retractions = reader.find(Decision, id=decisions, kind="retraction")
    stated = reader.find(Episode, at={decision.recorded_at for decision in retractions}, kind="fact")
    merges = read_decisions(reader)
    # One call makes both, at one instant, and it gives the subject by id where a caller could not.
    subjects = {(e.at, merges.entity(json.loads(e.content).get("subject_id", ""))): e.id for e in stated}
    found = {d.id: subjects.get((d.recorded_at, merges.entity(d.subject))) for d in retractions}
    return {decision: episode for decision, episode in found.items() if episode}


def undo(graph: Graph, decision: str) -> None:
    """Undo a decision. If it is half of a correction, also delete the other half, in the same transaction."""
    access = graph_access(graph)
    now = access.components.now()

    def work(writer: Writer) -> list[str]:
        episodes = list(corrections_of(writer, [decision]).values())
        later = writer.find(Decision, kind="retraction", undone_at=None)
        if any(episode in retraction.episodes for retraction in later for episode in episodes):
            raise Conflict("the corrected fact has since been changed: undo that first")
        undo_decision(writer, now, decision)
        return episodes

    access.remove(work, wait=False)
