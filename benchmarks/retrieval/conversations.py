"""LoCoMo and BEAM, as episodes and questions."""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

# LoCoMo's fifth category has no answer in the chat.
_LOCOMO_KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
# BEAM's other kinds ask for a summary, an ordering or a style, and have no few turns as their evidence.
_BEAM_KINDS = {
    "information_extraction", "knowledge_update", "contradiction_resolution",
    "multi_session_reasoning", "temporal_reasoning", "preference_following",
}  # fmt: skip


@dataclass
class Question:
    text: str
    kind: str
    evidence: set[str]
    answer: str = ""


@dataclass
class Chat:
    name: str
    episodes: list[dict[str, Any]] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    unanswerable: list[str] = field(default_factory=list)

    def say(self, id: str, content: str, **fields: Any) -> None:
        if content:
            self.episodes.append({"id": id, "kind": "message", "content": content, **fields})

    def ask(self, question: Question) -> None:
        question.evidence &= {episode["id"] for episode in self.episodes}
        if question.evidence:
            self.questions.append(question)


def locomo_samples(data: Path) -> list[dict[str, Any]]:
    return [sample for path in sorted((data / "locomo").glob("*.json")) for sample in _json(path)]


def read_chats(data: Path) -> dict[str, list[Chat]]:
    return {
        "LoCoMo": [_locomo(sample) for sample in locomo_samples(data)],
        "BEAM": [_beam(path.parent) for path in sorted((data / "beam").rglob("chat.json"))],
    }


def _json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _locomo(sample: dict[str, Any]) -> Chat:
    chat, sessions = Chat(sample["sample_id"]), sample["conversation"]
    for thread, turns in sessions.items():
        if not isinstance(turns, list):
            continue
        began = datetime.strptime(sessions[f"{thread}_date_time"], "%I:%M %p on %d %B, %Y").replace(
            tzinfo=UTC
        )
        for number, turn in enumerate(turns):
            caption = turn.get("blip_caption")
            content = f"{turn['text']} [photo: {caption}]" if caption else turn["text"]
            at = began + timedelta(seconds=number)
            chat.say(
                turn["dia_id"].replace(":", "-"),
                content,
                speaker=turn["speaker"],
                role="user",
                thread=thread,
                at=at,
            )
    for entry in sample["qa"]:
        if kind := _LOCOMO_KINDS.get(entry["category"]):
            cited = re.findall(r"D\d+:\d+", " ".join(entry["evidence"]))
            chat.ask(
                Question(
                    entry["question"], kind, {id.replace(":", "-") for id in cited}, str(entry["answer"])
                )
            )
    return chat


def _beam(folder: Path) -> Chat:
    chat = Chat(f"beam-{folder.name}")
    for batch in _json(folder / "chat.json"):
        turns = [turn for exchange in batch["turns"] for turn in exchange]
        day = batch.get("time_anchor") or turns[0]["time_anchor"]
        began = datetime.strptime(day, "%B-%d-%Y").replace(hour=9, tzinfo=UTC)
        for number, turn in enumerate(turns):
            content = re.sub(
                r"->->.*$", "", turn["content"]
            ).strip()  # a marker that would give the evidence away
            role, thread, at = (
                turn["role"],
                f"batch-{batch['batch_number']}",
                began + timedelta(minutes=number),
            )
            chat.say(f"m{turn['id']}", content, speaker=role.title(), role=role, thread=thread, at=at)
    for kind, probes in _json(folder / "probing_questions.json").items():
        for probe in probes:
            if kind == "abstention":
                chat.unanswerable.append(probe["question"])
            elif kind in _BEAM_KINDS:
                chat.ask(
                    Question(
                        probe["question"], kind, {f"m{id}" for id in _flat(probe.get("source_chat_ids", []))}
                    )
                )
    return chat


def _flat(value: Any) -> list[Any]:
    if not isinstance(value, dict | list):
        return [value]
    return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in _flat(item)]
