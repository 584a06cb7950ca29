"""Self-hosted memory for AI agents. What is exported here is the public Python interface."""

from hitherto.blocks import Block
from hitherto.client import Client
from hitherto.errors import (
    ConfigurationError,
    Conflict,
    ExtractionFailed,
    Forbidden,
    HithertoError,
    InvalidInput,
    NotFound,
    Overloaded,
    Unauthorized,
    Unavailable,
)
from hitherto.handle import Graph
from hitherto.ingest.ontology import Ontology
from hitherto.memory import Memory
from hitherto.outputs import Entity, Episode, Fact, History, Status
from hitherto.retrieval.results import Context, Hit, Results
from hitherto.summary_types import Procedure, Summary, Template, ThreadInfo, ThreadSummary
from hitherto.threads import Thread
from hitherto.tools import Tools
from hitherto.window import Window

__all__ = [
    "Block",
    "Client",
    "ConfigurationError",
    "Conflict",
    "Context",
    "Entity",
    "Episode",
    "ExtractionFailed",
    "Fact",
    "Forbidden",
    "Graph",
    "History",
    "Hit",
    "HithertoError",
    "InvalidInput",
    "Memory",
    "NotFound",
    "Ontology",
    "Overloaded",
    "Procedure",
    "Results",
    "Status",
    "Summary",
    "Template",
    "Thread",
    "ThreadInfo",
    "ThreadSummary",
    "Tools",
    "Unauthorized",
    "Unavailable",
    "Window",
]
