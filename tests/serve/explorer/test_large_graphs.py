"""The explorer in Chromium, on a conversation of 420 messages and a customer with 500 events."""

import re
from types import SimpleNamespace

import pytest

from support.explorer import (
    bar,
    bars,
    button,
    click_node,
    converse,
    drawn,
    plain_memory,
    serve_customer,
    tab,
    type_date,
)
from support.server import serving

pytestmark = pytest.mark.full

# The smallest label in pixels, and how many nodes overlap another or lie outside the canvas.
LEGIBILITY = """(box) => {
  const cy = box._cyreg.cy;
  const boxes = cy.nodes().map((node) => node.renderedBoundingBox({includeLabels: false}));
  const meet = (a, b) => a !== b && a.x1 < b.x2 && b.x1 < a.x2 && a.y1 < b.y2 && b.y1 < a.y2;
  const outside = (a) => a.x1 < 0 || a.y1 < 0 || a.x2 > cy.width() || a.y2 > cy.height();
  return [
    cy.zoom() * Math.min(...cy.elements().map((each) => each.numericStyle("font-size"))),
    boxes.filter((a) => outside(a) || boxes.some((b) => meet(a, b))).length,
  ];
}"""


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    memory = plain_memory(tmp_path_factory.mktemp("large"))
    friends, nadia = memory.graph("friends"), memory.graph("nadia")
    converse(friends)
    serve_customer(nadia)
    friends.wait()
    nadia.wait()
    with serving(memory) as url:
        yield SimpleNamespace(url=url, friends=friends, nadia=nadia)


def assert_legible(page):
    smallest, misplaced = page.locator("#canvas").evaluate(LEGIBILITY)
    assert (smallest >= 10, misplaced) == (True, 0)
    assert drawn(page, "edge") and not drawn(page, "edge.unlabelled")


def test_any_date_shows_what_the_api_lists(site, visit, expect):
    page = visit(site.url, "nadia")
    expect(bars(page, "true")).to_have_text(["Enterprise"])
    assert "Enterprise" in drawn(page, "node[stands='true']")
    for date, plan in (("2024-01-12", "Starter"), ("2024-02-20", "Pro"), ("2025-03-03", "Enterprise")):
        type_date(page, "True on", date)
        true = site.nadia.facts(as_of=f"{date}T23:59:59")
        expect(page.locator("#legend .true")).to_have_text(f"{len(true)} true")
        expect(bars(page, "true")).to_have_text(
            [fact.object for fact in true if fact.relation == "has open"] + [plan]
        )
        assert plan in drawn(page, "node[stands='true']")
        assert_legible(page)
    page.locator("#legend .true").click()
    expect(page.locator("#range")).to_have_text(f"1–50 of {len(true)} facts")


@pytest.mark.parametrize("size", [(1280, 860), (390, 800)])
def test_a_conversation_is_legible_as_it_opens(site, visit, expect, size):
    page = visit(site.url, "friends", size)
    expect(page.locator(".entity-card .name")).to_have_text(["Wren", "Idris"])
    assert_legible(page)
    assert not [label for label in drawn(page, "node") if "number" in label]

    said = [fact for fact in site.friends.facts() if (fact.subject, fact.relation) == ("Idris", "said")]
    button(page.get_by_role("group", name="Idris"), f"said {len(said)} things").click()
    button(page, f"All {len(said)} in the table").click()
    expect(page.locator("#range")).to_contain_text(f"{len(said)} facts")
    page.locator("#rows button").first.click()
    expect(page.get_by_label("Selected fact").locator("h2")).to_have_text(said[-1].text)
    expect(button(page, "Retract")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]


def test_a_bundle_opens_on_demand(site, visit, expect):
    page = visit(site.url, "nadia")
    expect(page.locator("#scope")).to_contain_text("of 501 entities drawn")
    click_node(page, "248 more tickets")
    expect(button(page, "Fold again")).to_be_visible()
    assert sum(label.startswith("T-") for label in drawn(page, "node")) == 8
    assert_legible(page)
    click_node(page, "242 more tickets")
    expect(page.locator("#range")).to_have_text("1–50 of 250 facts")


def test_the_table_searches_filters_and_pages(site, visit, expect):
    page = visit(site.url, "nadia")
    table, rows = tab(page, "Table"), page.locator("#rows button")
    texts = [fact.text for fact in reversed(site.nadia.facts())]
    expect(rows).to_have_text(texts[:50])
    button(table, "Next page").click()
    expect(rows).to_have_text(texts[50:100])
    page.reload()
    expect(page.locator("#range")).to_have_text("51–100 of 500 facts")

    table.get_by_label("Relation").select_option("plan")
    table.get_by_label("Order").select_option("earliest")
    expect(page.locator("#rows .state")).to_have_text(["ended", "ended", "true"])
    button(table, "2 ended").click()
    expect(page.locator("#rows .until")).to_have_text(["31 Jan 2024", "1 Mar 2024"])
    table.get_by_role("searchbox").fill("starter")
    expect(rows).to_have_text(["Nadia plan Starter."])
    table.get_by_role("searchbox").fill("zzzz")
    expect(table).to_contain_text("No fact matches.")


def test_the_timeline_zooms_down_to_single_facts(site, visit, expect):
    page = visit(site.url, "nadia")
    orders = page.locator("#lanes .row", has_text="placed")
    expect(orders.locator(".cluster").first).to_be_visible()
    assert sum(map(int, orders.locator(".cluster").all_text_contents())) == 247
    while orders.locator(".cluster").count():
        before = orders.inner_text()
        orders.locator(".cluster").first.click()
        expect(page.locator("#timeline")).to_have_attribute("aria-busy", "false")
        assert orders.inner_text() != before
    expect(page).to_have_url(re.compile("since=.*until="))
    page.reload()
    expect(orders.locator(".bar").first).to_have_text("SO-2")
    button(page, "Later").click()
    expect(orders.locator(".bar").first).not_to_have_text("SO-2")
    button(page, "All time").click()
    expect(bar(page, "Enterprise")).to_be_visible()


def test_values_and_episodes_can_be_found(site, visit, expect):
    page = visit(site.url, "friends")
    find, found = page.get_by_label("Find an entity or a fact"), page.get_by_label("Found")
    find.fill("zzzz")
    expect(found).to_have_text("No entity or fact has those words.")
    find.fill("pottery")
    holding = sum("pottery" in fact.text for fact in site.friends.facts())
    expect(button(found, f"List {holding} facts in the table")).to_be_visible()
    expect(found.locator(".chip")).to_have_count(0)
    find.fill("dilys fry")
    find.press("Enter")
    expect(page.locator("#timeline-title")).to_have_text("Dilys Fry over time")

    episodes = tab(page, "Episodes")
    button(episodes, "Older").click()
    expect(episodes.get_by_role("listitem").first).to_contain_text("number 394")
    episodes.get_by_role("searchbox").fill("wren 123")
    expect(episodes.get_by_role("listitem")).to_have_text([re.compile("number 123")])
