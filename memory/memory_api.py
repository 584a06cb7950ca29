"""The interface that `Memory` and `Client` share.

Each method validates its arguments and calls an operation in `services/`. The first paragraph of its
docstring also describes the operation's HTTP route.
"""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Concatenate, Never, Self

from hitherto.admin.retention import Retention
from hitherto.auth.audit import AuditEntry, AuditQuery
from hitherto.auth.keys import Key, KeyRequest, NewKey
from hitherto.auth.roles import Role
from hitherto.graph_api import Graph, P, R
from hitherto.ingest.mappings.schema import EventMapping
from hitherto.ingest.ontology import Ontology
from hitherto.schemas.arguments import parse_arguments
from hitherto.schemas.requests import Instructions, NewTemplate, TemplateText
from hitherto.schemas.responses import Health, Template
from hitherto.schemas.validation import checked_id, parse
from hitherto.services import mappings, projects, summaries, templates
from hitherto.services.access import ProjectAccess
from hitherto.services.mappings import NamedMapping
from hitherto.text.clean import clean


class BaseMemory(ABC):
    @abstractmethod
    def _call(
        self, operation: Callable[Concatenate[ProjectAccess, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R:
        """Run an operation on the caller's project, in this process or on a server."""

    @abstractmethod
    def graph(self, name: str) -> Graph:
        """The graph with this name. The first write creates it."""

    def graphs(self) -> list[str]:
        return self._call(projects.list_graphs)

    # What all graphs of the project share

    def ontology(self) -> Ontology:
        """The types and instructions declared for all graphs."""
        return self._call(projects.get_project_ontology)

    def set_ontology(self, ontology: Ontology | Mapping[str, Any]) -> None:
        """Replace the types and instructions declared for all graphs."""
        self._call(projects.set_project_ontology, Ontology.parse(clean(ontology)))

    def summary_instructions(self) -> dict[str, str]:
        """What user summaries should cover, in graphs that have no instructions of their own."""
        return self._call(summaries.get_project_instructions).instructions

    def set_summary_instructions(self, instructions: Mapping[str, str]) -> None:
        """Say what user summaries should cover, in graphs that have no instructions of their own.

        They replace the earlier ones. Each user's summary is rebuilt when their graph is next written to.
        """
        given = parse_arguments(Instructions, instructions=instructions)
        self._call(summaries.set_project_instructions, given)

    def templates(self) -> list[Template]:
        return self._call(templates.list_templates)

    def template(self, name: str) -> Template:
        return self._call(templates.get_template, name)

    def set_template(self, name: str, text: str) -> Template:
        """Store a template for context blocks under a name.

        docs/concepts/context.md has the placeholders.
        """
        given = parse_arguments(NewTemplate, name=name, text=text)
        return self._call(templates.set_template, given.name, TemplateText(text=given.text))

    def delete_template(self, name: str) -> None:
        self._call(templates.delete_template, name)

    def mappings(self) -> list[NamedMapping]:
        """The project's mappings for JSON events, and then the shipped ones. They are tried in this order."""
        return self._call(mappings.list_mappings)

    def mapping(self, name: str) -> NamedMapping:
        return self._call(mappings.get_mapping, name)

    def set_mapping(self, name: str, mapping: EventMapping | Mapping[str, Any]) -> NamedMapping:
        """Say what a sender's JSON events mean. It applies to stored episodes once they are extracted again.

        docs/guides/json-events.md has the format.
        """
        return self._call(mappings.set_mapping, checked_id("name", name), parse(EventMapping, clean(mapping)))

    def delete_mapping(self, name: str) -> None:
        """Delete one of the project's mappings. A shipped one of the same name applies again."""
        self._call(mappings.delete_mapping, name)

    def retention(self) -> float | None:
        """For how many days the project keeps an episode. With no number, for ever."""
        return self._call(projects.retention).days

    def set_retention(self, days: float | None) -> int:
        """Keep episodes for so many days after they were recorded. Older ones are deleted at once.

        Returns how many were deleted.
        """
        return self._call(projects.set_retention, parse_arguments(Retention, days=days)).deleted

    # Keys and the audit log

    def create_key(
        self,
        role: Role = "writer",
        *,
        name: str = "",
        graphs: Sequence[str] | None = None,
        project: str | None = None,
    ) -> NewKey:
        """Make a key for the server. From the first one on, every request needs a key."""
        given = parse_arguments(KeyRequest, role=role, name=name, graphs=graphs, project=project)
        return self._call(projects.create_key, given)

    def keys(self) -> list[Key]:
        """The project's keys, the revoked ones too, without secrets. The operator gets every project's."""
        return self._call(projects.list_keys)

    def revoke_key(self, id: str) -> Key:
        """Revoke a key. Once this returns, no server on this store accepts it."""
        # The caller may have given the secret by mistake, which must not go in a URL.
        return self._call(projects.revoke_key, id if re.fullmatch("[0-9a-f]{1,32}", str(id)) else "unknown")

    def audit(
        self,
        *,
        graph: str | None = None,
        episode: str | None = None,
        before: str | None = None,
        limit: int = 100,
        **unknown: Never,
    ) -> list[AuditEntry]:
        """The project's writes, deletions and key changes, newest first."""
        query = parse_arguments(
            AuditQuery, graph=graph, episode=episode, before=before, limit=limit, **unknown
        )
        return self._call(projects.audit, query)

    # The store and the process

    @abstractmethod
    def backup(self, folder: str | os.PathLike[str]) -> int:
        """Copy every project's graphs and keys to a new data folder, and return how many graphs."""

    @abstractmethod
    def reembed(self, progress: Callable[[int, int], None] | None = None) -> int:
        """Move every graph to the current embedder, and return how many moved. Safe to stop and run again.

        `progress` is told how many records are done, and out of how many.
        """

    @abstractmethod
    def start(self) -> None:
        """Process pending episodes in the background from now on. Adding without `wait` does this too."""

    @abstractmethod
    def warm_up(self) -> None:
        """Load the embedder now, so that the first query does not pay for it and a wrong setting shows."""

    @abstractmethod
    def health(self) -> Health:
        """Degraded while the store cannot be reached, or episodes wait on a model or have stopped moving."""

    @abstractmethod
    def chat_failures(self) -> dict[str, int]:
        """How often the clients that were wrapped through this object have gone on without their memory.

        "recall" counts the calls that were sent with no block, and "store" the turns that were not stored.
        """

    @abstractmethod
    def close(self) -> None:
        """Finish the batches in progress and close the store. Pending episodes stay queued in it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
