"""What Memgraph 3.12 refuses and the stand-in accepts, checked on every statement that reaches the driver."""

import re
from contextlib import contextmanager
from itertools import pairwise
from unittest.mock import patch

_DEFINITION = re.compile(r"^(CREATE|DROP) (\w+ )?(INDEX|CONSTRAINT)\b|^(SHOW|ANALYZE|FREE|PROFILE)\b")
_MISSING = re.compile(
    r"\b(COUNT|COLLECT|CALL|EXISTS) *\{|[-)>]\{\d|:!|::|\bsize\(\(|\b(FULLTEXT|OPTIONS)\b", re.I
)
_CLAUSE = re.compile(r"\b(MATCH|UNWIND|WITH|RETURN|CREATE|MERGE|SET|REMOVE|DELETE)\b")
_UPDATES = {"CREATE", "MERGE", "SET", "REMOVE", "DELETE"}
# A function is added here once it has been found in Memgraph's manual.
_FUNCTIONS = {"collect", "count"}
_QUOTED = re.compile(r"`[^`]*`|'[^']*'")


def faults(statement, values, mode):
    """`mode` is "READ" or "WRITE" inside a transaction, and None outside one."""
    bare = _QUOTED.sub("x", statement)
    if _DEFINITION.search(bare):
        return ["a definition inside a transaction"] if mode else []
    clauses = _CLAUSE.findall(bare)
    found = {
        "syntax that Memgraph lacks": _MISSING.search(bare),
        "an unknown function": set(re.findall(r"([\w.]+)\(", bare)) - _FUNCTIONS,
        "a write in a read transaction": mode == "READ" and _UPDATES.intersection(clauses),
        "a read straight after an update": any(
            first in _UPDATES and second in ("MATCH", "UNWIND") for first, second in pairwise(clauses)
        ),
        "neither a result nor an update": clauses[-1] not in {"RETURN", *_UPDATES},
        "a parameter without a value": set(re.findall(r"\$(\w+)", bare)) - set(values),
        "a value that Memgraph cannot hold": not _plain(values),
    }
    return [fault for fault, present in found.items() if present]


def _plain(value):
    if isinstance(value, dict):
        return all(map(_plain, value.values()))
    if isinstance(value, list | tuple):
        return all(map(_plain, value))
    return value is None or isinstance(value, str | float) or (isinstance(value, int) and abs(value) < 2**63)


@contextmanager
def memgraph_dialect():
    """Fails if Memgraph would refuse a statement sent in the block. Gives the list of those sent."""
    import neo4j

    sent, refused, modes = [], [], {}
    begin = neo4j.Session.begin_transaction

    def begin_transaction(session):
        transaction = begin(session)
        modes[transaction] = session._config.default_access_mode
        return transaction

    def checked(run):
        def checked_run(self, statement, values=None):
            sent.append(statement)
            refused.extend((fault, statement) for fault in faults(statement, values or {}, modes.get(self)))
            return run(self, statement, values)

        return checked_run

    with (
        patch.object(neo4j.Session, "begin_transaction", begin_transaction),
        patch.object(neo4j.Session, "run", checked(neo4j.Session.run)),
        patch.object(neo4j.Transaction, "run", checked(neo4j.Transaction.run)),
    ):
        yield sent
    assert not refused
