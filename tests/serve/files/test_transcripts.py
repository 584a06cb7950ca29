import pytest

from hitherto import Conflict, InvalidInput, Memory, NotFound
from hitherto.services.sources import transcripts
from support.fakes import TableExtractor, WordEmbedder
from support.graphs import true_at

TALK = "Mia: I live in Leeds.\nTom: I work at Acme.\nMia: I moved to York.\n"


@pytest.mark.parametrize(
    "layout",
    [
        "{name}: {words}\n",
        "**{name}:** {words}\n\n",
        "{name}:\n{words}\n\n",
        "{name} (Acme): {words}\n",
        "[00:0{n}] {name}: {words}\n",
        "{name} (00:00:0{n}): {words}\n",
        "{name}   0:0{n}\n{words}\n\n",
        "09:00:0{n} From {name} to Everyone:\n\t{words}\n",
        "{n}\n00:00:0{n},000 --> 00:00:09,000\n{name}: {words}\n\n",
    ],
)
def test_layouts(read, layout):
    said = [("Mia Chen", "I moved to York."), ("Tom Price", "Nice."), ("Mia Chen", "Note: it is small.")]
    episodes = read("a.txt", "".join(layout.format(n=n, name=a, words=b) for n, (a, b) in enumerate(said)))
    assert [(e.speaker, e.content) for e in episodes] == said
    assert len({e.thread for e in episodes}) == 1 and episodes[0].at < episodes[1].at < episodes[2].at


def test_a_date_above_the_turns_and_the_times_beside_them(turns):
    text = "Stand-up\nDate: 4 March 2025\n\n[23:59] Mia: I am late.\nPS: sorry\n[00:01] Agent: That is fine."
    assert turns("a.txt", text) == [
        (None, "2025-03-04 00:00:00", "Stand-up\nDate: 4 March 2025"),
        ("Mia", "2025-03-04 23:59:00", "I am late.\nPS: sorry"),
        ("assistant", "2025-03-05 00:01:00", "That is fine."),
    ]


def test_a_list_in_an_assistants_answer_names_no_speakers(read):
    episodes = read(
        "a.md", "User: Plan a trip.\nAssistant: Here it is.\n## Days\nParis: three days\nUser: Good."
    )
    assert [e.role for e in episodes] == ["user", "assistant", "user"]


@pytest.mark.parametrize(
    "text",
    [
        "Name: Mia\nCity: Leeds\nName: Tom\nCity: York",
        "Colour: Red\nEngine: V8\nWheels: four",
        "Problem: I cannot log in.\nSolution: You reset your password.",
        "Q: Can I return it?\nA: Yes, you can.",
        "Tea: A drink made of leaves.\nCoffee: A drink made of beans.",
        "host: db\nport: 5432\nhost: cache\nport: 6379",
        "2025-03-04 09:00:01 - INFO: started\n2025-03-04 09:00:02 - ERROR: stopped",
        "25/03/2025, 09:00 - Went to the gym\n26/03/2025, 09:00 - Rested",
        "Mia: I said hi.\nTom: I did too.\n\n## Pricing\n\nIt costs $5.",
    ],
)
def test_what_only_looks_like_a_transcript(read, text):
    assert {(e.kind, e.speaker) for e in read("a.txt", text)} == {("text", None)}


def test_webvtt(turns):
    text = (
        "WEBVTT\n\nNOTE made by hand\n\nabc/1-0\n00:01.000 --> 00:02.000 align:start\n"
        "<v Mia Chen>I work in <i>R&amp;D</i></v>\n\nabc/1-1\n00:02.000 --> 00:03.000\n"
        "<v.loud Mia Chen>at Acme.</v>\n\nNOTE a pause\n\n01:00:00.000 --> 01:00:01.000\n"
        "<v Tom>[laughs]</v>\n<v Tom>Really?</v><v Mia Chen>Yes.</v>\n\n"
        "01:00:05.000 --> 01:00:06.000\nI do not.\n"
    )
    assert turns("GMT20250304-090000_Recording.vtt", text) == [
        ("Mia Chen", "2025-03-04 09:00:01", "I work in R&D at Acme."),
        ("Tom", "2025-03-04 10:00:00", "Really?"),
        ("Mia Chen", "2025-03-04 10:00:00", "Yes."),
        (None, "2025-03-04 10:00:05", "I do not."),
    ]


def test_subtitles_with_no_names_are_nobodys_words(read):
    cues = ["I was born in\n1984", "1984\nin Leeds.", "- Where?\n- Leeds."]
    text = "".join(f"{n}\n00:00:0{n},000 --> 00:00:09,000\n{cue}\n\n" for n, cue in enumerate(cues, 1))
    assert [(e.kind, e.content, e.metadata["offset"]) for e in read("a.srt", text)] == [
        ("text", "I was born in 1984 in Leeds.", "0:00:01"),
        ("text", "Where?", "0:00:03"),
        ("text", "Leeds.", "0:00:03"),
    ]


@pytest.mark.full
def test_sent_as_text_each_turn_is_its_speakers(graph):
    assert graph.add(TALK, kind="text", id="call", at="2025-03-04") == "call"
    assert sorted(fact.text for fact in graph.facts() if not fact.valid_to) == [
        "Mia moved to York.",
        "Tom works at Acme.",
    ]
    assert graph.episode("call").content == TALK
    assert {hit.id for hit in graph.search("Acme", scope="episodes").hits} <= {
        f"call:turn:00000{n}" for n in "123"
    }
    graph.delete_episode("call")
    assert graph.status().episodes == 0 and not true_at(graph, "2200-01-01")


@pytest.fixture
def quick(tmp_path):
    with Memory(tmp_path / "data", embedder=WordEmbedder(), extractor=TableExtractor()) as memory:
        yield memory.graph("test")


def test_sent_again_or_deleted_in_part(quick):
    given = {"id": "x" * 128, "kind": "text", "content": TALK, "thread": "t"}
    assert [quick.add_episodes([given], wait=False).added for _ in range(2)] == [1, 0]
    with pytest.raises(Conflict):
        quick.add_episodes([given | {"content": TALK + "Tom: I see."}])
    _, tom, _ = quick.thread("t").messages().episodes
    quick.delete_episode(tom.id)
    assert [e.speaker for e in quick.episodes().episodes] == ["Mia", "Mia"]  # the verbatim copy went too
    quick.delete_episode(given["id"])
    assert quick.status().episodes == 0
    with pytest.raises(NotFound):
        quick.delete_episode(given["id"])


def test_sent_with_dates_of_its_own(quick):
    for day, dated in (("25/03/2025", "2025-03-25T09:00"), ("03/04/2025", "2025-06-01T00:00")):
        quick.add(f"{day}, 09:00 - Mia: Hi\n{day}, 09:00 - Tom: Hi", id=day[:2], at="2025-06-01", wait=False)
        tom = quick.episode(f"{day[:2]}:turn:000002")
        assert tom.speaker == "Tom" and tom.at.isoformat().startswith(dated)


def test_someones_own_message_and_what_is_declared_prose_stay_whole(quick):
    quick.add(TALK, speaker="Ida", wait=False)
    quick.add_file(TALK.encode(), format="text", wait=False)
    assert quick.status().episodes == 2


def test_a_request_has_only_so_many_turns(quick, monkeypatch):
    monkeypatch.setattr(transcripts, "MAX_TURNS", 5)
    with pytest.raises(InvalidInput, match="may have 5 turns"):
        quick.add_episodes([{"kind": "text", "content": TALK}] * 2)
