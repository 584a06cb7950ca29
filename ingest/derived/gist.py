"""Sums up one topic in quotations: the problem, what was tried and the outcome, or else the main points."""

import math
from collections import Counter
from collections.abc import Sequence

from hitherto.graph.digests import Label, Sentence
from hitherto.ingest.derived.terms import capitalised, in_a_row, telling, things
from hitherto.ingest.derived.turns import Line, Turn

_OPENING = 3  # turns in which a problem is stated
_NEAR = 10  # turns in which it is still the subject, unless they are long and so each have their own
_BRIEF = 400  # characters a turn
_MOST_TRIED, _MOST_SAID = 2, 4


def sum_up(turns: Sequence[Turn]) -> list[Sentence]:
    lines = [line for turn in turns if turn.first.kind != "json" for line in turn.lines]
    counts = Counter(term for turn in turns for term in {t for line in turn.lines for t in line.terms})
    for voice in {turn.first.speaker for turn in turns}:
        counts.subtract({term: counts[term] for term in _forms_of(voice, counts)})
    case = _case(turns, lines, counts)
    others = [line for line in lines if line not in case and (not case or _is_news(line))]
    said = _main(others, counts, 1 if case else _MOST_SAID, list(case))
    chosen = [*(line.quoted() for line in said), *(line.quoted(label) for line, label in case.items())]
    problem = [line for line, label in case.items() if label == "problem"]
    return [*_title(problem or said, counts, 2 if problem else 3), *chosen]


def _case(turns: Sequence[Turn], lines: list[Line], counts: Counter[str]) -> dict[Line, Label]:
    """Empty unless someone came with a problem, and it was taken up."""
    served = any(line.by_assistant for line in lines)
    opening = [turn.first for turn in turns if turn.first.role != "assistant"][: _OPENING if served else 1]
    stated = [line for line in lines if line.turn in opening and line.terms and not line.instructs]
    asked = [line for line in stated if served and (line.says("request") or line.text.endswith("?"))]
    problem = next((line for line in stated if line.trouble), None) or next(iter(asked), None)
    if problem is None:
        return {}
    # Far from the problem, a sentence belongs to it only if it has its words.
    place = {turn.first.id: number for number, turn in enumerate(turns)}
    near = _NEAR if sum(len(line.text) for line in lines) < _BRIEF * len(turns) else 1
    after = [
        line
        for line in lines[lines.index(problem) + 1 :]
        if place[line.turn.id] - place[problem.turn.id] <= near
        or len(line.terms & problem.terms) > (near == 1)
    ]
    outcome = _outcome([line for line in after if line.turn is not problem.turn])
    attempts = [line for line in after if line is not outcome and _is_attempt(line)]
    tried = _main(attempts, counts, _MOST_TRIED, [], least=1)
    if not (served or (outcome and tried)):
        return {}
    labelled: list[tuple[Line | None, Label]] = [(line, "tried") for line in tried]
    labelled = [(problem, "problem"), *labelled, (outcome, "outcome")]
    return {line: label for line, label in labelled if line}


def _is_news(line: Line) -> bool:
    return bool(line.facts) and not line.by_assistant and not line.instructs


def _is_attempt(line: Line) -> bool:
    if line.text.endswith("?") and not (line.by_assistant and line.says("suggestion")):
        return False
    return line.says("attempt" if line.by_assistant else "attempted") and not line.instructs


def _outcome(lines: list[Line]) -> Line | None:
    """The last word on how it went: the user's, unless the assistant reports something done after that."""
    told = [line for line in lines if not line.text.endswith("?") and not line.says("supposing")]
    found = [line for line in told if line.says("deed done" if line.by_assistant else "outcome")]
    last = [line for line in found if line.turn is found[-1].turn]
    return max(last, key=lambda line: len(line.terms), default=None)


def _main(
    lines: list[Line], counts: Counter[str], most: int, given: list[Line], least: int = 3
) -> list[Line]:
    """The sentences that carry most of what the topic dwells on, without repeating it, in their own order."""
    covered = {term for line in given for term in line.terms}
    left = [line for line in lines if _tells(line, 1 if line.facts else least)]
    chosen: list[Line] = []
    while left and len(chosen) < most:
        best = max(left, key=lambda line: _worth(line, line.terms - covered, counts))
        chosen.append(best)
        covered |= best.terms
        left = [line for line in left if 2 * len(line.terms - covered) >= len(line.terms)]
    return [line for line in lines if line in chosen]


def _tells(line: Line, least: int) -> bool:
    idle = not line.facts and line.says("pleasantry") and len(line.terms) < 5
    return (len(line.terms) >= least or (not line.english and len(line.text) > 8)) and not idle


def _worth(line: Line, terms: set[str], counts: Counter[str]) -> float:
    weight = sum(math.log1p(counts[term]) for term in terms) / math.sqrt(len(line.terms) + 4)
    # News is what people tell of themselves, and least of all what they say to the other about it.
    weight *= 2 if line.facts else 0.5 if line.text.endswith("?") or line.says("hearer") else 1
    weight *= 0.7 if line.by_assistant else 1
    return weight * (1.5 if any(fact.precision != "said" for fact in line.facts) else 1)


def _title(lines: list[Line], counts: Counter[str], most: int) -> list[Sentence]:
    named = [(thing, line) for line in lines if line.english for thing in things(line.text, line.turn.at)]
    weights = {thing: sum(math.log1p(counts[term]) for term in telling(thing)) for thing, _ in named}
    chosen: dict[str, Line] = {}
    for thing, line in sorted(named, key=lambda pair: -weights[pair[0]]):
        fresh = all(telling(thing).isdisjoint(telling(other)) for other in chosen)
        if fresh and weights[thing] > 0 and len(chosen) < most:
            chosen[thing] = line
    episodes = list(dict.fromkeys(line.turn.episode for line in chosen.values()))
    title = in_a_row([thing for thing in weights if thing in chosen])
    return [Sentence(capitalised(title), "title", episodes)] if chosen else []


def _forms_of(voice: str, counts: Counter[str]) -> list[str]:
    """People call each other by name, or by the start of it, and that is not what they talk about."""
    names = voice.lower().split()
    return [term for term in counts if len(term) > 1 and any(name.startswith(term) for name in names)]
