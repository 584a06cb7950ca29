"""Trains the judge: `python training/train.py FOLDER`. Run it again with the same folder to resume."""

import argparse
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from export import quantised
from network import Network, pretrained, pruned_tokenizer

import examples
from examples import Pair, Passage
from hitherto.models.base import default_threads
from hitherto.models.judge.inputs import FIDELITY, HEADS, KINDS, VERDICTS, Encoder
from hitherto.models.onnx.encoder import open_session, spread

_CLASSES = {"kind": KINDS, "verdict": VERDICTS, "fidelity": FIDELITY}
_FROZEN_LAYERS = 3
_BATCH_TOKENS = 1100
_RATE = 1e-4
_WARM_UP = 40
# For each round: the learning rate at its start and end, as shares of _RATE; the share of the examples
# that it draws; and whether those are mined. The last round restores the weight of the easy cases.
ROUNDS = [
    (1.0, 1.0, 0.4, False),
    (0.9, 0.35, 1.0, True),
    (0.6, 0.25, 1.0, True),
    (0.3, 0.0, 1.0, True),
    (0.35, 0.0, 1.0, False),
]
# In mining, an example is kept with a chance that grows with the model's loss on it.
_HARD_LOSS = 0.25
_EASY_SHARE = 0.06


@dataclass(frozen=True)
class Row:
    ids: list[int]
    head: str
    targets: list[tuple[int, tuple[str, ...]]]  # token positions, each with the labels that are right there


def encode(example: Pair | Passage, encoder: Encoder) -> Row:
    if isinstance(example, Pair):
        return Row(encoder.pair(example.old, example.new), example.head, [(0, example.labels)])
    ids, markers = encoder.passage(example.sentences)
    return Row(ids, "kind", list(zip(markers, example.labels, strict=True)))


def batches(rows: Sequence[Row], rng: random.Random) -> list[list[Row]]:
    """Rows of about one length go together, so that little time is spent on padding."""
    found: list[list[Row]] = [[]]
    for row in sorted(rows, key=lambda row: len(row.ids) + 3 * rng.random()):
        if len(found[-1]) * len(row.ids) > _BATCH_TOKENS:
            found.append([])
        found[-1].append(row)
    rng.shuffle(found)
    return found


def row_losses(row: Row, logits: torch.Tensor) -> torch.Tensor:
    """The negative log probability of the right labels, at each of the row's targets."""
    chances = logits[[place for place, _ in row.targets], HEADS[row.head]].log_softmax(-1)
    wrong = torch.tensor([[name not in labels for name in _CLASSES[row.head]] for _, labels in row.targets])
    return -chances.masked_fill(wrong, -1e4).logsumexp(-1)


def losses(network: Network, batch: Sequence[Row]) -> Iterator[tuple[Row, torch.Tensor]]:
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row.ids) for row in batch], batch_first=True)
    for row, logits in zip(batch, network(ids).unbind(), strict=True):
        yield row, row_losses(row, logits)


def round_examples(share: float, rng: random.Random) -> list[Pair | Passage]:
    def varied(example: Pair | Passage, chance: float) -> Pair | Passage:
        text = example.new.text if isinstance(example, Pair) else example.sentences[0]
        return examples.with_question(example, rng) if "?" not in text and rng.random() < chance else example

    found: list[Pair | Passage] = [
        *(varied(pair, 0.15) for pair in examples.scene_pairs()),
        *examples.unrelated_pairs(7000, rng),
        *examples.bystander_pairs(700, rng),
        *(pair for pair in examples.chat_pairs() if "keep" not in pair.labels or rng.random() < 0.5),
        *examples.chat_passages(),
        *(varied(passage, 0.5) for passage in examples.scene_passages() if rng.random() < 0.4),
        *examples.shuffled_passages(1200, rng),
        *examples.rewordings(),
    ]
    return rng.sample(found, int(share * len(found)))


def mined(network: Network, rows: Sequence[Row], rng: random.Random) -> list[Row]:
    """The rows that the model gets wrong, false alarms among them, and a few of the rest.

    Scoring a row with the int8 model costs a fraction of training on it.
    """
    session = open_session(quantised(network), "the judge")

    def loss(row: Row) -> float:
        logits = torch.from_numpy(session.run(None, {"ids": np.array([row.ids])})[0][0])
        return float(row_losses(row, logits).max())

    scored = zip(rows, spread(loss, rows, default_threads()), strict=True)
    kept = [row for row, each in scored if rng.random() < _EASY_SHARE + each / _HARD_LOSS]
    print(f"kept {Counter(row.head for row in kept)} of {Counter(row.head for row in rows)}")
    return kept


@torch.no_grad()
def report(network: Network, encoder: Encoder) -> None:
    """Loss and accuracy on the scenes and conversations that are held out."""
    for read in (examples.scene_pairs, examples.chat_pairs, examples.chat_passages, examples.rewordings):
        rows = [encode(example, encoder) for example in read(held_out=True)]
        if rows:
            every = torch.cat([x for b in batches(rows, random.Random(0)) for _, x in losses(network, b)])
            print(f"{read.__name__}: loss {every.mean():.3f}, right {(every < 0.693).float().mean():.3f}")


def train_round(network: Network, optimiser: torch.optim.Optimizer, number: int, encoder: Encoder) -> None:
    first, last, share, mining = ROUNDS[number]
    rng = random.Random(number)
    rows = [encode(example, encoder) for example in round_examples(share, rng)]
    steps = batches(mined(network, rows, rng) if mining else rows, rng)
    recent, started = defaultdict(list), time.monotonic()
    for step, batch in enumerate(steps, 1):
        rate = _RATE * (first + (last - first) * step / len(steps)) * min(1, step / _WARM_UP)
        for group in optimiser.param_groups:
            group["lr"] = rate * group["pace"]
        found = list(losses(network, batch))
        # Dividing by a constant gives a short example the same weight as a long one.
        (torch.cat([loss for _, loss in found]).sum() / 32).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        optimiser.zero_grad()
        for row, loss in found:
            recent[row.head] += loss.tolist()
        if step % 50 == 0:
            means = {head: round(sum(each) / len(each), 3) for head, each in sorted(recent.items())}
            print(f"round {number}, step {step} of {len(steps)}, {time.monotonic() - started:.0f} s: {means}")
            recent.clear()


def make_optimiser(network: Network) -> torch.optim.Optimizer:
    network.requires_grad_(False)
    groups = [(network.layers[_FROZEN_LAYERS:], 1), (network.pool, 2), (network.heads, 5)]
    return torch.optim.AdamW(
        [{"params": list(part.requires_grad_().parameters()), "pace": pace} for part, pace in groups],
        betas=(0.9, 0.98),
        fused=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=len(ROUNDS), help="stop after this many rounds")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network, encoder = pretrained(), Encoder(pruned_tokenizer())
    optimiser = make_optimiser(network)
    for number in range(arguments.rounds):
        checkpoint = arguments.folder / f"round-{number}.pt"
        if checkpoint.exists():
            saved = torch.load(checkpoint)
            network.load_state_dict(saved["network"])
            optimiser.load_state_dict(saved["optimiser"])
            continue
        train_round(network, optimiser, number, encoder)
        torch.save({"network": network.state_dict(), "optimiser": optimiser.state_dict()}, checkpoint)
        report(network, encoder)


if __name__ == "__main__":
    main()
