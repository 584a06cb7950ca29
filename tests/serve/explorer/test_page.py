"""The explorer, in Chromium, against a real server."""

import re
import threading
from types import SimpleNamespace

import pytest

from hitherto import Memory, Unavailable
from support.explorer import MARKUP, bar, bars, button, click_node, drawn, plain_memory, tab, type_date
from support.fakes import TableExtractor
from support.replay import Clock
from support.server import serving

pytestmark = pytest.mark.full

STORY = {
    "2025-01-10": "I live in Leeds. I'm on the Starter plan.",
    "2025-02-14": "Tobias Renn works at Hallow Books.",
    "2025-03-20": "I moved to York.",
    "2025-05-08": "Good news. I switched to the Pro plan on 28 April.",
}


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory, embedder):
    """A server with the default extractor, whose graph "mia" no test changes."""
    clock = Clock("2025-01-01")
    memory = Memory(tmp_path_factory.mktemp("explorer"), embedder=embedder, clock=clock)

    def tell(name):
        for at, content in STORY.items():
            clock.set(at)
            memory.graph(name).add(content, id=at, speaker="Mia", at=at)
        clock.set("2025-07-01")
        return memory.graph(name)

    tell("mia")
    with serving(memory) as url:
        yield SimpleNamespace(url=url, memory=memory, tell=tell)


@pytest.fixture
def page(site, visit, expect):
    page = visit(site.url, "mia")
    expect(bars(page, "true")).to_have_text(["York", "Pro"])
    expect(page.locator("#legend")).to_have_text("Now: 3 true 2 ended")
    return page


def test_dragging_the_slider_shows_facts_begin_and_end(page, expect):
    assert drawn(page, "node[stands='ended']") == ["Leeds", "Starter"]
    slider = page.get_by_role("slider", name="True on").bounding_box()
    height = slider["y"] + slider["height"] / 2
    york = bar(page, "York").bounding_box()["x"]
    page.mouse.move(page.locator("#true-head").bounding_box()["x"], height)
    page.mouse.down()
    page.mouse.move(york + 20, height)
    expect(bars(page, "true")).to_have_text(["York", "Starter"])
    page.mouse.move(york - 20, height)
    expect(bars(page, "true")).to_have_text(["Leeds", "Starter"])
    expect(page.locator("#picture")).to_have_attribute("aria-busy", "false")
    assert drawn(page, "node[stands='later']") == ["Pro", "York"]
    page.mouse.move(slider["x"], height)
    page.mouse.up()
    expect(page.locator("#legend")).to_contain_text("0 true 5 yet to begin")

    button(page, "Play").click()
    expect(bar(page, "Leeds")).not_to_have_attribute("data-stands", "later")
    button(page, "Back to now").click()
    expect(bars(page, "ended")).to_have_text(["Leeds", "Starter"])


def test_known_on_differs_from_true_on(page, expect):
    type_date(page, "True on", "2025-05-01")
    expect(bars(page, "true")).to_have_text(["York", "Pro"])
    type_date(page, "As known on", "2025-05-01")
    expect(bars(page, "true")).to_have_text(["York", "Starter"])
    expect(page.locator("#picture")).to_have_attribute("aria-busy", "false")
    assert "Pro" not in drawn(page, "node")

    page.get_by_role("slider", name="As known on").press("Home")
    expect(page.get_by_text("Nothing was known yet")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".bar")).to_have_text(["Leeds", "Starter"])


def test_an_entity_has_a_timeline_and_a_fact_its_quotations(page, expect):
    starter, pro = bar(page, "Starter").bounding_box(), bar(page, "Pro").bounding_box()
    assert starter["y"] == pro["y"] and starter["x"] + starter["width"] == pytest.approx(pro["x"], abs=4)

    bar(page, "Starter").click()
    fact = page.get_by_label("Selected fact")
    quotes = ["I'm on the Starter plan.", "I switched to the Pro plan on 28 April."]
    expect(fact.locator("blockquote")).to_have_text(quotes)
    times = ["10 Jan 2025, when it was said", "28 Apr 2025", "10 Jan 2025, 00:00", "8 May 2025, 00:00"]
    expect(fact.locator("dd")).to_have_text(times)
    button(fact, "Open episode").last.click()
    expect(page.get_by_role("dialog")).to_contain_text(STORY["2025-05-08"])
    expect(page.locator("mark")).to_have_text(quotes[1])
    page.keyboard.press("Escape")

    click_node(page, "Hallow Books")
    expect(page.get_by_role("group", name="Hallow Books over time")).to_have_text("← works atTobias Renn")


def test_a_query_shows_the_hits_signals_and_block_that_the_api_gives(site, page, expect):
    graph, query = site.memory.graph("mia"), "Which plan is Mia on?"
    tab(page, "Query").get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")
    for times in ({}, {"as_of": "2025-02-01T23:59:59.999Z"}):
        if times:
            type_date(page, "True on", "2025-02-01")
        hits = graph.search(query, explain=True, **times).hits
        assert ("Starter" if times else "Pro") in hits[0].text
        expect(page.locator(".hit button")).to_have_text([hit.text for hit in hits])
        for signal in ("keyword", "vector"):
            expect(page.locator(".hit").first).to_contain_text(f"{signal}{hits[0].explanation[signal]:.2f}")
        assert tab(page, "Context block").locator("pre").text_content() == graph.context(query, **times).text
        tab(page, "Hits")
    page.locator(".hit button").first.click()
    expect(page.get_by_label("Selected fact")).to_contain_text("I'm on the Starter plan.")


def test_adding_and_deleting(site, visit, expect):
    graph = site.tell("changed")
    page = visit(site.url, "changed")
    episodes = tab(page, "Episodes")
    expect(episodes.get_by_label("Speaker")).to_have_value("Mia")
    episodes.get_by_label("Message").fill("I moved to Porto.")
    episodes.get_by_label("Thread").fill("not/an/id")
    button(page, "Add message").click()
    expect(episodes.get_by_role("alert")).to_contain_text("“Thread” must be 1 to 128")
    episodes.get_by_label("Thread").fill("")
    button(page, "Add message").click()
    expect(bars(page, "true")).to_have_text(["Porto", "Pro"])

    porto = tab(page, "Episodes").get_by_role("listitem").filter(has_text="Porto")
    button(porto, "Delete").click()
    button(page, "Cancel").click()
    assert graph.status().episodes == 5
    button(porto, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(bars(page, "true")).to_have_text(["York", "Pro"])
    expect(porto).to_have_count(0)
    assert graph.status().episodes == 4


def test_the_keyboard_reaches_the_sliders_the_timeline_and_the_panels(page, expect):
    def tab_to(target):
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("(element) => element === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {target}")

    slider = page.get_by_role("slider", name="True on")
    tab_to(slider)
    for date in ("28 Apr", "20 Mar"):
        page.keyboard.press("ArrowLeft")
        expect(slider).to_have_attribute("aria-valuetext", f"{date} 2025, 00:00")
    expect(bars(page, "true")).to_have_text(["York", "Starter"])
    page.keyboard.press("End")
    expect(slider).to_have_attribute("aria-valuetext", "now")

    expect(bars(page, "true")).to_have_text(["York", "Pro"])
    tab_to(page.locator("#lanes button").first)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("blockquote")).to_have_text(["I moved to York."])
    tab_to(page.get_by_label("Find an entity"))
    page.keyboard.type("tob\n")
    expect(page.locator(".bar")).to_have_text(["Hallow Books"])
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tabpanel", name="Query")).to_be_visible()


def test_markup_in_stored_text_stays_text(site, visit, expect):
    graph = site.memory.graph("markup")
    stated = {"subject": f"{MARKUP}s", "relation": MARKUP, "object": f"{MARKUP}o", "subject_type": MARKUP}
    graph.add_facts([{**stated, "text": MARKUP}])
    graph.add(MARKUP, speaker=MARKUP)
    page = visit(site.url, "markup")

    def shows_it(locator):
        expect(locator).to_contain_text(MARKUP)
        assert page.locator("main img, dialog img, b:text-is('bold')").count() == 0

    shows_it(page.get_by_label("Selected entity"))
    shows_it(page.locator("#lanes"))
    shows_it(tab(page, "Table"))
    page.get_by_label("Search the facts").fill("<b>")
    expect(page.locator("#rows mark")).to_have_text(["<b>"])
    tab(page, "Drawing")
    page.locator(".bar").first.click()
    shows_it(page.locator("blockquote"))
    button(page, "Correct…").click()
    shows_it(page.get_by_role("dialog"))
    page.keyboard.press("Escape")
    tab(page, "Query").get_by_role("searchbox").fill(MARKUP)
    page.keyboard.press("Enter")
    shows_it(page.locator("#hits"))
    expect(tab(page, "Context block")).to_contain_text("bold")
    shows_it(tab(page, "Episodes"))
    page.locator("#episode-list .text").first.click()
    shows_it(page.get_by_role("dialog"))
    assert page.title() == "markup · Hitherto"


def test_the_backlog_and_failures_show_and_can_be_retried(tmp_path, visit, expect):
    extractor, mended, away = TableExtractor(), threading.Event(), threading.Event()

    def before(episodes):
        if not mended.is_set():
            raise ValueError(MARKUP)
        if away.is_set():
            raise Unavailable("the model is away")

    extractor.before = before
    memory = plain_memory(tmp_path, extractor)
    memory.graph("mia").add("Mia | grows | Figs", id="figs", wait=False)
    with serving(memory) as url:
        page = visit(url)
        button(page, "1 failed").click()
        queue = page.get_by_role("tabpanel", name="Queue")
        expect(queue.get_by_role("listitem")).to_have_text(re.compile(r"Mia \| grows \| Figs.*ValueError"))
        away.set()
        mended.set()
        button(queue, "Retry all").click()
        expect(button(page, "1 waiting")).to_be_visible()
        expect(queue).to_contain_text("The model is away.")
        away.clear()
        expect(page.locator(".bar")).to_have_text(["Figs"])
        expect(queue).to_contain_text("Every episode has been read.")
    expect(page.locator("#trouble")).to_contain_text("The server cannot be reached.")


def test_an_empty_server_helps_to_make_a_first_graph(tmp_path, embedder, visit, expect):
    with serving(Memory(tmp_path, embedder=embedder)) as url:
        page = visit(url)
        expect(page.locator("#welcome")).to_contain_text(f"curl {url}/v1/graphs/mia/episodes")
        button(page, "Load an example").click()
        expect(bars(page, "ended")).to_contain_text(["Leeds"])
        expect(bars(page, "ended")).to_have_count(3)

        type_date(page, "As known on", "1 May 2025")
        expect(bar(page, "Starter")).to_have_attribute("data-stands", "true")
        expect(bar(page, "Pro")).to_have_count(0)

        button(page, "New graph").click()
        page.get_by_label("Name of the graph").fill("noor")
        page.get_by_label("First message").fill("I live in Ghent.")
        page.locator("#welcome").get_by_label("Said on").fill("2024-01-05")
        button(page, "Create graph").click()
        expect(page.locator(".bar")).to_have_text(["Ghent"])

        episodes = tab(page, "Episodes")
        episodes.get_by_label("Message").fill("I moved to Lille. I work at Boeing.")
        episodes.get_by_label("Said on").fill("2024-06-01")
        button(page, "Add message").click()
        expect(bars(page, "true")).to_have_text(["Lille", "Boeing"])
        expect(episodes.get_by_label("Said on")).to_have_value("")

        page.get_by_role("combobox", name="Graph").select_option("example")
        expect(bars(page, "ended")).to_have_count(3)


def test_an_end_is_shown_no_more_exactly_than_it_was_given(site, visit, expect):
    graph = site.memory.graph("boeing")
    graph.add("I work at Boeing.", speaker="Mia", at="2023-03-01")
    graph.add("I left Boeing last year.", speaker="Mia", at="2025-06-01")
    page = visit(site.url, "boeing/?view=table&relation=works at")
    expect(page.locator("#rows .until")).to_have_text(["2024"])
    page.locator("#rows button").click()
    expect(page.locator("#fact dd").nth(1)).to_have_text("2024")
    graph.add("I worked at Airbus from 2018 to 2020.", speaker="Mia", at="2025-06-02T23:00+02:00")
    expect(page.locator("#rows .until")).to_have_text(["2024", "end of 2020"])


def test_the_drawing_follows_the_colour_scheme_and_a_phone_needs_no_sideways_scroll(page):
    colour = "(box) => box._cyreg.cy.nodes('[stands=\"ended\"]').style('color')"
    light = page.locator("#canvas").evaluate(colour)
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(f"(light) => ({colour})(document.getElementById('canvas')) !== light", arg=light)
    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("Details", "Query", "Episodes", "Queue"):
        tab(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name
