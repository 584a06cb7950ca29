"""ChatGPT's export. A conversation is a tree, since a message can be edited or an answer made again."""

from typing import Any

from hitherto.files.reading import InputFile, Row


def is_conversation(value: dict[str, Any]) -> bool:
    return isinstance(value.get("mapping"), dict) and bool(
        value.keys() & {"current_node", "create_time", "title"}
    )


def read_conversation(conversation: dict[str, Any], place: str, source: InputFile) -> list[Row]:
    """The messages that the user saw, on the branch where they left off."""
    try:
        return _rows(conversation, place)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise source.error(place, "looks like a ChatGPT conversation, but its messages are damaged") from None


def _rows(conversation: dict[str, Any], place: str) -> list[Row]:
    thread = conversation.get("conversation_id") or conversation.get("id") or conversation.get("title")
    metadata = {"title": conversation["title"]} if conversation.get("title") else {}
    rows, at = [], conversation.get("create_time")
    for id, message in _branch(conversation):
        at = message.get("create_time") or at
        role, hidden = message["author"]["role"], (message.get("metadata") or {})
        seen = message.get("recipient") in (None, "all") and not hidden.get(
            "is_visually_hidden_from_conversation"
        )
        if role in ("user", "assistant") and seen and (text := _text(message.get("content") or {})):
            fields = {"content": text, "role": role, "thread": thread, "at": at, "metadata": metadata}
            rows.append(Row(f"{place}, message {id}", {k: v for k, v in fields.items() if v is not None}))
    return rows


def _branch(conversation: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    nodes = conversation["mapping"]
    id: Any = conversation.get("current_node")
    if id not in nodes:
        parents = {node.get("parent") for node in nodes.values()}
        leaves = [leaf for leaf in reversed(nodes) if leaf not in parents]
        id = max(
            leaves, key=lambda leaf: (nodes[leaf].get("message") or {}).get("create_time") or 0, default=None
        )
    branch: dict[str, Any] = {}
    while id in nodes and id not in branch:
        branch[id] = nodes[id].get("message")
        id = nodes[id].get("parent")
    return [(id, message) for id, message in reversed(branch.items()) if message]


def _text(content: dict[str, Any]) -> str:
    """A voice message has its transcript in a part of its own. Pictures and reasoning have no such text."""
    parts = (part.get("text") if isinstance(part, dict) else part for part in content.get("parts") or ())
    return "\n".join(part for part in parts if isinstance(part, str)).strip()
