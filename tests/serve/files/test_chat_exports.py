import json
from zoneinfo import ZoneInfo

import pytest

from hitherto import InvalidInput, Memory
from hitherto.files.reading import Options
from hitherto.serve.files import read_files
from hitherto.serve.files.storing import store_entries
from support.documents import zipped
from support.fakes import TableExtractor, WordEmbedder

NINE = 1742893200  # 25 March 2025, 09:00 UTC


@pytest.mark.parametrize(
    "stamp",
    [
        "25/03/2025, 21:05 - ",
        "3/25/25, 9:05\u202fPM - ",
        "25.03.25, 21:05 - ",
        "25.03.25, 9:05 abends - ",
        "25/3/2025, 9:05\xa0p.\xa0m. - ",
        "25/03/2025 à 21:05 - ",
        "2025-03-25, 21 h 05 - ",
        "25-03-2025 21:05 - ",
        "25/03/25 21.05 - ",
        "25/03/2025, 9:05 at night - ",
        "2025/3/25 晚上9:05 - ",
        "2025. 3. 25. 오후 9:05 - ",
        "25/3/2568 21:05 - ",
        "\u200f٢٥\u200f/٣\u200f/٢٠٢٥، ٩:٠٥ م - ",
        "[25/03/2025, 21:05:00] ",
        "\u200e[3/25/25, 9:05:00\u202fPM] ",
        "[25.3.2025 klo 21.05.00] ",
        "[2025/3/25 下午9:05:00] ",
        "25/03/2025 21:05:00: ",
        "[21:05, 25/03/2025] ",
        "[Mar 25, 2025 at 9:05 PM] ",
        "2025-03-25T21:05:00Z ",
    ],
)
def test_whatsapp_in_many_locales(turns, stamp):
    text = f"{stamp}Mia: I moved to York.\nNote: for good\n{stamp}Tom Lee: I work at Acme: in sales.\n"
    assert turns("chat.txt", text) == [
        ("Mia", "2025-03-25 21:05:00", "I moved to York.\nNote: for good"),
        ("Tom Lee", "2025-03-25 21:05:00", "I work at Acme: in sales."),
    ]


def test_what_whatsapp_itself_wrote_is_left_out_and_counted(read):
    android = [
        "Messages and calls are end-to-end encrypted.",
        'Mia changed the subject to "Trip: York"',
        "Mia: <Media omitted>",
        "Mia: See a.example.com (the new one)",
        "Mia: IMG-1.jpg (file attached)\nMy new flat",
        "\u202a+44 7700 900123\u202c: This message was deleted",
        "\u202a+44 7700 900123\u202c: Nice, @\u2068Mia\u2069 <This message was edited>",
    ]
    episodes = read("WhatsApp Chat with Trip (2).txt", "".join(f"25/03/2025, 09:00 - {e}\n" for e in android))
    assert [(e.speaker, e.content) for e in episodes] == [
        ("Mia", "See a.example.com (the new one)"),
        ("Mia", "My new flat"),
        ("+44 7700 900123", "Nice, Mia"),
    ]
    assert {e.thread for e in episodes} == {"WhatsApp Chat with Trip"}
    assert "system notices (2), messages with no text (2)" in read.notes[-1]

    ios = [
        "Trip: \u200eMia created this group",
        "~\u202fAi: Look \u200e<attached: 1.jpg>",
        "Mia: \u200eimage omitted",
    ]
    chat = "".join(f"[25/03/2025, 09:00:00] {line}\r\n" for line in ios)
    (episode,) = read("WhatsApp Chat - Trip.zip", zipped({"_chat.txt": chat, "1.jpg": b"\xff\xd8\xff"}))
    assert (episode.speaker, episode.role, episode.content) == ("Ai", "user", "Look")
    assert episode.thread == "WhatsApp Chat - Trip" and "1.jpg: skipped" in read.notes[-1]


def test_the_order_of_day_and_month_is_never_guessed_silently(turns):
    def chat(*days):
        return "".join(f"{day}, 09:00 - Mia: Hi\n" for day in days)

    with pytest.raises(InvalidInput, match=r"line 1: .*--date-order dmy for 3 April 2025"):
        turns("a.txt", chat("03/04/2025"))
    assert turns("a.txt", chat("03/04/2025"), date_order="mdy")[0][1].startswith("2025-03-04")
    assert turns("a.txt", chat("05/03/2025", "01/04/2025"))[0][1].startswith("2025-03-05")  # it runs forwards
    with pytest.raises(InvalidInput, match=r"line 2: .*is not a day"):
        turns("a.txt", chat("25/03/2025", "03/26/2025"))
    with pytest.raises(InvalidInput, match="morning or afternoon"):
        turns("a.txt", "25/03/2025, 9:00 jioni - Mia: Hi")


def test_a_later_export_of_a_chat_has_the_same_ids(read):
    first = "25/03/2025, 09:00 - Mia: ok\n25/03/2025, 09:00 - Mia: ok\n"
    ids = [e.id for e in read("WhatsApp Chat with Mia.txt", first)]
    later = read("WhatsApp Chat with Mia Chen.txt", f"{first}26/03/2025, 09:00 - Tom: ok\n")
    assert len(set(ids)) == 2 and [e.id for e in later[:2]] == ids


def post(user, text, seconds, **more):
    return {"type": "message", "user": user, "text": text, "ts": f"{NINE + seconds}.000100", **more}


SLACK = {
    "users.json": [
        {"id": "U01", "name": "mia", "profile": {"real_name": "Mia Chen", "display_name": "mimi"}},
        {"id": "U02", "name": "tom", "profile": {}},
    ],
    "channels.json": [{"id": "C01", "name": "général"}],
    "integration_logs.json": [{"user_id": "U01", "date": "1742893200"}],
    "général/2025-03-25.json": [
        post("U01", "<@U01> has joined the channel", 0, subtype="channel_join"),
        post("U02", "<@U01> R&amp;D uses *pnpm*, see <https://a.example|the docs> in <#C01|>", 1),
        post("U01", "<!here> Why &lt;b&gt;?", 2, thread_ts=f"{NINE + 2}.000100"),
        post(None, "", 3, subtype="bot_message", username="CI", attachments=[{"fallback": "Build passed"}]),
    ],
    "général/2025-03-26.json": [post("U02", "It is fast.", 86_400, thread_ts=f"{NINE + 2}.000100")],
}


def test_slack_has_names_threads_and_plain_text(read, write):
    episodes = read("export.zip", zipped(SLACK))
    thread = f"général:{NINE + 2}.000100"
    assert [(e.speaker, e.role, e.thread, e.content, int(e.at.timestamp()) - NINE) for e in episodes] == [
        ("tom", "user", "général", "Mia Chen R&D uses pnpm, see the docs (https://a.example) in #général", 1),
        ("Mia Chen", "user", thread, "@here Why <b>?", 2),
        ("CI", "assistant", "général", "Build passed", 3),
        ("tom", "user", thread, "It is fast.", 86_400),
    ]
    assert "system notices (1)" in read.notes[0] and "integration_logs.json: skipped" in read.notes[1]
    paths = [write(f"all/Acme/{name}", json.dumps(value)) for name, value in SLACK.items()]
    entries, _ = read_files([str(paths[0].parents[1])], Options())
    assert [entry.episode for entry in entries] == episodes


def test_one_day_of_slack_says_that_it_lacks_names(turns, read):
    day = [post("U01", "Hi", 0, user_profile={"real_name": "Mia Chen"}), post("U02", "Hi <@U01>", 1)]
    assert [(who, text) for who, _, text in turns("2025-03-25.json", json.dumps(day))] == [
        ("Mia Chen", "Hi"),
        ("U02", "Hi Mia Chen"),
    ]
    assert "users.json" in read.notes[0]


def test_telegram(read):
    def sent(id, text, **more):
        when = {"date": "2025-03-25T10:00:00", "date_unixtime": str(NINE + id)}
        return {"id": id, "type": "message", **when, "from": "Mia", "text": text, **more}

    messages = [
        sent(1, ["I live in ", {"type": "bold", "text": "York"}, "."]),
        sent(2, "", type="service", action="topic_created", title="Jobs"),
        sent(3, "I work at Acme.", forwarded_from="Tom", reply_to_message_id=2),
        sent(4, "", photo="photos/1.jpg"),
    ]
    chat = {"name": "Family", "type": "private_supergroup", "id": 7, "messages": messages}
    episodes = read("result.json", json.dumps(chat), zone=ZoneInfo("Europe/Berlin"))
    assert [(e.speaker, e.thread, e.content, e.at.isoformat(), e.metadata) for e in episodes] == [
        ("Mia", "Family (7)", "I live in York.", "2025-03-25T10:00:01+01:00", {}),
        ("Tom", "Family (7): Jobs", "I work at Acme.", "2025-03-25T10:00:03+01:00", {"forwarded_by": "Mia"}),
    ]
    other = {"type": "saved_messages", "id": 8, "messages": [sent(1, "Buy milk")]}
    account = {"contacts": {"list": []}, "chats": {"about": "", "list": [chat, other]}}
    assert [e.thread for e in read("result.json", json.dumps(account))][1:] == [
        "Family (7): Jobs",
        "saved messages (8)",
    ]
    messages.append({"id": 5})
    with pytest.raises(InvalidInput, match="looks like Telegram's export, but its messages are damaged"):
        read("result.json", json.dumps(chat))


def test_messages_stored_under_their_apps_ids_are_not_added_again(tmp_path, write):
    def telegram(chat):
        text = ["I live in ", {"type": "bold", "text": "York"}]
        sent = {"id": 1, "type": "message", "date": f"2025-03-0{chat}T10:00:00", "from": "Mia", "text": text}
        return json.dumps({"type": "personal_chat", "id": chat, "messages": [sent]})

    def discord(text):
        sent = {"id": "555", "timestamp": "2025-03-25T10:00:00Z", "author": {"name": "tom"}, "content": text}
        return json.dumps({"guild": {}, "channel": {"id": "5"}, "messages": [sent]})

    with Memory(tmp_path / "data", embedder=WordEmbedder(), extractor=TableExtractor(), workers=0) as memory:
        graph = memory.graph("test")
        graph.add("I live in \nYork", id="1", thread="7", wait=False)
        graph.add("Hi <@9>", id="555", wait=False)
        for same in (telegram(7), discord("Hi <@9>")):
            assert store_entries(graph, read_files([str(write("a.json", same))], Options())[0]) == 0
            assert graph.add_file(same.encode(), wait=False).added == 0
        for other in (telegram(8), discord("Edited")):
            assert graph.add_file(other.encode(), wait=False).added == 1


def test_discord(turns, read):
    mia = {"id": "1", "name": "mia_99", "nickname": "Mia"}
    sent = {
        "type": "Reply",
        "timestamp": "2025-03-25T10:00:00.1234567+01:00",
        "author": mia,
        "mentions": [mia],
    }
    messages = [
        sent | {"content": "<@!1> is me <:wave:55>"},
        sent | {"type": "GuildMemberJoin", "content": "Joined."},
    ]
    export = {"guild": {"name": "Acme"}, "channel": {"id": "9", "name": "help"}, "messages": messages}
    assert turns("help.json", json.dumps(export)) == [("Mia", "2025-03-25 10:00:00", "Mia is me :wave:")]

    package = {
        "Account/user.json": {
            "id": "1",
            "username": "mia_99",
            "global_name": "Mia",
            "email": "m@example.com",
        },
        "Messages/index.json": {"9": "help in Acme"},
        "Messages/c9/channel.json": {"id": "9"},
        "Messages/c9/messages.json": [{"ID": 5, "Timestamp": "2025-03-25 09:00:00", "Contents": "New"}],
        "Messages/c90/messages.csv": "ID,Timestamp,Contents,Attachments\n"
        '4,2020-01-01 09:00:00+00:00,"Old, too",\n',
    }
    assert [(e.speaker, e.thread, e.content, e.at.year) for e in read("package.zip", zipped(package))] == [
        ("Mia", "help in Acme (9)", "New", 2025),
        ("Mia", "channel (90)", "Old, too", 2020),
    ]


def test_messenger(turns):
    def sent(seconds, text, **more):
        zoe, content = (each.encode().decode("latin-1") for each in ("Zoë", text))
        return {"sender_name": zoe, "timestamp_ms": (NINE + seconds) * 1000, "content": content, **more}

    messages = [
        sent(3, "Reacted 👍 to your message "),
        sent(2, "Zoë left the group."),
        sent(1, "Köln 👍"),
        sent(0, "Hi"),
    ]
    chat = {"participants": [], "messages": messages, "title": "Zoe", "thread_path": "inbox/zoe_1"}
    export = {"your_facebook_activity/messages/inbox/zoe_1/message_1.json": chat, "ads/seen.json": {"id": 1}}
    expected = [("Zoë", "2025-03-25 09:00:00", "Hi"), ("Zoë", "2025-03-25 09:00:01", "Köln 👍")]
    assert turns("facebook.zip", zipped(export)) == expected
    messages = [
        {"senderName": "Zoë", "text": t, "timestamp": (NINE + n) * 1000} for n, (*_, t) in enumerate(expected)
    ]
    encrypted = {"participants": ["Zoë"], "threadName": "Zoë_1", "messages": messages}
    assert turns("Zoë_1.json", json.dumps(encrypted)) == expected


def test_claude(read):
    def sent(id, parent, sender, *parts):
        when = f"2025-03-25T09:00:0{id}.000000Z"
        ids = {"uuid": str(id), "parent_message_uuid": str(parent)}
        return {**ids, "sender": sender, "created_at": when, "text": "all of it", "content": list(parts)}

    messages = [
        sent(1, 0, "human", {"type": "text", "text": "I live in Leeds."}),
        sent(2, 0, "human", {"type": "text", "text": "I live in York."}),
        sent(3, 2, "assistant", {"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Noted."}),
    ]
    empty = {"uuid": "c0", "name": "", "account": {"uuid": "a"}, "chat_messages": []}
    conversations = [empty, empty | {"uuid": "c1", "name": "Moving", "chat_messages": messages}]
    episodes = read("data.zip", zipped({"conversations.json": conversations, "users.json": [{"uuid": "a"}]}))
    assert [(e.role, e.thread, e.content, e.at.second) for e in episodes] == [
        ("user", "c1", "I live in York.", 2),
        ("assistant", "c1", "Noted.", 3),
    ]
    assert "empty conversations (1)" in read.notes[0] and "users.json: skipped" in read.notes[1]


def test_a_row_of_units_is_no_record(read):
    records = read("a.csv", "sku,weight,price\n,kg,[EUR]\nA,1.5,20\nB,2,30\n")
    assert json.loads(records[0].content) == {"sku": "A", "weight": "1.5 kg", "price": "20 EUR"}
    assert len(records) == 2 and "line 2 was read as the units" in read.notes[0]
    assert len(read("a.csv", "sku,weight\nA,unknown\nB,2\n")) == 2
