"""Providers' messages, and histories that are sent again."""

import pytest
from openai.types.chat import ChatCompletionMessage

from hitherto import InvalidInput, Memory
from hitherto.schemas.requests import ChatMessages
from hitherto.schemas.validation import parse
from support.fakes import TableExtractor, WordEmbedder

CALL = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
REPLY = ChatCompletionMessage(role="assistant", content="Hello.")
TEXT = {"type": "text", "text": "Look."}
BLOCK = "<hitherto_memory>\n<facts>\n- Old news.\n</facts>\n</hitherto_memory>"


def chat(words):
    """A message for each word: the assistant's if it is in capitals, and a tool's if it is a number."""
    return [
        {"role": "tool" if word.isdigit() else "assistant" if word.isupper() else "user", "content": word}
        for word in words.split()
    ]


def threads(graph):
    found = {}
    for episode in graph.episodes().episodes:
        found.setdefault(episode.thread, []).append(episode.content)
    return [" ".join(words) for words in found.values()]


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        (REPLY, [("assistant", None, "Hello.")]),
        (REPLY.model_dump(), [("assistant", None, "Hello.")]),
        ({"role": "assistant", "content": None, "tool_calls": [CALL]}, []),
        ({"role": "assistant", "content": None, "refusal": "No."}, [("assistant", None, "No.")]),
        ({"role": "tool", "tool_call_id": "c", "name": "f", "content": "3"}, [("tool", None, "3")]),
        ({"role": "user", "name": "Mia", "content": "Hi."}, [("user", "Mia", "Hi.")]),
        ({"role": "user", "content": [TEXT, {"type": "image_url"}]}, [("user", None, "Look.")]),
        ({"role": "user", "content": [TEXT, TEXT | {"text": BLOCK}]}, [("user", None, "Look.")]),
        ({"role": "developer", "content": "Be brief."}, [("system", None, "Be brief.")]),
        ({"role": "user", "content": " "}, []),
        (
            {"role": "user", "content": [{"type": "tool_result", "content": [TEXT | {"text": "3"}]}, TEXT]},
            [("tool", None, "3"), ("user", None, "Look.")],
        ),
        (
            {"id": "msg 1", "type": "message", "role": "assistant", "usage": {}, "content": [TEXT]},
            [("assistant", None, "Look.")],
        ),
        ({"type": "function_call_output", "call_id": "c", "output": "3"}, [("tool", None, "3")]),
        ({"type": "reasoning", "summary": []}, []),
    ],
)
def test_a_providers_message_is_read(message, kept):
    read = parse(ChatMessages, {"messages": [message]}).messages
    assert [(each.role, each.speaker, each.content) for each in read] == kept


@pytest.mark.parametrize(
    "message",
    [{"content": "x", "speakr": "Mia"}, {"role": "user", "text": "x"}, {"role": "king", "content": "x"}, 3],
)
def test_a_mistake_is_still_refused(message):
    with pytest.raises(InvalidInput, match=r"messages\[0\]"):
        parse(ChatMessages, {"messages": [message]})


def test_add_tells_a_chat_from_records(graph):
    for _ in range(2):
        last = graph.add([{"role": "user", "content": "Hi."}, REPLY], speaker="Mia", id="one")
    graph.add([{"role": "user", "content": "x", "seats": 3}])
    stored = [(each.kind, each.speaker) for each in graph.episodes().episodes]
    assert stored == [("message", "Mia"), ("message", None), ("json", None)]
    assert graph.episode(last).content == "Hello."


@pytest.mark.parametrize(
    ("batches", "stored"),
    [
        (["a", "a A", "a A b B", "a A b B"], "a A b B"),
        (["yes", "yes"], "yes yes"),
        (["a A", "yes OK", "yes OK"], "a A yes OK yes OK"),
        (["yes OK", "yes OK yes OK", "yes OK yes OK yes"], "yes OK yes OK yes"),
        (["yes A b B", "b B yes C"], "yes A b B yes C"),
        (["a A b B", "a A b C", "a A b C d"], "a A b B C d"),
        (["a A b B c C", "a A x B c C d", "a A x B c C d D"], "a A b B c C x d D"),
        (["a A b B", "x A b B c", "x A b B c C"], "a A b B x c C"),
        (["a A", "a X b B", "a X b B c"], "a A X b B c"),
        (["a A", "b", "b 1", "b 1 2 B"], "a A b 1 2 B"),
        (["a A", "b B", "b B 1 C", "b B", "b B 1 C"], "a A b B 1 C b B 1 C"),
    ],
)
def test_only_what_is_new_is_stored(graph, batches, stored):
    for batch in batches:
        added = graph.thread("t").add_messages(chat(batch), wait=False)
        assert [graph.episode(id).content for id in added.ids] == batch.split()
    assert threads(graph) == [stored]


@pytest.mark.parametrize(
    ("batches", "stored"),
    [
        (["a A", "x X", "a A b B", "x X y Y", "b B c C"], ["a A b B c C", "x X y Y"]),
        (["hi HI", "hi HI a A", "hi HI", "hi HI b B", "hi HI a A c"], ["hi HI a A c", "hi HI b B"]),
        (["a A", "a B", "a B c C"], ["a A B c C"]),
        (["a A b B ta OK", "x X y Y ta OK"], ["a A b B ta OK", "x X y Y ta OK"]),
        (["a", "x", "a 1", "x 2 X", "a 1 3 A"], ["a 1 3 A", "x 2 X"]),
    ],
)
def test_the_thread_is_worked_out(graph, batches, stored):
    for batch in batches:
        added = graph.add_messages(chat(batch), wait=False)
        assert graph.episode(added.ids[-1]).thread == added.thread
    assert threads(graph) == stored


def test_the_same_opening_on_another_day_is_a_new_conversation(graph, clock):
    graph.add_messages(chat("a A"), wait=False)
    clock.set("2026-01-02")
    graph.add_messages(chat("a A"), wait=False)
    assert threads(graph) == ["a A", "a A"]


def test_a_message_with_an_id_is_known_by_that_and_still_places_the_others(graph):
    thread = graph.thread("t")
    thread.add_messages([{"id": "1", "content": "a"}])
    for id in "223":
        thread.add_messages([*chat("a"), {"id": id, "role": "assistant", "content": "A"}])
    assert threads(graph) == ["a A A"]


def test_a_deleted_message_does_not_come_back(graph):
    graph.delete_episode(graph.add_messages(chat("a A secret B c C")).ids[2])
    graph.add_messages(chat("a A secret B c C d"))
    assert threads(graph) == ["a A B c C d"]


def test_a_system_prompt_and_a_redacted_message_are_stored_once(tmp_path):
    history = [{"role": "system", "content": "Rules"}, *chat("password=hunter22 A b")]
    with Memory(tmp_path, embedder=WordEmbedder(), extractor=TableExtractor(), redact=True) as memory:
        thread = memory.graph("g").thread("t")
        assert [thread.add_messages(history[:n]).added for n in (2, 4)] == [2, 2]
