"""Turns the arguments of a public method into a request.

A method with many options takes them as a `TypedDict`, or else also takes `**unknown: Never`. A type checker
then reports a misspelt option, and at run time it raises `InvalidInput`, as an unknown field does over HTTP.
"""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, TypedDict

from hitherto.retrieval.recipes import Recipe, RecipeName
from hitherto.retrieval.requests import Filters
from hitherto.schemas.validation import M, parse

When = datetime | date | str | None


class QueryArguments(TypedDict, total=False):
    """The options that a search and a context block share. docs/guides/search.md explains them."""

    as_of: When
    known_at: When
    include_ended: bool
    recipe: RecipeName | Recipe | Mapping[str, Any] | None
    filters: Filters | Mapping[str, Any] | None
    graphs: Sequence[str]
    speaker: str | None
    origins: Sequence[str]
    centre: str | None


class ContextArguments(QueryArguments, total=False):
    """The options of a context block. docs/concepts/context.md explains them."""

    max_characters: int
    template: str | None
    exclude: Sequence[str]


class _Unset:
    def __repr__(self) -> str:
        return "UNSET"


UNSET: Any = _Unset()  # the default of an argument for which None means something else, or is invalid


def parse_arguments(model: type[M], /, **arguments: Any) -> M:
    return parse(model, {name: value for name, value in arguments.items() if value is not UNSET})
