"""Builds communities: entities that facts and shared episodes tie together, by Louvain's method."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from hitherto.graph.records import Entity, Fact, Mention, SummaryRecord, SummaryTask
from hitherto.graph.stores.rows import to_micros
from hitherto.graph.summaries import SourcedSentence, sentences_of, source_checksum
from hitherto.ingest.summaries.builders.base import BuildContext, BuildResult
from hitherto.ingest.summaries.select_facts import fact_sentence, lasting, most_informative
from hitherto.text.phrases import join_names

# A large graph is clustered by its best-connected entities, which takes a second or two.
_MAX_ENTITIES, _MAX_MENTIONS = 2000, 20_000
_MIN_MEMBERS, _MAX_COMMUNITIES = 3, 100
_TOGETHER, _CROWD = 0.5, 8  # the weight of sharing an episode, unless that names more entities than this
_NAMES, _SENTENCES, _CANDIDATES = 3, 6, 60

_Pair = tuple[str, str]


def build(context: BuildContext, tasks: Sequence[SummaryTask]) -> list[BuildResult]:
    """A task with a subject rebuilds the community of that id. One without finds them all afresh."""
    if whole := [task for task in tasks if not task.subject]:
        return [_find_all(context, whole[0]), *(BuildResult(task, [], []) for task in tasks if task.subject)]
    return [_rebuild(context, task) for task in tasks]


def _rebuild(context: BuildContext, task: SummaryTask) -> BuildResult:
    old = context.reader.get(SummaryRecord, task.subject)
    if old is None:
        return BuildResult(task, [], [])
    sentences = sentences_of(old)
    members = [id for sentence in sentences if sentence.label == "title" for id in sentence.entities]
    candidates = [id for sentence in sentences for id in sentence.facts]
    inside, now = set(members), to_micros(context.now)
    for member in members[:_SENTENCES]:
        rows = context.reader.rows(
            Fact, ["id", "object_id", "valid_to"], limit=_CANDIDATES, subject_id=member
        )
        candidates += [id for id, other, end in rows if other in inside and (end is None or end > now)]
    new = _community(context, members, candidates[:_CANDIDATES]) if len(members) >= _MIN_MEMBERS else None
    return BuildResult(task, [old], [new] if new else [])


def _find_all(context: BuildContext, task: SummaryTask) -> BuildResult:
    links, count = _links(context)
    weights = _shared_episodes(context, {id for pair in links for id in pair})
    for pair, facts in links.items():
        weights[pair] += len(facts)
    degree: dict[str, float] = defaultdict(float)
    for (one, other), weight in weights.items():
        degree[one] += weight
        degree[other] += weight
    ranked = sorted(degree, key=lambda id: (-degree[id], id))[:_MAX_ENTITIES]
    groups = _cluster(ranked, weights)
    group_of = {id: place for place, group in enumerate(groups) for id in group}
    inside: dict[int, list[str]] = defaultdict(list)
    for one, other in sorted(links, key=lambda p: (-degree[p[0]] - degree[p[1]], p)):
        if one in group_of and group_of[one] == group_of.get(other):
            inside[group_of[one]] += links[one, other]
    new = [
        d
        for place, group in enumerate(groups)
        if (d := _community(context, group, inside[place][:_CANDIDATES]))
    ]
    old = context.reader.find(SummaryRecord, kind="community")
    return BuildResult(task, old, new, counters={"clustered": count, "changed": 0})


def _links(context: BuildContext) -> tuple[dict[_Pair, list[str]], int]:
    """The ids of the facts that hold between two entities, and how many facts there are in all."""
    entities, now = {id for (id,) in context.reader.rows(Entity, ["id"])}, to_micros(context.now)
    rows = context.reader.rows(Fact, ["id", "subject_id", "object_id", "mentions", "valid_to"])
    links = defaultdict(list)
    for id, subject, object, mentions, end in sorted(rows):
        for other in (object, *json.loads(mentions)) if end is None or end > now else ():
            if subject != other and subject in entities and other in entities:
                links[min(subject, other), max(subject, other)].append(id)
    return links, len(rows)


def _shared_episodes(context: BuildContext, linked: set[str]) -> dict[_Pair, float]:
    named: dict[str, set[str]] = defaultdict(set)
    weights: dict[_Pair, float] = defaultdict(float)
    for episode, entity in context.reader.rows(Mention, ["episode", "entity"], limit=_MAX_MENTIONS):
        named[episode] |= {context.decisions.entity(entity)} & linked
    # Skip episodes with only two entities: the fact that joins them is already counted.
    for entities in (entities for entities in named.values() if 2 < len(entities) <= _CROWD):
        for pair in combinations(sorted(entities), 2):
            weights[pair] += _TOGETHER
    return weights


def _cluster(ranked: list[str], weights: dict[_Pair, float]) -> list[list[str]]:
    """Largest first, each with its best-connected members first."""
    if len(ranked) < _MIN_MEMBERS:
        return []
    import networkx

    # Numbers and a fixed order, since the order of a set of texts differs between processes.
    number = {id: place for place, id in enumerate(ranked)}
    network = networkx.Graph()
    network.add_nodes_from(range(len(ranked)))
    edges = (
        (number[a], number[b], weight) for (a, b), weight in weights.items() if a in number and b in number
    )
    network.add_weighted_edges_from(sorted(edges))
    found = networkx.community.louvain_communities(network, seed=0) if network.number_of_edges() else []
    groups = sorted(
        (sorted(group) for group in found if len(group) >= _MIN_MEMBERS), key=lambda g: (-len(g), g)
    )
    return [[ranked[place] for place in group] for group in groups[:_MAX_COMMUNITIES]]


def _community(context: BuildContext, members: list[str], candidates: list[str]) -> SummaryRecord | None:
    entities = context.reader.by_id(Entity, members)
    members = [id for id in members if id in entities]
    facts = most_informative(lasting(context.reader.find(Fact, id=candidates), context), _SENTENCES)
    if not facts:
        return None
    others = [f"{len(members) - _NAMES} more"] if len(members) > _NAMES + 1 else []
    name = join_names([*(entities[id].name[:80] for id in members[: _NAMES + (not others)]), *others])
    title = SourcedSentence(name, "title", entities={id: source_checksum(entities[id]) for id in members})
    times = [fact.valid_from for fact in facts]
    return context.summary("community", members[0], [title, *map(fact_sentence, facts)], times, subject="")
