"""Graphs of a real size that are cheap to build, and ways to work the explorer's page."""

import random
from dataclasses import replace
from datetime import timedelta

from hitherto import Memory
from hitherto.graph.relations import OWN_WORDS
from hitherto.ingest.extractors.base import EntityRef
from support.fakes import TableExtractor, WordEmbedder
from support.replay import at

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
PLANS = {0: "Starter", 30: "Pro", 60: "Enterprise"}  # by day
_VERBS = ["went to", "likes", "bought", "painted", "is keen on", "joined", "took", "signed up for", "reads"]
_THINGS = ["pottery", "a long walk", "the market", "choir practice", "an old bicycle", "evening classes"]
_SURNAMES = ["Eke", "Fry", "Gow", "Hay", "Ito"]
_NAMES = [f"{first} {last}" for first in ("Ada", "Bo", "Cyrus", "Dilys") for last in _SURNAMES]


class ChatExtractor(TableExtractor):
    """An object in lower case is a plain value, and so are own words, which mention the names in them."""

    def _claim(self, episode, line):
        claim = super()._claim(episode, line)
        said = claim.object.text
        if claim.relation == OWN_WORDS:
            named = tuple(EntityRef(name) for name in _NAMES if name in said)
            return replace(claim, object=said, text=f'{claim.subject.text} said: "{said}"', mentions=named)
        return replace(claim, object=said) if said[0].islower() else claim


def plain_memory(folder, extractor=None, **options):
    return Memory(
        folder, embedder=WordEmbedder(), extractor=extractor or ChatExtractor(batch_size=100), **options
    )


def converse(graph, turns=420):
    """Two friends over six months, as in LoCoMo: most facts are own words or plain values."""
    draw, episodes = random.Random(7), []
    for turn in range(turns):
        speaker, thing = ("Wren", "Wren", "Idris")[turn % 3], f"{draw.choice(_THINGS)} number {turn}"
        line = draw.choices(
            [
                f"{OWN_WORDS} | Lately I have been thinking a good deal about {thing}.",
                f"{OWN_WORDS} | I met {draw.choice(_NAMES)} at {thing}.",
                f"{draw.choice(_VERBS)} | {thing}",
                f"knows | {draw.choice(_NAMES)}",
            ],
            [5, 1, 4, 0.3],
        )[0]
        time = at("2023-05-01T13:00") + timedelta(days=9 * (turn // 21), seconds=turn % 21)
        episodes.append(
            {"id": f"turn-{turn}", "content": f"{speaker} | {line}", "speaker": speaker, "at": time}
        )
    graph.add_episodes(episodes)


def serve_customer(graph, events=500):
    """From 1 January 2024, an event a day. The plan stops changing long before the tickets stop coming."""
    facts = []
    for day in range(events):
        start = at("2024-01-01T09:30:20") + timedelta(days=day)
        if day in PLANS:
            fact = {"relation": "plan", "object": PLANS[day], "cardinality": "single"}
        elif day % 2:
            fact = {"relation": "has open", "object": f"T-{day}", "object_type": "ticket"}
            fact["valid_to"] = start + timedelta(days=5)
        else:
            fact = {
                "relation": "placed",
                "object": f"SO-{day}",
                "object_type": "order",
                "cardinality": "event",
            }
        facts.append({"subject": "Nadia", "valid_from": start, **fact})
    graph.add_facts(facts)


def bars(page, stands):
    return page.locator(f".bar[data-stands={stands}]")


def bar(page, text):
    return page.locator(".bar", has_text=text)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel", name=name)


def type_date(page, slider, date):
    page.get_by_label(f"{slider}, as a date").fill(date)
    page.keyboard.press("Enter")


def drawn(page, selector):
    """The labels on the canvas. Cytoscape keeps its instance on its container."""
    labels = "(box, selector) => box._cyreg.cy.$(selector).map((each) => each.data('label'))"
    return sorted(page.locator("#canvas").evaluate(labels, selector))


def click_node(page, label):
    find = "(box, label) => box._cyreg.cy.nodes().filter((n) => n.data('label') === label).renderedPosition()"
    page.locator("#canvas").click(position=page.locator("#canvas").evaluate(find, label))


def lose_reply(page, pattern):
    """The next such request reaches the server, and its reply does not come back."""

    def lose(route):
        route.fetch()
        route.abort()

    page.route(pattern, lose, times=1)
