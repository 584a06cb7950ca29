"""However a file was saved, it gives the same episodes under the same ids, or an error that says why not."""

import json
import unicodedata
from zoneinfo import ZoneInfo

import pytest

from hitherto import InvalidInput

ROWS = [
    {"at": "2025-03-04T09:30:00Z", "speaker": "Zoë", "content": 'I live in Málaga, by "El Palo"; it’s warm.'},
    {"at": "2025-04-25T18:05:00Z", "speaker": "Zoë", "content": "I moved.\nMy rent is £900."},
]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
FIRST, SECOND = '"I live in Málaga, by ""El Palo""; it’s warm."', '"I moved.\nMy rent is £900."'


def table(mark=",", header="at,speaker,content", times=("2025-03-04 09:30", "2025-04-25 18:05")):
    rows = [
        header.split(","),
        *([time, "Zoë", text] for time, text in zip(times, (FIRST, SECOND), strict=True)),
    ]
    return "".join(mark.join(row) + "\n" for row in rows)


CSV = table()
VARIANTS = {
    "clean.csv": CSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.tsv": table("\t").encode("utf-16"),
    "utf16-no-mark.csv": CSV.encode("utf-16-be"),
    "utf32.csv": CSV.encode("utf-32"),
    "excel-unicode.txt": table("\t").replace("\n", "\r\n").encode("utf-16"),
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "decomposed.csv": unicodedata.normalize("NFD", CSV),
    "semicolons.csv": table(";"),
    "hint.csv": "sep=;\n" + table(";"),
    "pipes.csv": table("|"),
    "spaces.csv": table(", "),
    "blank-rows.csv": "\n,,\n" + CSV.replace('"\n2025', '"\n\n,,\n2025') + "\n\n",
    "title.csv": "Support export, March,,\nMade on 2025-05-01\n\n" + CSV,
    "title-semicolons.csv": "Chats, all of them\n" + table(";"),
    "header-again.csv": CSV.replace('"\n2025', '"\nat,speaker,content\n2025'),
    "other-names.csv": table(header="Time Stamp,AUTHOR, Message "),
    "date-and-time.csv": table(
        header="Date,Time,From,Text", times=("4 March 2025,9:30 AM", "25 April 2025,6:05 PM")
    ),
    "pandas.csv": table(header=",at,speaker,content", times=("0,2025-03-04 09:30", "1,2025-04-25 18:05")),
    "day-first.csv": table(times=("04/03/2025 09:30", "25/04/2025 18:05")),
    "month-first.csv": table(times=("3/4/25 9:30 am", "4/25/25 6:05 p.m.")),
    "dotted.csv": table(";", times=("04.03.2025, 09:30", "25.04.2025, 18:05")),
    "words.csv": table(";", times=("Tuesday, March 4th, 2025 at 9:30am", "25-Apr-2025 18:05")),
    "zones.csv": table(
        ";", times=("Tue, 04 Mar 2025 04:30:00 EST", "Fri Apr 25 2025 20:05:00 GMT+0200 (CEST)")
    ),
    "epoch.csv": table(times=("1741080600", "1745604300000")),
    "serial.csv": table(times=("45720.3958333", "45772.7534722")),
    "no-extension": CSV,
    "lines-named.json": JSONL,
    "utf16.jsonl": JSONL.replace("\n", "\r\n\r\n").encode("utf-16"),
    "joined.jsonl": "\ufeff" + JSONL.replace("}\n", "}\n\ufeff"),
    "array.jsonl": json.dumps(ROWS, indent=2),
    "body.json": json.dumps({"Episodes": ROWS}),
    "capitals.json": json.dumps(
        [{k.upper(): v for k, v in row.items()} | {"Kind": "Message"} for row in ROWS]
    ),
    "epoch.json": json.dumps([ROWS[0] | {"at": 1741080600, "thread": None}, ROWS[1] | {"at": 1745604300.0}]),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_what_the_clean_file_does(said, name):
    clean = said("clean.jsonl", JSONL)
    assert [row[1:] for row in clean] == [(r["at"].replace("Z", "+00:00"), "Zoë", r["content"]) for r in ROWS]
    assert said(name, VARIANTS[name]) == clean


def test_options_settle_what_a_file_cannot(said):
    clean = said("clean.jsonl", JSONL)
    assert said("a.csv", CSV.encode("mac_roman"), encoding="mac_roman") == clean
    assert said("a.md", CSV, format="csv") == clean
    assert said("a.csv", table(header="a,b,c"), columns={"at": "A", "speaker": "b", "content": "c"}) == clean
    berlin = table(times=("2025-03-04 10:30", "2025-04-25 20:05"))
    assert said("a.csv", berlin, zone=ZoneInfo("Europe/Berlin")) == clean
    for order, day in (("dmy", "2025-04-03"), ("mdy", "2025-03-04")):
        assert said("a.csv", "at,content\n03/04/2025,hi", date_order=order)[0][1].startswith(day)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "at,text\n\n03/04/2025,hi",
            "line 3: .*--date-order dmy for 3 April 2025, or --date-order mdy",
        ),
        ("a.jsonl", '\n{"at": "03/04/2025", "content": "hi"}', "line 2: .*--date-order"),
        ("a.csv", "at,text\n03 04 2025,hi", "line 2: .*--date-order dmy"),
        ("a.csv", "at,text\n3/4-2025 09:30,hi", "line 2: .*--date-order dmy"),
        ("a.csv", "order,shipped\n7,03/04/2025", "line 2: .*--date-order"),
        ("a.csv", "at,text\n25/04/2025,a\n04/26/2025,b", "line 3: .*different orders"),
        ("a.csv", "at,text\n13/01/25,a", "--date-order ymd"),
        ("a.csv", "at,text\n31/02/2025,a", "line 2: '31/02/2025' is not a time"),
        ("a.csv", "at,text\n2025-13-04,a", "is not a time"),
        ("a.csv", "at,text\n4 March,a", "is not a time with a day, month and year"),
        ("a.csv", "at,text\n2025,a", "is not a time"),
        ("a.csv", "at,text\n1.74E+09,a", "rounded by a spreadsheet"),
        ("a.csv", "at,text\n2025-03-04 09:00 IST,a", "IST"),
        ("a.csv", "posted,speaker,text\n2025-03-04,Mia,a", "line 2: .*--column at='posted'"),
        ("a.csv", 'at,text\n2025-03-04,"two\nlines"\n2025-03-05,yes, please', "line 4: has more cells"),
        ("a.csv", 'at,text\n2025-03-04,"open\n2025-03-05,b\n', "line 2: a quoted cell is not closed"),
        ("a.csv", "text,at\nhi,2025-03-04\nExported by Ann", "line 3: has one cell"),
        ("a.csv", "2025-03-04,Mia,hi\n2025-03-05,Mia,bye", "line 1: .*add a header row"),
        ("a.csv", "text,Text,at\na,b,2025-03-04", "two columns are named"),
        ("a.csv", "role,text\nMia,hi", "line 2: role"),
        ("a.csv", "id,text\n1,a\n1,b", "line 3: the id 1 has other content at .*line 2"),
        ("a.csv", "text\nok\nЯ живу в Киеве".encode("cp1251"), "line 3: .*--encoding"),
        ("a.csv", "text\nMieszkam w Białymstoku".encode("cp1250"), "--encoding"),
        ("a.txt", "It’s a café".encode("mac_roman"), "--encoding"),
        ("a.txt", "東京に住んでいます".encode("shift_jis"), "--encoding"),
        ("a.txt", "Málaga\n".encode() + b"caf\xe9", "line 2: is not UTF-8"),
        ("a.txt", b"{\\rtf1 Hi}", "is rich text"),
        ("a.jsonl", '{"content": "a"}\n{"content": "b"\n{"content": "c"}', "line 2: is not JSON"),
        ("a.json", '[{"content": "a"},\n{"content": "b"}', "line 2: is not JSON"),
        (
            "a.json",
            json.dumps({"episodes": [ROWS[0], {"content": "}{", "at": "soon"}]}, indent=1),
            "line 8: 'soon'",
        ),
        ("a.jsonl", '{"content": "a", "content": "b"}', "'content' twice"),
        ("a.jsonl", '{"content": "a", "speker": "Mia"}', "'speker' may be the field 'speaker'"),
        ("a.jsonl", '{"contnet": "a"}', "'contnet' may be the field 'content'"),
        ("a.jsonl", '{"role": "user"}', "has no content"),
        ("a.jsonl", '"hello"', "must be an object"),
        ("a.jsonl", '{"record": "graph", "format": 1}', "hitherto import"),
        pytest.param("a.json", "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused(read, name, content, message):
    with pytest.raises(InvalidInput, match=f"{name}.*{message}"):
        read(name, content)


def test_a_name_is_not_taken_for_a_missing_value(read):
    names = ["Nan", "Na", "NaN", "NULL", "n/a"]
    rows = read("a.csv", "speaker,text\n" + "".join(f"{name},hi\n" for name in names))
    assert [row.speaker for row in rows] == ["Nan", "Na", None, None, None]


def test_a_time_keeps_the_zone_that_says_which_day_it_was(read):
    (unix,) = read("a.csv", "at,text\n1749478800,hi", zone=ZoneInfo("Australia/Brisbane"))
    assert unix.at.isoformat() == "2025-06-10T00:20:00+10:00"
    (record,) = read("a.csv", "order,date\n7,2025-06-10T00:00:00+10:00")
    assert record.at.isoformat() == "2025-06-10T00:00:00+10:00"
