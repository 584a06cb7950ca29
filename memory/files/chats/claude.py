"""Claude's export: `conversations.json`."""

from typing import Any

from hitherto.files.chats.messages import ATTACHMENTS, first_of, type_of, with_text
from hitherto.files.reading import InputFile, Row

_ROLES = {"human": "user", "assistant": "assistant"}


def is_conversation(value: dict[str, Any]) -> bool:
    messages = value.get("chat_messages")
    return "uuid" in value and (messages == [] or type_of(first_of(messages).get("sender")) in _ROLES)


def read_conversation(conversation: dict[str, Any], place: str, source: InputFile) -> list[Row]:
    with source.expecting("a conversation with Claude"):
        messages = conversation["chat_messages"]
        shown = _branch(messages, conversation.get("current_leaf_message_uuid"))
        source.left_out["empty conversations"] += not messages
        source.left_out["messages that were edited or answered again"] += len(messages) - len(shown)
        source.left_out[ATTACHMENTS] += sum(len(m.get("files") or m.get("attachments") or ()) for m in shown)
        rows = (_row(each, conversation, f"{place}, message {n}") for n, each in enumerate(shown, 1))
        return with_text(rows, source)


def _branch(messages: list[dict[str, Any]], leaf: str | None) -> list[dict[str, Any]]:
    """Only newer exports say which message each one follows."""
    if not messages or not all(each.get("parent_message_uuid") for each in messages[1:]):
        return messages
    by_id = {each["uuid"]: each for each in messages}
    if any(each["parent_message_uuid"] in by_id for each in messages[1:]):
        branch: dict[str | None, dict[str, Any]] = {}
        id = (
            leaf
            if leaf in by_id
            else max(reversed(messages), key=lambda m: m.get("created_at") or "")["uuid"]
        )
        while id in by_id and id not in branch:
            branch[id] = by_id[id]
            id = by_id[id].get("parent_message_uuid")
        return list(reversed(branch.values()))
    return messages


def _row(message: dict[str, Any], conversation: dict[str, Any], place: str) -> Row:
    # Where there are parts, `text` also holds the model's reasoning and placeholders for its tools.
    parts = [part["text"] for part in message.get("content") or () if isinstance(part.get("text"), str)]
    fields = {
        "content": "\n".join(parts) if message.get("content") else message.get("text") or "",
        "role": _ROLES[type_of(message["sender"])],
        "thread": conversation["uuid"],
        "at": message.get("created_at") or conversation.get("created_at"),
        "metadata": {"title": conversation["name"]} if conversation.get("name") else {},
    }
    return Row(place, {key: value for key, value in fields.items() if value is not None})
