"""One setting makes search multilingual."""

from importlib.util import find_spec
from pathlib import Path

import pytest

from hitherto import ConfigurationError, Memory
from hitherto.models.settings import make_embedder
from hitherto.settings import read_settings
from hitherto.text.terms import Terms, query_terms
from support.fakes import TableExtractor, WordEmbedder
from support.kept_replies import read_kept
from support.needs import need
from support.scripted_llm import message

QUESTION = "Wer ist mein Arbeitgeber?"
KEPT = read_kept(Path(__file__).parents[1] / "ingest/extractors/llm/kept_replies.jsonl")
EMPLOYER = next(kept for kept in KEPT if kept["story"]["id"] == "arbeitgeber")
CHATTER = [
    "mein Hund heißt Bruno",
    "wer ist eigentlich mein Lieblingsautor? Kafka natürlich",
    "am Wochenende koche ich Linsensuppe",
    "ist mein Fahrrad noch im Keller?",
    "ich bin allergisch gegen Nüsse",
    "es regnet seit Tagen",
]


@pytest.mark.parametrize(
    ("language", "asked", "said"),
    [
        ("de", "Häusern", "Haus"),
        ("es", "trabajaba", "trabajo"),
        ("ru", "новый", "новая"),
        ("zh", "书店", "书店"),
    ],
)
def test_forms_of_a_word_match(language, asked, said):
    assert set(query_terms(asked, (language,))) & set(Terms((language,)).of(said).tolist())


def test_a_languages_function_words_are_not_searched_for():
    assert query_terms(QUESTION, ("de",)) == query_terms("Arbeitgeber", ("de",))


def test_the_setting_reaches_the_index_and_english_still_works(tmp_path):
    parts = {"embedder": WordEmbedder(), "extractor": TableExtractor()}
    with Memory(tmp_path, languages="DE, zh", **parts) as memory:
        graph = memory.graph("g")
        texts = ["Ich mag alte Häuser", "She was running", "Es regnet"]
        graph.add_episodes(message(text, thread=text.split()[0]) for text in texts)
        for query, text in (("Haus", texts[0]), ("runs", texts[1])):
            hit = graph.search(query, scope="episodes", explain=True).hits[0]
            assert (hit.text, hit.explanation["keyword"] > 0) == (text, True)


def test_it_chooses_the_embedder_unless_one_is_named():
    assert "multilingual" in read_settings(languages="de").embedder
    assert "multilingual" not in read_settings(languages="en").embedder
    assert read_settings(languages="de", embedder="onnx:own/model").embedder == "onnx:own/model"
    with pytest.raises(ConfigurationError, match="two-letter"):
        read_settings(languages="German")


@pytest.mark.full
def test_a_german_question_finds_the_new_employer_without_an_llm(tmp_path):
    """With an LLM, the same story is told in test_kept_replies.py."""
    need(find_spec("torch") and find_spec("transformers"), "needs the torch extra")
    # Torch's threads wait for each other on a busy machine, and the built-in extractor reads no German.
    spec = read_settings(languages="de").embedder + "?threads=1"
    embedder = make_embedder(read_settings(embedder=spec))
    with Memory(tmp_path, languages="de", embedder=embedder, extractor=TableExtractor()) as memory:
        graph = memory.graph("jonas")
        graph.add_episodes(EMPLOYER["story"]["episodes"])
        graph.add_episodes(
            message(text, "2025-09-01", "Jonas", thread=f"t{n}") for n, text in enumerate(CHATTER)
        )
        assert {hit.id for hit in graph.search(QUESTION, scope="episodes", limit=2).hits} == {"e1", "e2"}
        assert "Airbus" in graph.context(QUESTION).text
