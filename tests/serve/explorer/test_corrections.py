"""In Chromium: putting a graph right where it is seen, undoing that after a reload, and dropping files."""

from types import SimpleNamespace

import pytest

from support.explorer import bar, bars, button, tab, type_date
from support.server import serving
from support.verdicts import scripted_memory, tell

pytestmark = pytest.mark.full

FILES = """(files) => {
  const transfer = new DataTransfer();
  for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name));
  return transfer;
}"""


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    memory = scripted_memory(tmp_path_factory.mktemp("corrections"))
    with serving(memory) as url:
        yield SimpleNamespace(url=url, memory=memory)


@pytest.fixture
def graph(site, request):
    graph = site.memory.graph(request.node.name[:40])
    tell(graph, "I live in Leeds.", "2025-01-10", fact=["lives in", "Leeds"])
    tell(graph, "I live in Yrok.", "2025-03-20", fact=["lives in", "Yrok"])
    return graph


def true_now(graph):
    return sorted(fact.object for fact in graph.facts() if not fact.valid_to)


def undo_after_a_reload(page):
    page.reload()
    button(page, "Undo").click()


def test_retracting(site, graph, visit, expect):
    page = visit(site.url, graph.name)
    bar(page, "Yrok").click()
    button(page, "Retract").click()
    expect(bars(page, "retracted")).to_have_text(["Yrok"])
    expect(bars(page, "true")).to_have_text(["Leeds"])

    query = tab(page, "Query")
    query.get_by_label("Ended facts too").check()
    query.get_by_role("searchbox").fill("Yrok")
    page.keyboard.press("Enter")
    hit = page.locator(".hit", has_text="Yrok")
    expect(hit.locator(".badge")).to_have_text("retracted")
    hit.get_by_role("button").click()
    undo_after_a_reload(page)
    expect(bars(page, "true")).to_have_text(["Yrok"])

    tab(page, "Query").get_by_label("Ended facts too").check()
    query.get_by_role("searchbox").fill("Leeds")
    page.keyboard.press("Enter")
    expect(page.locator(".hit", has_text="Leeds").locator(".muted")).to_have_text(
        "ended 10 Jan 2025 to 20 Mar 2025"
    )


def test_correcting_and_ending(site, graph, visit, expect):
    before = graph.facts()
    page = visit(site.url, graph.name)
    dialog = page.get_by_role("dialog")
    bar(page, "Yrok").click()
    button(page, "Correct…").click()
    dialog.get_by_label("Mia lives in").fill("York")
    dialog.get_by_label("Until").fill("2024-01-01")
    button(dialog, "Correct").click()
    expect(dialog.get_by_role("alert")).to_have_text("“Until” is before “True from”.")
    dialog.get_by_label("Until").fill("")
    button(dialog, "Correct").click()
    expect(page.locator("#fact h2")).to_have_text("Mia lives in York.")
    expect(page.locator(".bar")).to_have_text(["Leeds", "York"])

    button(page, "End…").click()
    dialog.get_by_label("Until").fill("1 June 2025")
    button(dialog, "End it").click()
    expect(page.locator("#fact dd").nth(1)).to_have_text("1 Jun 2025")
    assert true_now(graph) == []

    undo_after_a_reload(page)
    expect(page.locator("#stands")).to_have_text("true")
    assert true_now(graph) == ["York"]
    button(page, "Undo").click()
    expect(page.locator("#fact h2")).to_have_text("Mia lives in Yrok.")
    assert graph.facts() == before

    type_date(page, "As known on", "2999")
    button(page, "To change it, go back to what is known now").click()
    expect(button(page, "Retract")).to_be_visible()


def test_merging(site, graph, visit, expect):
    tell(graph, "I love York.", "2025-04-01", fact=["loves", "York"])
    page = visit(site.url, graph.name)
    button(page.get_by_label("Found"), "Yrok").click()
    expect(page.locator("#entity h2")).to_have_text("Yrok")
    button(page, "Merge…").click()
    button(page, "Merge").click()
    expect(page.get_by_role("alert")).to_have_text("Choose the other entity.")
    page.get_by_role("radio", name="York").check()
    button(page, "Merge").click()
    expect(page.get_by_label("Selected entity")).to_contain_text("Yrok was merged into this.")
    expect(page.locator("#lanes .relation")).to_have_text(["← lives in", "← loves"])
    assert graph.entity("Yrok").name == "York"
    undo_after_a_reload(page)
    expect(page.locator("#lanes .relation")).to_have_text(["← loves"])
    assert graph.entity("Yrok").name == "Yrok"


def test_settling_a_fact_that_may_be_outdated(site, graph, visit, expect):
    tell(graph, "The boxes are packed.", "2025-05-01", doubts="Yrok")
    page = visit(site.url, graph.name)
    button(page, "? 1 possibly outdated").click()
    page.locator("#rows button").click()
    expect(page.locator("figure.ended")).to_contain_text("The boxes are packed.")
    for choice, stands in (("It still holds", "true"), ("It is outdated", "ended")):
        button(page, choice).click()
        expect(page.locator("#stands")).to_have_text(stands)
        expect(page.locator("#rows button")).to_have_count(0)
        assert ("Yrok" in true_now(graph)) == (stands == "true")
        undo_after_a_reload(page)
        expect(page.locator("#stands")).to_have_text("possibly outdated")


def test_dropping_files(site, graph, visit, expect):
    page = visit(site.url, graph.name)
    expect(bars(page, "true")).to_have_text(["Yrok"])

    def drop(files):
        event = {"dataTransfer": page.evaluate_handle(FILES, files)}
        page.dispatch_event("#stage", "dragover", event)
        expect(page.locator("#drop")).to_contain_text(graph.name)
        page.dispatch_event("#stage", "drop", event)
        button(page, "Add").click()

    drop({"notes.md": "The kiln is fired on Fridays.", "events.json": '{"cut": '})
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("listitem")).to_have_text(["notes.md1 episode added", "events.jsonNot added"])
    expect(dialog.get_by_role("alert")).to_contain_text("events.json")
    button(dialog, "Cancel").click()
    expect(bars(page, "true")).to_contain_text(["Yrok", "The kiln is fired on Fridays."])

    drop({"notes.md": "The kiln is fired on Fridays."})
    expect(page.locator("#notice")).to_contain_text("Nothing in it was new.")
    assert graph.status().episodes == 3
