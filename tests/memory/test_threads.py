import pytest

from hitherto import Conflict, InvalidInput, Memory, NotFound
from support.fakes import TableExtractor, WordEmbedder
from support.graphs import exported, say, true_at
from support.stories import section


@pytest.fixture
def quick(tmp_path, clock):
    with Memory(tmp_path, embedder=WordEmbedder(size=256), extractor=TableExtractor(), clock=clock) as memory:
        yield memory


@pytest.fixture
def reading(tmp_path):
    """A graph with the built-in extractor."""
    with Memory(tmp_path, embedder=WordEmbedder()) as memory:
        yield memory.graph("g")


@pytest.fixture
def mia(quick):
    return quick.graph("mia")


def said(*texts, **fields):
    return [{"content": text, "speaker": "Mia", **fields} for text in texts]


def test_a_user_is_a_graph_with_a_profile(mia):
    assert mia.update({"name": "Mia", "plan": "free", "_crm": "77"})["plan"] == "free"
    assert (
        mia.update({"plan": None, "city": "Leeds"})
        == mia.metadata()
        == {"name": "Mia", "_crm": "77", "city": "Leeds"}
    )
    assert mia.user_summary().text == "Profile (name: Mia; city: Leeds)."
    mia.add_facts([{"subject": "Mia", "relation": "keeps", "object": "geese"}])
    assert "Mia keeps geese." in section(mia.context("hello").text, "user_summary")


def test_among_several_people_the_speaker_says_whose_summary_it_is(mia):
    say(mia, "Ana | keeps | Bees", speaker="Ana", thread="a")
    say(mia, "Ben | plays | Oboe", speaker="Ben", thread="b")
    mia.add("The kiln is hot.", kind="text")
    assert mia.user_summary("ben").text == "Ben plays Oboe."
    assert section(mia.context("kiln").text, "user_summary") == ""
    assert "Bees" in section(mia.context("kiln", speaker="Ana").text, "user_summary")
    assert section(mia.context("kiln", speaker="Cy").text, "user_summary") == ""


def test_a_projects_instructions_steer_a_graph_that_has_none(quick, mia):
    quick.set_summary_instructions({"pets": "keeps"})
    say(mia, "Mia | lives in | Leeds | single\nMia | keeps | Geese")
    assert mia.user_summary().sentences[0].text == "Mia keeps Geese."
    mia.set_summary_instructions({"home": "lives in"})
    assert mia.user_summary().sentences[0].text == "Mia lives in Leeds."


def test_threads_are_made_outright_or_by_their_first_message(mia, clock):
    mia.thread("b").update({"channel": "web"})
    clock.set("2026-02-01")
    for id in "abc":
        say(mia, "Hello.", thread=id)
    first = mia.threads(limit=2)
    assert [(t.id, t.metadata, t.recorded_at.month, t.updated_at.month) for t in first.threads] == [
        ("a", {}, 2, 2),
        ("b", {"channel": "web"}, 1, 2),
    ]
    rest = mia.threads(limit=2, after=first.next)
    assert ([thread.id for thread in rest.threads], rest.next) == (["c"], None)


@pytest.mark.parametrize("newest_first", [False, True])
def test_messages_and_episodes_come_in_order_page_by_page(mia, newest_first):
    for n in range(5):
        mia.thread("t").add_messages(said(f"t{n}", origin="voice" if n % 2 else "chat"))
        mia.thread("u").add_messages(said(f"u{n}"))

    def every(read, after=None):
        page = read(limit=2, after=after, newest_first=newest_first)
        return page.episodes + (every(read, page.next) if page.next else [])

    step = -1 if newest_first else 1
    assert [(m.content, m.origin) for m in every(mia.thread("t").messages)][::step][:2] == [
        ("t0", "chat"),
        ("t1", "voice"),
    ]
    assert [e.content for e in every(mia.episodes)][::step] == [f"{t}{n}" for n in range(5) for t in "tu"]


def test_recall_spans_threads_and_leaves_out_what_the_prompt_has(mia):
    mia.thread("old").add_messages(said("The kiln in the shed needs a new element."))
    added = mia.thread("new").add_messages(said("What was wrong with the kiln?"), context=True)
    assert "needs a new element" in added.context.text
    assert "What was wrong" not in added.context.text
    assert mia.thread("new").context() == added.context
    assert mia.thread("new").add_messages(said("Thanks.")).context is None


def test_the_query_is_the_last_few_messages(mia):
    mia.add_episodes(
        {"kind": "text", "content": f"The {thing} is in the shed."} for thing in ("kiln", "oboe", "barge")
    )
    thread = mia.thread("t")
    thread.add_messages(said("barge", "hm", "hm", "Where is my oboe?", "Please look."))
    assert "oboe is in" in thread.context(template="%{episodes limit=1}").text


def test_deleting_a_thread_takes_its_episodes_and_what_they_caused(mia):
    mia.thread("secret").add_messages(said("Mia | gate word | Plumtide"))
    mia.thread("open").add_messages(said("Mia | teaches | Chess"))
    mia.thread("secret").delete()
    assert true_at(mia) == "Mia teaches Chess."
    assert not any(word in str(exported(mia)).lower() for word in ("plumtide", "secret"))
    for use in ("info", "messages", "summary", "context", "delete"):
        with pytest.raises(NotFound, match="no thread 'secret'"):
            getattr(mia.thread("secret"), use)()


def test_an_episodes_metadata_can_change_and_its_summary_stays(mia):
    id = say(mia, "Mia | teaches | Chess", thread="t", metadata={"a": 1, "b": 2})
    before = mia.thread("t").summary().text
    assert mia.update_episode(id, {"a": None, "c": 3}).metadata == {"b": 2, "c": 3}
    assert mia.thread("t").summary().text == before != ""


@pytest.mark.parametrize(
    ("error", "messages", "context"),
    [
        (InvalidInput, said("x", thread="other"), False),
        (InvalidInput, said("x"), {"max_characters": -1}),
        (InvalidInput, said("x"), {"template": "%{nope}"}),
        (NotFound, said("x"), {"template": "nope"}),
        (NotFound, said("x"), {"graphs": ["nope"]}),
        (Conflict, said("x", "y", id="same"), True),
    ],
)
def test_a_bad_request_stores_nothing(mia, error, messages, context):
    mia.update()
    with pytest.raises(error):
        mia.thread("t").add_messages(messages, context=context)
    assert (mia.status().episodes, mia.threads().threads) == (0, [])


def test_a_template_chooses_sections_types_and_limits(quick, mia):
    facts = [
        ("keeps", "geese", "bird"),
        ("keeps", "hens", "bird"),
        ("keeps", "ducks", "bird"),
        ("plays", "oboe", "thing"),
    ]
    mia.add_facts({"subject": "Mia", "relation": r, "object": o, "object_type": t} for r, o, t in facts)
    say(mia, "Mia has a lot on.")
    quick.set_template("brief", "Kept:\n%{facts limit=2 types=[KEEPS]}\nThings:\n%{entities types=[thing]}")
    lines = mia.context("Mia plays oboe", template="brief").text.splitlines()
    assert [line[:11] for line in lines] == [
        "<hitherto_m", "Kept:", "- Mia keeps", "- Mia keeps", "Things:", "- oboe: Mia", "</hitherto_",
    ]  # fmt: skip
    assert all(
        len(mia.context("Mia", template="brief", max_characters=n).text) <= n for n in range(0, 200, 7)
    )
    assert [template.name for template in quick.templates()] == ["brief"]
    quick.delete_template("brief")
    with pytest.raises(NotFound, match="no template"):
        mia.context("Mia", template="brief")


@pytest.mark.parametrize(
    "text",
    ["plain", "%{facts", "%{edges}", "%{facts limit=-1}", "%{facts} %{facts}", "%{episodes types=[a]}"],
)
def test_a_bad_template_is_refused(quick, text):
    with pytest.raises(InvalidInput, match="text: "):
        quick.set_template("t", text)


def test_a_passage_that_only_states_a_fact_is_not_repeated_beside_it(graph):
    say(graph, "I live in Leeds.")
    say(graph, "I work at Hallow, which is far from Leeds.")
    text = graph.context("Where does Mia live?").text
    assert "Mia lives in Leeds" in text
    assert "I live in Leeds" not in text
    assert "far from Leeds" in text


@pytest.mark.parametrize(
    ("times", "paste"),
    [
        (20, lambda block: {"content": f"{block}\nWhat next?"}),
        (2, lambda block: {"content": block}),
        (2, lambda block: {"content": block[:-40].rpartition("\n")[0] + "\nWhat next?"}),
        (2, lambda block: {"content": "> " + block.replace("\n", "\n> "), "kind": "text"}),
        (2, lambda block: {"content": {"message": block}, "kind": "json"}),
    ],
)
def test_our_own_block_pasted_back_teaches_nothing(reading, times, paste):
    graph = reading
    say(graph, "I live in Porto. I play the oboe. Always answer in metric.", "2024-01-01", thread="t")
    say(graph, "I moved to Leeds last week.", "2025-01-01", thread="t")
    before = graph.facts()
    assert any(fact.valid_to for fact in before)
    for _ in range(times):
        block = graph.context("Where does Mia live? Porto?").text
        graph.add_episodes([{"speaker": "Mia", "thread": "u", **paste(block)}])
    assert "Porto" in section(block, "ended_facts")
    assert graph.facts() == before
    assert len(graph.search("Porto", scope="episodes", recipe={"methods": ["keyword"]}).hits) == 1
    assert "Porto" not in graph.thread("u").summary().text


def test_what_is_said_beside_a_pasted_block_still_counts(graph):
    say(graph, "I play the oboe.")
    id = say(graph, f"I keep bees.\n{graph.context('oboe').text}\nI live in York.")
    assert sorted(fact.object for fact in graph.facts() if id in fact.episodes) == ["York", "bees"]
    assert "<hitherto_memory>" in graph.episode(id).content
