"""Calls and tokens that LLM extraction spends on a message of a LoCoMo conversation, as a Markdown table.

    python benchmarks/llm_cost.py LOCOMO.json [--conversation conv-26]

No model runs. A scripted server answers with the observations that LoCoMo gives for each turn, as claims, so
the graph and its prompts grow as they would in use. It merges and ends nothing, which keeps prompts longest.
Exits with 1 if a budget is exceeded.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from hitherto import Memory

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.scripted_llm import Request, ScriptedLlm, claim, reader

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEMPLATE_TOKENS = 7  # that its chat template puts round a message, at most
BULK_CALLS, BULK_PROMPT_TOKENS, SINGLE_CALLS = 0.2, 260, 2


def read_conversation(path: Path, name: str) -> tuple[list[dict], list[dict]]:
    """The episodes, and the claims to be found in them."""
    sample = next(sample for sample in json.loads(path.read_bytes()) if sample["sample_id"] == name)
    observations = defaultdict(list)
    for session in sample["observation"].values():
        for sentence, turns in (pair for pairs in session.values() for pair in pairs):
            observations[re.findall(r"D\d+:\d+", str(turns))[0]].append(sentence)
    episodes, claims, chat = [], [], sample["conversation"]
    for thread in (key for key in chat if re.fullmatch(r"session_\d+", key)):
        began = datetime.strptime(chat[f"{thread}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for number, turn in enumerate(chat[thread]):
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            at = began + timedelta(seconds=number)
            fields = {
                "kind": "message",
                "role": "user",
                "speaker": turn["speaker"],
                "thread": thread,
                "at": at,
            }
            episodes.append(fields | {"content": turn["text"] + photo})
            claims += [to_claim(sentence, turn) for sentence in observations[turn["dia_id"]]]
    return episodes, claims


def to_claim(sentence: str, turn: dict) -> dict:
    """The verb after the name is the relation, and the longest phrase shared with the turn is the object."""
    words = re.findall(r"[\w'-]+", sentence)
    phrases = [
        " ".join(words[start : start + size]) for size in (4, 3, 2, 1) for start in range(2, len(words))
    ]
    shared = (p for p in phrases if len(p) > 4 and re.search(rf"\b{re.escape(p)}\b", turn["text"]))
    object = max(shared, key=len, default=words[-1])
    parts = re.split(r"(?<=[.!?]) +", turn["text"])
    quote = next((part for part in parts if object in part), max(parts, key=len))
    relation = " ".join(words[1 : 3 if words[1] in ("is", "has", "was") else 2]).lower()
    kind = "event" if relation.endswith(("ed", "went", "made", "took")) else "many"
    return claim(quote, turn["speaker"], relation, object, sentence=sentence, kind=kind)


def measure(episodes: list[dict], claims: list[dict], step: int, tokenizer: Tokenizer) -> dict[str, float]:
    count = cache(lambda text: len(tokenizer.encode(text).ids) + TEMPLATE_TOKENS)
    read, sent, summaries = reader(*claims), [], []

    def answer(request: Request) -> dict:
        # Summaries are reworded in the background, as often as timing allows, so they are counted apart.
        is_summary = "sentences" in request.schema["properties"]
        reply = {"sentences": []} if is_summary else read(request)
        (summaries if is_summary else sent).append((request, json.dumps(reply, separators=(",", ":"))))
        return reply

    with (
        ScriptedLlm(answer, count_tokens=count) as llm,
        tempfile.TemporaryDirectory() as folder,
        Memory(folder, llm_url=llm.url, llm_model="scripted") as memory,
    ):
        graph, most = memory.graph("cost"), 0
        for start in range(0, len(episodes), step):
            before = len(sent)
            graph.add_episodes(episodes[start : start + step])
            most = max(most, len(sent) - before)
        status = graph.status()
    totals = {
        "calls": len(sent),
        "prompt tokens": sum(llm.prompt_tokens(request) for request, _ in sent),
        "of them fixed instructions": sum(count(request.instructions) for request, _ in sent),
        "schema tokens": sum(count(json.dumps(r.schema, separators=(",", ":"))) for r, _ in sent),
        "completion tokens": sum(count(reply) for _, reply in sent),
        "further calls for summaries": len(summaries),
        "facts": status.facts,
    }
    return {name: total / len(episodes) for name, total in totals.items()} | {"most": most}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--conversation", default="conv-26")
    arguments = parser.parse_args()
    episodes, claims = read_conversation(arguments.locomo, arguments.conversation)
    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json"))
    bulk, single = (measure(episodes, claims, step, tokenizer) for step in (1000, 1))
    print(f"{len(episodes)} messages, {len(claims)} scripted claims\n")
    print("| A message | In bulk | One at a time |\n|---|---|---|")
    for name in list(bulk)[:-1]:
        digits = 2 if "calls" in name or name == "facts" else 0
        print(f"| {name} | {bulk[name]:.{digits}f} | {single[name]:.{digits}f} |")
    print(f"\nMost calls for one message: {single['most']}")
    over = bulk["calls"] > BULK_CALLS or bulk["prompt tokens"] > BULK_PROMPT_TOKENS
    sys.exit(1 if over or single["most"] > SINGLE_CALLS else 0)


if __name__ == "__main__":
    main()
