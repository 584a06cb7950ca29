"""What a server or a command needs from a local `Memory`, beyond its public methods."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from hitherto.auth.keys import Keyring, read_keyring
from hitherto.auth.roles import Principal
from hitherto.chat.state import Failures
from hitherto.components import has_no_store, open_store
from hitherto.graph.stores.sqlite.store import SqliteStore
from hitherto.graph_api import Graph
from hitherto.ingest.queue.backlog import Backlog
from hitherto.memory import Memory, graph_access
from hitherto.models.onnx.embedder import OnnxEmbedder
from hitherto.retrieval.index import gate
from hitherto.services.access import ProjectAccess
from hitherto.settings import Settings, read_settings

R = TypeVar("R")


def run(target: Memory | Graph, function: Callable[..., R], /, **arguments: Any) -> R:
    """Run an operation whose arguments a server has already validated."""
    return target._call(function, **arguments)


def chat_failures_of(memory: Memory) -> Failures:
    return memory._components.chats.failures


def for_caller(memory: Memory, caller: Principal) -> Memory:
    """The same memory, limited to what this caller may use."""
    view = object.__new__(type(memory))  # as `copy` does, in a fraction of its time
    view.__dict__.update(memory.__dict__)
    view._access = ProjectAccess(memory._components, caller)
    return view


def caller_of(memory: Memory) -> Principal:
    return memory._access.caller


def settings_of(memory: Memory) -> Settings:
    return memory._components.settings


def read_keys(memory: Memory, last: Keyring) -> Keyring:
    return read_keyring(memory._components.store, settings_of(memory), last)


def is_keyless(settings: Settings) -> bool:
    """Whether a server with these settings would let in a request with no key."""
    with closing(open_store(settings)) as store:
        return read_keyring(store, settings).keyless is not None


def open_existing(data: Path | None, project: str | None) -> Memory:
    """A memory over a store that is there already. A missing one is refused, not made."""
    return Memory(data, project=project, store=open_store(read_settings(data=data), create=False))


def is_absent(data: Path | None) -> bool:
    return has_no_store(read_settings(data=data))


def backlog(memory: Memory) -> Backlog:
    return memory._backlog()


def count_waiting_graphs(memory: Memory) -> int:
    return len(memory._components.store.waiting_graphs())


def expect_workers(memory: Memory) -> None:
    """Workers are known to run elsewhere, so a waiting write allows them the time to start or restart."""
    memory._components.pool.patience = settings_of(memory).stuck_seconds


def workers_alive(memory: Memory) -> bool:
    return memory._components.pool.alive


def index_cache_bytes(memory: Memory) -> int:
    return memory._components.retriever.cached_bytes


def searches_in_process(graph: Graph) -> bool:
    """Whether a search with the default recipe needs neither a network nor a cross-encoder."""
    components = graph_access(graph).components
    settings = components.settings
    local = settings.store is None and settings.previous_embedder is None
    return local and isinstance(components.embedder, OnnxEmbedder) and settings.recipe != "thorough"


def identity_of(graph: Graph) -> tuple[str, str]:
    """The graph's project and name."""
    access = graph_access(graph)
    return access.project, access.name


def without_waiting(work: Callable[[], R]) -> R | None:
    """The result of a search, or None if it would first have to wait for an index."""
    with suppress(gate.WouldWait), gate.without_waiting():
        return work()
    return None


@contextmanager
def scratch_memory(**options: Any) -> Iterator[Memory]:
    """The configured models over a temporary store, whatever store the settings name."""
    with (
        TemporaryDirectory(prefix="hitherto-") as folder,
        Memory(store=SqliteStore(Path(folder) / "scratch.db"), workers=1, **options) as memory,
    ):
        yield memory
