"""Which graphs a caller can open, whether one has changed, and an example to start from."""

from dataclasses import replace
from datetime import datetime

from pydantic import BaseModel, Field

from hitherto.errors import Conflict
from hitherto.graph.records import Episode, Job
from hitherto.graph.stores.base import Writer
from hitherto.graph_api import Graph
from hitherto.memory import Memory, graph_access
from hitherto.schemas import responses
from hitherto.schemas.requests import NewEpisode, Times
from hitherto.services import hosting
from hitherto.services.explorer.lists import excerpt
from hitherto.services.explorer.view import viewing
from hitherto.services.queries import read_status, show_episodes

_EXAMPLE = {
    "2024-02-12": "I live in Leeds and I work at Hallow Books. I'm on the Starter plan.",
    "2024-03-20": "My manager is Tobias Renn. Tobias Renn works at Hallow Books.",
    "2024-06-03": "I speak Portuguese, and I play the cello.",
    "2024-09-16": "I moved to York last week.",
    "2025-01-20": "I work at Coldline Freight now.",
    "2025-05-08": "I switched to the Pro plan on 28 April.",
}


class Session(BaseModel):
    project: str
    may_write: bool
    graphs: list[str]


class Pulse(responses.Status):
    version: str = Field(description="Differs after any write, and if the graph is deleted and made again.")
    now: datetime
    failed_episodes: list[responses.Episode] = Field(description="Those of `failures`, each cut short.")


def read_session(memory: Memory, may_write: bool) -> Session:
    return Session(project=hosting.caller_of(memory).project, may_write=may_write, graphs=memory.graphs())


def read_pulse(graph: Graph) -> Pulse:
    with viewing(graph, Times()) as view:
        reader, status = view.reader, read_status(view.reader, view.time)
        ids = [failure.episode for failure in status.failures]
        failed = show_episodes(reader, reader.find(Episode, "sequence", id=ids))
        for episode in failed:
            episode.content = excerpt(episode)
        version = f"{reader.graph.id} {reader.graph.epoch} {reader.graph.revision}"
        return Pulse(**dict(status), version=version, now=view.time, failed_episodes=failed)


def add_example(graph: Graph) -> None:
    """Each message is recorded as if it had been read when it was said, so that both sliders have a past."""
    episodes = [
        NewEpisode(id=f"example-{day}", speaker="Mia", content=content).to_record(
            datetime.fromisoformat(f"{day}T10:00:00Z")
        )
        for day, content in _EXAMPLE.items()
    ]
    access = graph_access(graph)

    def work(writer: Writer) -> None:
        if writer.count(Episode) and not writer.count(Episode, id=[episode.id for episode in episodes]):
            raise Conflict(f"the name {graph.name!r} is taken by another graph")
        times = {episode.id: episode.at for episode in access.accept(writer, episodes)}
        writer.put(replace(job, read_at=times[job.id]) for job in writer.find(Job, id=times.keys()))

    access.create()
    access.write(work)
    access.wait_or_schedule([], wait=False)
