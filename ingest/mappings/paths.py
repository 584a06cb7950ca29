"""JMESPath, the language in which a mapping points into a payload."""

from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jmespath.parser import ParsedResult

_MAX_GROWTH, _MAX_DEPTH = 1000, 100


class _Null(dict[str, Any]):
    """Stands for a null that the payload spells out. Whatever is looked up in it is null too."""

    def get(self, *_: Any) -> "_Null":
        return self


_NULL = _Null()


def checked_path(path: str) -> str:
    """Raises ValueError if the path cannot be run."""
    try:
        parsed = _compiled(path).parsed
    except (ValueError, RecursionError) as error:  # the library's errors are ValueErrors
        place = getattr(error, "lex_position", getattr(error, "lexer_position", None))
        raise ValueError("is not JMESPath" + (f", at character {place + 1}" if place else "")) from None
    if _growth(parsed, _MAX_DEPTH) > _MAX_GROWTH:
        raise ValueError("builds too many nested lists and objects")
    return path


def find(path: str | None, value: Any) -> Any:
    """What the path selects. A function that is given the wrong type, such as a null, selects nothing."""
    try:
        return None if path is None else _compiled(path).search(value)
    except (TypeError, ValueError, ArithmeticError, RecursionError):
        return None


def holds(path: str, value: Any) -> bool:
    """Whether a condition is true. To JMESPath, 0 is."""
    found = find(path, value)
    return bool(found) or (found == 0 and found is not False)


def with_nulls_marked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: with_nulls_marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_nulls_marked, value))
    return _NULL if value is None else value


def is_null(path: str, marked: Any) -> bool:
    """Whether the path leads to a null in the result of `with_nulls_marked`, and not to a missing key."""
    return find(path, marked) is _NULL


@lru_cache(4096)
def _compiled(path: str) -> "ParsedResult":
    import jmespath  # only a process that reads JSON pays for this

    return jmespath.compile(path)


def _growth(node: Any, depth_left: int) -> int:
    """How many copies of its input an expression could make, since "[@, @] | [@, @]" doubles each time.

    It also checks the functions, which the library does only when it calls one.
    """
    if not isinstance(node, dict):
        return 1
    if not depth_left:
        raise ValueError("is nested too deeply")
    children, own = node["children"], 1
    if node["type"] == "function_expression":
        _check_call(node["value"], len(children))
        own = 2 if node["value"] == "to_string" else 1
    sizes = [_growth(child, depth_left - 1) for child in children]
    if node["type"] in ("multi_select_list", "multi_select_dict"):
        return sum(sizes)
    chained = node["type"] not in ("or_expression", "and_expression", "comparator")
    return own * (prod(sizes) if chained else max(sizes))


def _check_call(name: str, count: int) -> None:
    from jmespath.functions import Functions

    table: dict[str, Any] = Functions.FUNCTION_TABLE
    if name not in table:
        raise ValueError("calls a function that JMESPath does not have")
    wanted = table[name]["signature"]
    if count < len(wanted) or (count > len(wanted) and not wanted[-1].get("variadic")):
        raise ValueError(f"gives {name}() the wrong number of arguments")
