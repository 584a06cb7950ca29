"""`Graph.answer`, with a scripted model."""

import pytest

from hitherto import Client, ConfigurationError, Memory, Unavailable
from support.fakes import TableExtractor, WordEmbedder
from support.scripted_llm import ScriptedLlm
from support.server import serving


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, parts = (
        tmp_path_factory.mktemp("answers"),
        {"embedder": WordEmbedder(), "extractor": TableExtractor()},
    )
    with Memory(folder, **parts) as memory:
        memory.graph("g").add_facts(
            [{"id": "home", "subject": "Mia", "relation": "lives in", "object": "Leeds"}]
        )
        memory.graph("g").add("The kiln stands behind the shed.", id="kiln", kind="text")
        memory.graph("empty").update()
        with pytest.raises(ConfigurationError, match="HITHERTO_LLM_URL"):
            memory.graph("g").answer("Why?")
    with ScriptedLlm() as llm:
        memory = Memory(folder, llm_url=llm.url, llm_model="m", workers=0, **parts)
        with serving(memory) as url, Client(url) as client:
            yield client, llm


@pytest.fixture
def llm(site):
    site[1].requests.clear()
    return site[1]


@pytest.fixture
def graph(site):
    return site[0].graph("g")


def citing(word, answer):
    def script(request):
        notes = [line["note"] for line in request.lines[1:] if word in str(line)]
        return {"search": "", "notes": notes, "answer": answer}

    return script


def test_an_answer_comes_with_what_it_cites(graph, llm):
    llm.script = citing("Leeds", "In Leeds.")
    answer = graph.answer("Where does Mia live?")
    assert (answer.text, answer.abstain, len(llm.requests)) == ("In Leeds.", False, 1)
    assert ([f.object for f in answer.facts], [e.id for e in answer.episodes]) == (["Leeds"], ["home"])


def test_the_model_can_search_again(graph, llm):
    llm.queue, llm.script = [{"search": "kiln shed", "notes": [], "answer": ""}], citing("kiln", "The shed.")
    answer = graph.answer("Where does Mia live?")
    assert answer.searches == ["Where does Mia live?", "kiln shed"]
    assert (answer.facts, [episode.id for episode in answer.episodes]) == ([], ["kiln"])


def test_the_searches_come_to_an_end(graph, llm):
    llm.script = lambda request: {"search": f"more {len(llm.requests)}", "notes": [], "answer": ""}
    assert graph.answer("Where does Mia live?").abstain
    assert [request.lines[0]["searches_left"] for request in llm.requests] == [3, 2, 1, 0]


def test_an_answer_is_not_asked_for_again_over_the_same_search(graph, llm):
    llm.script = lambda _: {"search": "Mia's home", "notes": [1], "answer": "Leeds."}
    assert graph.answer("Where does Mia live?").searches == ["Where does Mia live?", "Mia's home"]
    assert len(llm.requests) == 2


@pytest.mark.parametrize("notes", [[], [0, -1, 99]])
def test_an_answer_that_rests_on_nothing_is_not_given(graph, llm, notes):
    llm.script = lambda _: {"search": "", "notes": notes, "answer": "In Paris."}
    answer = graph.answer("Where does Mia live?")
    assert answer.abstain and "Paris" not in answer.text


def test_an_empty_graph_costs_no_call(site, llm):
    assert site[0].graph("empty").answer("Where does Mia live?").abstain and llm.requests == []


def test_a_garbled_reply_is_an_error(graph, llm):
    llm.script = lambda _: "I think it is Leeds."
    with pytest.raises(Unavailable, match="JSON"):
        graph.answer("Where does Mia live?")
