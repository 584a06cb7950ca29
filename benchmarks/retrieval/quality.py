"""Whether the right memory comes back: recall, answer coverage, ablations and abstention."""

import re
from collections.abc import Iterable
from statistics import fmean
from typing import Any, get_args

import numpy as np
from bench import Bench, Table
from conversations import Chat
from noise import add_noise, noise_graph
from remembering import RememberingReranker
from stores import chat_graph

from hitherto import Memory
from hitherto.models.settings import ModelSettings, make_reranker
from hitherto.retrieval.recipes import Signal

_BUDGETS = (4000, 2000)
_FILLER = {
    "a", "an", "and", "as", "at", "be", "before", "by", "for", "from", "had", "has", "have", "he", "her",
    "his", "in", "is", "it", "its", "of", "on", "or", "she", "that", "the", "their", "they", "to", "was",
    "week", "weekend", "were", "with",
}  # fmt: skip


def recall(bench: Bench) -> Table:
    names = ["fast", "balanced", *(["thorough"] if bench.reranker else [])]
    with _memory(bench) as memory:
        rows = [[f"`{name}`", *_recalls(bench, memory, name), ""] for name in names]
        for row, name in zip(rows, names[:2], strict=False):
            row[-1] = f"{_coverage(memory, bench.chats['LoCoMo'], name):.3f}"
    return [["Recipe", *(f"{name} recall@10" for name in bench.chats), "LoCoMo answer coverage"], *rows]


def coverage(bench: Bench) -> Table:
    """Answer coverage by budget, for each chat alone and in a graph that also holds the noise."""
    chats, rows = bench.chats["LoCoMo"], []
    for store, name in (("chats", "The chat alone"), ("mixed", "With webhooks and documents")):
        with bench.memory(store) as memory:
            graphs = [chat_graph(memory, chat) for chat in chats]
            if store == "mixed":
                noise = noise_graph(memory)
                for graph in graphs:
                    add_noise(graph, noise)
            rows.append([name, *(f"{_coverage(memory, chats, 'balanced', size):.3f}" for size in _BUDGETS)])
    return [["LoCoMo answer coverage", *(f"{size:,} characters" for size in _BUDGETS)], *rows]


def ablation(bench: Bench) -> Table:
    plain = {"signals": dict.fromkeys(get_args(Signal), 0)}
    recipes: dict[str, Any] = {
        "`balanced`": "balanced",
        **{f"without `{signal}`": {"signals": {signal: 0}} for signal in get_args(Signal)},
        "without any signal": plain,
        "the same, by rank fusion": plain | {"fusion": "rank"},
        "`keyword` alone": plain | {"methods": ["keyword"]},
        "`vector` alone": plain | {"methods": ["vector"]},
    }
    with _memory(bench) as memory:
        rows = [[name, *_recalls(bench, memory, recipe)] for name, recipe in recipes.items()]
    return [["Recall@10", *bench.chats], *rows]


def abstention(bench: Bench) -> Table:
    beam, locomo = bench.chats["BEAM"], bench.chats["LoCoMo"]
    with _memory(bench) as memory:

        def ask(asked: Iterable[tuple[Chat, list[str]]]) -> np.ndarray:
            results = [
                memory.graph(c.name).search(text, scope="episodes") for c, texts in asked for text in texts
            ]
            return np.array([(result.confidence, result.abstain) for result in results])

        def texts(chat: Chat) -> list[str]:
            return [question.text for question in chat.questions]

        answerable = ask((chat, texts(chat)) for chat in beam)
        groups = {
            "BEAM, answerable": answerable,
            "LoCoMo, answerable": ask((chat, texts(chat)) for chat in locomo),
            "BEAM's abstention questions": ask((chat, chat.unanswerable) for chat in beam),
            "BEAM's questions, put to another BEAM chat": ask(
                (chat, texts(beam[number - 1])) for number, chat in enumerate(beam)
            ),
        }
    rows = [["Questions", "Count", "Flagged", "AUC against BEAM's answerable"]]
    for name, group in groups.items():
        area = "" if "answerable" in name else f"{(answerable[:, :1] > group[:, 0]).mean():.2f}"
        rows.append([name, str(len(group)), f"{group[:, 1].mean():.0%}", area])
    return rows


def _memory(bench: Bench) -> Memory:
    reranker = make_reranker(ModelSettings(reranker=bench.reranker))
    remembered = reranker and RememberingReranker(reranker, bench.reranker, bench.work / "answers.db")
    memory = bench.memory("chats", reranker=remembered)
    for chats in bench.chats.values():
        for chat in chats:
            chat_graph(memory, chat)
    return memory


def _recalls(bench: Bench, memory: Memory, recipe: Any) -> list[str]:
    return [f"{_recall(memory, chats, recipe):.3f}" for chats in bench.chats.values()]


def _recall(memory: Memory, chats: list[Chat], recipe: Any) -> float:
    shares = []
    for chat in chats:
        for question in chat.questions:
            hits = memory.graph(chat.name).search(question.text, scope="episodes", recipe=recipe).hits
            shares.append(len(question.evidence & {hit.id for hit in hits}) / len(question.evidence))
    return fmean(shares)


def _coverage(memory: Memory, chats: list[Chat], recipe: str, budget: int = 4000) -> float:
    shares = []
    for chat in chats:
        for question in chat.questions:
            # An open-domain answer is a judgement, and not words from the chat.
            if (answer := _stems(question.answer)) and question.kind != "open-domain":
                block = (
                    memory.graph(chat.name).context(question.text, recipe=recipe, max_characters=budget).text
                )
                shares.append(len(answer & _stems(block)) / len(answer))
    return fmean(shares)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in set(re.findall(r"[^\W_]+", text.lower())) - _FILLER}
