"""In Chromium: the page never shows one graph, key or date under the name of another."""

import re
from types import SimpleNamespace

import pytest

from hitherto.auth import keys
from support.explorer import bar, bars, button, lose_reply, plain_memory, tab, type_date
from support.server import serving

pytestmark = pytest.mark.full

TOWNS = {"ann": "Ayr", "bob@example.com": "Bath", "50% off? #1": "Cork"}


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    memory = plain_memory(tmp_path_factory.mktemp("addresses"))

    def settle(name, town):
        memory.graph(name).add("Mia | lives in | Leeds | single", at="2025-01-10")
        memory.graph(name).add(f"Mia | lives in | {town} | single", at="2025-03-20T22:15:40-07:00")
        return memory.graph(name)

    for name, town in TOWNS.items():
        settle(name, town)
    with serving(memory) as url:
        yield SimpleNamespace(url=url, memory=memory, settle=settle)


def give_key(page, key):
    page.get_by_label("Key", exact=True).fill(key)
    page.keyboard.press("Enter")


def test_an_address_opens_its_graph_or_says_that_there_is_none(site, visit, expect):
    page = visit(site.url, "nosuch")
    expect(page.get_by_role("heading", name="There is no graph called “nosuch”.")).to_be_visible()
    expect(page.locator("#explorer")).to_be_hidden()
    for address, town in (
        ("bob%40example.com", "Bath"),
        ("ann/?as_of=soon&view=x", "Ayr"),
        ("bob@example.com", "Bath"),
    ):
        page.goto(f"{site.url}/#{address}")
        expect(bars(page, "true")).to_have_text([town])

    doomed = site.settle("doomed", "Dover")
    page.goto(f"{site.url}/#doomed")
    expect(bars(page, "true")).to_have_text(["Dover"])
    doomed.delete()
    expect(page.get_by_role("heading", name="There is no graph called “doomed”.")).to_be_visible()
    expect(page.locator("#counts")).to_be_empty()
    expect(page).to_have_url(f"{site.url}/#doomed")


def test_back_retraces_graphs_times_and_selections_and_a_link_carries_them(site, visit, expect):
    page = visit(site.url, "ann")
    expect(bars(page, "true")).to_have_text(["Ayr"])
    page.get_by_role("combobox", name="Graph").select_option("50% off? #1")
    expect(bars(page, "true")).to_have_text(["Cork"])
    type_date(page, "True on", "2025-02-01")
    expect(page).to_have_url(re.compile(r"as_of=2025-02-01$"))
    bar(page, "Leeds").click()
    expect(page.locator("#stands")).to_have_text("true as of 1 Feb 2025")

    shared = visit(site.url, page.url.partition("#")[2])
    expect(shared.locator("#stands")).to_have_text("true as of 1 Feb 2025")
    expect(shared.get_by_label("True on, as a date")).to_have_value("2025-02-01")
    shared.close()

    page.go_back()
    expect(page.get_by_label("Selected fact")).to_be_hidden()
    for town in ("Cork", "Ayr"):
        page.go_back()
        expect(bars(page, "true")).to_have_text([town])
    expect(page.get_by_role("combobox", name="Graph")).to_have_value("ann")
    page.go_forward()
    expect(bars(page, "true")).to_have_text(["Cork"])


def test_typing_a_date_or_minute_that_a_panel_shows_includes_the_change(site, visit, expect):
    page = visit(site.url, "ann")
    bar(page, "Ayr").click()
    expect(page.locator("figcaption")).to_contain_text("21 Mar 2025, 05:15 UTC (22:15 local)")
    began, learned = (
        text.removesuffix(", when it was said") for text in page.locator("#fact dd").all_text_contents()
    )
    for typed in (began, "2025-03-21", "21 Mar 2025, 05:15", "2025-03-20 22:15 -07:00", "March 2025"):
        type_date(page, "True on", "2025-03-21 05:14")
        expect(bars(page, "true")).to_have_text(["Leeds"])
        type_date(page, "True on", typed)
        expect(bars(page, "true")).to_have_text(["Ayr"])
    type_date(page, "As known on", learned)
    expect(page.locator("#legend")).to_have_text(f"31 Mar 2025, as known on {learned}: 1 true 1 ended")

    type_date(page, "True on", "2025-04-31")
    expect(page.locator("#date-problem")).to_contain_text("“2025-04-31” is not a date.")
    expect(page.get_by_label("True on, as a date")).to_have_value("2025-03-31")
    button(page, "Back to now").click()
    expect(page.locator("#date-problem")).to_be_empty()


@pytest.mark.parametrize("failure", ["lost", "refused"])
def test_a_read_that_fails_is_cleared_and_tried_again(site, visit, expect, failure):
    page = visit(site.url, "ann")
    tab(page, "Query").get_by_role("searchbox").fill("Where does Mia live?")
    page.keyboard.press("Enter")
    expect(page.locator(".hit button")).to_have_text(["Mia lives in Ayr."])

    page.route("**/v1/**", lambda route: route.abort() if failure == "lost" else route.fulfill(status=503))
    type_date(page, "True on", "2025-02-01")
    expect(page.locator("#trouble")).to_contain_text("Trying again")
    expect(page.locator(".bar, .hit, #legend button")).to_have_count(0)
    page.unroute("**/v1/**")
    expect(bars(page, "true")).to_have_text(["Leeds"])
    expect(page.locator(".hit button")).to_have_text(["Mia lives in Leeds."])
    expect(page.locator("#trouble")).to_be_hidden()


def test_a_read_that_hangs_hides_the_old_answer_and_holds_up_no_other(site, visit, expect):
    page, held = visit(site.url, "ann"), []
    expect(bars(page, "true")).to_have_text(["Ayr"])
    page.route(re.compile("as_of=2025-02-01"), lambda route: held.append(route))
    type_date(page, "True on", "2025-02-01")
    expect(bar(page, "Ayr")).to_be_hidden()
    expect(page.locator("#legend")).to_be_hidden()
    type_date(page, "True on", "2025-02-02")
    expect(bars(page, "true")).to_have_text(["Leeds"])

    type_date(page, "True on", "2025-02-01")
    page.get_by_role("combobox", name="Graph").select_option("bob@example.com")
    expect(bars(page, "true")).to_have_text(["Bath"])
    for route in held:
        route.continue_()
    expect(page.locator("#legend")).to_have_text("Now: 1 true 1 ended")


def test_a_write_whose_reply_is_lost_is_stored_once(site, visit, expect):
    graph = site.settle("lossy", "Ely")
    page = visit(site.url, "lossy")
    episodes = tab(page, "Episodes")
    episodes.get_by_label("Message").fill("Mia | owns | Rex")
    lose_reply(page, "**/lossy/episodes")
    button(page, "Add message").click()
    expect(episodes.get_by_role("alert")).to_have_text(
        "No reply came from the server. It is safe to try again."
    )
    button(page, "Add message").click()
    expect(page.locator("#notice")).to_contain_text("It was stored the first time")
    expect(episodes.get_by_role("alert")).to_be_hidden()
    assert graph.status().episodes == 3

    bar(page, "Rex").click()
    lose_reply(page, "**/retract")
    button(page, "Retract").click()
    expect(page.locator("#stands")).to_have_text("retracted")
    expect(page.locator("#notice")).to_contain_text("No reply came")

    button(page, "New graph").click()
    expect(page.locator("#notice")).to_be_empty()
    page.get_by_label("Name of the graph").fill("ann")
    page.get_by_label("First message").fill("Noor | owns | Tom")
    button(page, "Create graph").click()
    expect(page.get_by_role("alert")).to_contain_text("The name “ann” is taken.")
    assert site.memory.graph("ann").status().episodes == 2
    page.get_by_label("Name of the graph").fill("noor")
    lose_reply(page, "**/noor/episodes")
    button(page, "Create graph").click()
    expect(page.get_by_role("alert")).to_contain_text("No reply came")
    button(page, "Create graph").click()
    expect(page.locator(".bar")).to_have_text(["Tom"])
    assert site.memory.graph("noor").status().episodes == 1


def test_a_revoked_key_leaves_a_fresh_page_and_sends_nothing_with_the_next(
    tmp_path, visit, expect, monkeypatch
):
    monkeypatch.setattr(keys, "TRUST_SECONDS", 0)
    memory = plain_memory(tmp_path)
    memory.graph("mia").add("Mia | grows | Figs")
    first, other = memory.create_key("writer"), memory.create_key("writer", project="other")
    with serving(memory) as url:
        page = visit(url, "mia")
        give_key(page, first.secret)
        tab(page, "Episodes").get_by_label("Message").fill("Mia | hides | Gold")
        expect(page.locator(".bar")).to_have_text(["Figs"])

        def revoke_first(route):
            memory.revoke_key(first.id)
            route.continue_()

        page.route("**/mia/episodes", revoke_first, times=1)
        button(page, "Add message").click()
        expect(page.get_by_text("The server no longer accepts your key.")).to_be_visible()
        assert not re.search("Figs|Gold", page.content())
        give_key(page, other.secret)
        expect(page.get_by_role("heading", name="Nothing is remembered yet")).to_be_visible()
        expect(page.locator("header")).to_contain_text("Project other")
        assert (
            page.request.get(f"{url}/v1/graphs", headers={"Authorization": f"Bearer {other.secret}"}).json()
            == []
        )
        assert memory.graph("mia").status().episodes == 1


def test_a_key_is_asked_for_and_a_readers_offers_no_changes(tmp_path, visit, expect, monkeypatch):
    monkeypatch.setattr(keys, "TRUST_SECONDS", 0)
    memory = plain_memory(tmp_path)
    memory.graph("mia").add("Mia | grows | Figs")
    reader, writer = (memory.create_key(role).secret for role in ("reader", "writer"))
    stranger = memory.create_key("reader", project="other").secret
    with serving(memory) as url:
        page = visit(url)
        give_key(page, "wrong")
        expect(page.get_by_text("The server does not know that key.")).to_be_visible()
        give_key(page, reader)
        expect(page.locator(".bar")).to_have_text(["Figs"])
        page.reload()
        bar(page, "Figs").click()
        expect(page.locator("blockquote")).to_be_visible()
        expect(page.get_by_text("Read only")).to_be_visible()
        expect(button(page, "Retract")).to_be_hidden()
        expect(tab(page, "Episodes").get_by_role("button")).to_have_text(["Mia | grows | Figs"])
        assert page.context.storage_state() == {"cookies": [], "origins": []}

        button(page, "Forget key").click()
        give_key(page, stranger)
        expect(page.get_by_text("This key can only read.")).to_be_visible()
        expect(button(page, "Create graph")).to_be_hidden()

        button(page, "Forget key").click()
        give_key(page, writer)
        bar(page, "Figs").click()
        expect(button(page, "Retract")).to_be_visible()
