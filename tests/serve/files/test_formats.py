import io
import json
import zipfile

from hitherto.files.reading import Options
from hitherto.serve.files import read_files

CHAT = [
    {"role": "developer", "content": "Be brief."},
    {
        "role": "user",
        "name": "Mia",
        "content": [{"type": "text", "text": "Hi"}, {"type": "image_url", "image_url": {}}],
    },
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
    {"role": "tool", "tool_call_id": "1", "content": "18 degrees"},
    {"role": "assistant", "content": "It is mild.", "refusal": None},
]


def node(parent, role, *parts, at=None, **more):
    return {
        "parent": parent,
        "message": {"author": {"role": role}, "create_time": at, "content": {"parts": list(parts)}, **more},
    }


CHATGPT = [
    {
        "title": "Moving",
        "id": "c1",
        "create_time": 1741080600,
        "current_node": "answer",
        "mapping": {
            "answer": node("result", "assistant", "Noted."),
            "root": {"parent": None, "message": None},
            "hidden": node(
                "root", "user", "Profile", metadata={"is_visually_hidden_from_conversation": True}
            ),
            "typo": node("hidden", "user", "I live in Leeds.", at=1741080601),
            "edit": node("hidden", "user", {"asset_pointer": "file-1"}, "I live in York.", at=1741080660.5),
            "call": node("edit", "assistant", "search(York)", recipient="web"),
            "result": node("call", "tool", "York is a city."),
        },
    }
]


def test_an_openai_message_list(read):
    episodes = read("chat.json", json.dumps(CHAT))
    assert [(e.role, e.speaker, e.content) for e in episodes] == [
        ("system", None, "Be brief."),
        ("user", "Mia", "Hi"),
        ("tool", None, "18 degrees"),
        ("assistant", None, "It is mild."),
    ]
    request = read("request.json", json.dumps({"model": "any", "messages": CHAT}))
    assert [e.id for e in request] == [e.id for e in episodes]


def test_each_conversation_of_a_training_file_is_a_thread(read):
    episodes = read("train.jsonl", f"{json.dumps({'messages': CHAT})}\n" * 2)
    assert len({e.id for e in episodes}) == 8
    assert [e.thread == episodes[0].thread for e in episodes] == [True] * 4 + [False] * 4


def test_a_chatgpt_export_gives_the_branch_that_the_user_saw(read, write):
    episodes = read("export/conversations.json", json.dumps(CHATGPT))
    assert [(e.role, e.content, e.thread, e.at.timestamp()) for e in episodes] == [
        ("user", "I live in York.", "c1", 1741080660.5),
        ("assistant", "Noted.", "c1", 1741080660.5),
    ]
    write("export/user.json", '{"email": "mia@example.com"}')
    entries, _ = read_files([str(write("export/chat.html", "").parent)], Options())
    assert [entry.episode for entry in entries] == episodes
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("conversations.json", json.dumps(CHATGPT))
    assert read("export.zip", packed.getvalue()) == episodes


def test_an_episode_with_its_own_id_is_kept_verbatim(read):
    given = {
        "id": "D1-1",
        "kind": "message",
        "role": "user",
        "speaker": "Ai",
        "thread": "s_1",
        "content": " Hi\xa0 ",
    }
    (episode,) = read("a.jsonl", json.dumps(given | {"at": "2023-05-08T13:56:00+02:00"}))
    assert episode.model_dump(include=set(given)) == given
    assert episode.at.isoformat() == "2023-05-08T13:56:00+02:00"


def test_a_table_as_a_help_desk_writes_it(read):
    episodes = read(
        "a.csv",
        "Conversation,Sent,From,Body,Channel\n"
        "Refund (March),2025-03-04,Customer,None,web\n"
        "Refund (March),,Agent,N/A,NULL\n"
        "Refund [March],2025-03-05,Tom,,web\n"
        "Refund [March],2025-03-05,Tom,42,web\n",
        speaker="Mia",
    )
    assert [(e.role, e.speaker, e.content, e.at.day, e.metadata) for e in episodes] == [
        ("user", "Mia", "None", 4, {"Channel": "web"}),
        ("assistant", None, "N/A", 4, {}),
        (None, "Tom", "42", 5, {"Channel": "web"}),
    ]
    assert episodes[0].thread == episodes[1].thread != episodes[2].thread
    assert all(
        note in " ".join(read.notes) for note in ("row above", "no text, the first on line 4", "Channel")
    )


def test_tsv_may_use_quotation_marks_as_plain_text(read):
    assert read("a.tsv", 'speaker\ttext\nMia\t"Dune" is good')[0].content == '"Dune" is good'


def test_what_has_no_content_is_a_business_record(read):
    clean = read("a.csv", "order_id,date,version\nA-7,2025-04-25,1.10")
    assert json.loads(clean[0].content) == {"order_id": "A-7", "date": "2025-04-25", "version": "1.10"}
    assert (clean[0].kind, clean[0].at.day) == ("json", 25)
    assert read("b.csv", "Orders\nOrder ID;DATE;Version\nA-7;25.04.2025;1.10\nTotal;;1") == clean
    assert read("c.csv", "order_id,date,version\nA-7,45772,1.10") == clean
    amounts = read("d.csv", "sku;total\na;1.234,50\nb;1,234.50\nc;1234,50\nd;1.234\ne;1.234.50")
    assert [json.loads(e.content)["total"] for e in amounts] == [*["1234.50"] * 3, "1.234", "1.234.50"]
    event = {"event": "ticket.opened", "message": "It broke", "items": [{"sku": 1}], "timestamp": 1741080600}
    (episode,) = read("a.jsonl", json.dumps(event))
    assert json.loads(episode.content) == event and episode.at.timestamp() == 1741080600


def test_markdown_keeps_headings_code_and_dates(read):
    text = "---\ndate: 4 March 2025\n---\n# Log\nRun:\n\n```\n# not a heading\n\nx\n```\n\n"
    text += "## 2025-04-25\n\nDone.\n"
    assert [(e.kind, e.content, e.at.month) for e in read("a.md", text)] == [
        ("text", "# Log\n\nRun:\n```\n# not a heading\n\nx\n```", 3),
        ("text", "# Log › 2025-04-25\n\nDone.", 4),
    ]
    assert read("2024-02-29 diary.txt", "[09:00] Hello, world.")[0].at.year == 2024


def test_what_is_said_twice_is_kept_twice(read):
    for content in ("text\nyes\nyes\n", "at,text\n2025-03-04,yes\n2025-03-04,yes\n"):
        assert len(read("a.csv", content)) == 2
    assert read("a.csv", "text\nTea?\nyes")[1].id != read("b.csv", "text\nCoffee?\nyes")[1].id
