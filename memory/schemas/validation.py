"""Checks what callers send, and says what is wrong with it in one line."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, TypeGuard, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from hitherto.errors import InvalidInput
from hitherto.text.clean import clean
from hitherto.text.iso_time import parse_end, parse_iso

M = TypeVar("M", bound=BaseModel)

# Not "." or "..": clients resolve those in a URL, and would turn an episode's deletion into its graph's.
ID_PATTERN = r"^(?:[A-Za-z0-9._:@-]{3,128}|[A-Za-z0-9_:@-][A-Za-z0-9._:@-]?|\.[A-Za-z0-9_:@-])$"
ID_RULE = "must be 1 to 128 of letters, digits and ._:@-, and not . or .."
NAME_RULE = (
    "must be 1 to 128 printable characters without /, not . or .., with no space at either end and no final *"
)
MAX_JSON_DEPTH = 100
MAX_JSON_VALUES = 1_000_000


def is_name(value: object) -> TypeGuard[str]:
    """Whether it can name a graph or a thread. These are often another system's ids, so most text can.

    A server decodes a path before it routes it, so a slash cannot be escaped, and bytes that are not UTF-8
    all become U+FFFD. In a key, a final * means every graph that begins so.
    """
    if not (isinstance(value, str) and 0 < len(value) <= 128 and value.isprintable()):
        return False
    reserved = value in (".", "..") or value.endswith("*") or "/" in value or "\ufffd" in value
    return value == value.strip() and not reserved


def _name(text: str) -> str:
    if not is_name(text):
        raise ValueError(NAME_RULE)
    return text


def _name_or_prefix(text: str) -> str:
    if not (is_name(text) or (text.endswith("*") and is_name(text[:-1].rstrip()))):
        raise ValueError(f"{NAME_RULE}; or the start of such a name, and then *")
    return text


Id = Annotated[str, Field(pattern=ID_PATTERN)]
Name = Annotated[str, Field(min_length=1, max_length=128), AfterValidator(_name)]
NameOrPrefix = Annotated[str, Field(max_length=129), AfterValidator(_name_or_prefix)]
Time = Annotated[datetime, BeforeValidator(parse_iso)]  # Pydantic would take "2024" for seconds since 1970
End = Annotated[datetime | None, BeforeValidator(parse_end)]


class Input(BaseModel):
    """Anything that a caller sends. An unknown field is refused, since it is most likely a misspelt one."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _clean(cls, value: Any) -> Any:
        # Allow for the levels that a batch and its list of items add.
        check_depth(value, MAX_JSON_DEPTH + 3)
        return clean(value)


def check_depth(value: Any, max_depth: int = MAX_JSON_DEPTH) -> None:
    level, values = [value], 0
    for _ in range(max_depth + 1):
        nested = [item for item in level if isinstance(item, dict | list | tuple)]
        if not nested:
            return
        if (values := values + sum(map(len, nested))) > MAX_JSON_VALUES:
            raise ValueError(f"holds more than {MAX_JSON_VALUES:,} values")
        level = [child for item in nested for child in (item.values() if isinstance(item, dict) else item)]
    raise ValueError(f"is nested more than {MAX_JSON_DEPTH} levels deep")


def checked_id(field: str, value: object) -> str:
    if not (isinstance(value, str) and re.fullmatch(ID_PATTERN, value)):
        raise InvalidInput(f"{field}: {ID_RULE}")
    return value


def checked_name(field: str, value: object) -> str:
    if not is_name(value):
        raise InvalidInput(f"{field}: {NAME_RULE}")
    return value


def parse(model: type[M], value: Any) -> M:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise InvalidInput(describe(error.errors())) from None


def describe(problems: Sequence[Mapping[str, Any]]) -> str:
    """Name the fields and the causes, but never repeat the values, which may be secret."""
    more = f" (and {len(problems) - 3} more)" if len(problems) > 3 else ""
    return str(clean("; ".join(map(_problem, problems[:3])) + more))


def _problem(problem: Mapping[str, Any]) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    cause = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        cause = "is not known"
    elif problem.get("ctx", {}).get("pattern") == ID_PATTERN:
        cause = ID_RULE
    cause = cause[:1].lower() + cause[1:]
    return f"{' '.join(place.lstrip('.').split())[:200]}: {cause}" if place else cause
