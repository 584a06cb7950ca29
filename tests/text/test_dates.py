from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hitherto.text.dates import find_dates, in_words, parse_time

TUESDAY = datetime.fromisoformat("2025-06-10T00:20+10:00")


def read(marked, future=False, anchor=TUESDAY):
    """Check that the one date found is the part in brackets, and sum it up."""
    text = marked.replace("[", "").replace("]", "")
    (span,) = find_dates(text, anchor, future)
    assert (span.start, span.end) == (marked.index("["), marked.index("]") - 1)
    return f"{span.role} {span.earliest.date()} {span.latest.date()} {span.precision}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I adopted Pemmy [yesterday].", "at 2025-06-09 2025-06-10 day"),
        ("[Last night] was loud", "at 2025-06-09 2025-06-10 day"),
        ("it came [the day before yesterday]", "at 2025-06-08 2025-06-09 day"),
        ("İİ sold it [two days ago]", "at 2025-06-08 2025-06-09 day"),
        ("quit [3wks ago] lol", "at 2025-05-20 2025-05-27 week"),
        ("we met [a fortnight ago]", "at 2025-05-27 2025-06-03 week"),
        ("left [about a couple of months back]", "at 2025-04-10 2025-05-10 month"),
        ("left [half a year ago]", "at 2024-12-10 2025-01-10 month"),
        ("left [two and a half years ago]", "at 2022-12-10 2023-01-10 month"),
        ("left [twenty-one days ago]", "at 2025-05-20 2025-05-21 day"),
        ("I saw it [last week]", "at 2025-06-02 2025-06-09 week"),
        ("I painted [over the weekend].", "at 2025-06-07 2025-06-09 day"),
        ("we moved [last Tuesday]", "at 2025-06-03 2025-06-04 day"),
        ("we moved [on Thursday last week]", "at 2025-06-05 2025-06-06 day"),
        ("we moved [on sat] and slept", "at 2025-06-07 2025-06-08 day"),
        ("sales fell [last quarter]", "at 2025-01-01 2025-04-01 month"),
        ("we met [last summer]", "at 2024-06-01 2024-09-01 season"),
        ("we met [in the autumn of 2019]", "at 2019-09-01 2019-12-01 season"),
        ("we met [back in November]", "at 2024-11-01 2024-12-01 month"),
        ("[in may] i moved", "at 2025-05-01 2025-06-01 month"),
        ("we met [in March last year]", "at 2024-03-01 2024-04-01 month"),
        ("we met [in mid-March]", "at 2025-03-11 2025-03-22 month"),
        ("we met [in late 2020]", "at 2020-09-01 2021-01-01 month"),
        ("we met [at the end of last year]", "at 2024-12-01 2025-01-01 month"),
        ("we met [on the twenty-first of Sept]", "at 2024-09-21 2024-09-22 day"),
        ("we met [on Monday, May 3rd, 2021].", "at 2021-05-03 2021-05-04 day"),
        ("born [on 29 February]", "at 2024-02-29 2024-03-01 day"),
        ("[On the 15th] I left", "at 2025-05-15 2025-05-16 day"),
        ("signed [25/03/2024]", "at 2024-03-25 2024-03-26 day"),
        ("we met [on New Year’s Day]", "at 2025-01-01 2025-01-02 day"),
        ("we met [last Christmas]", "at 2024-12-25 2024-12-26 day"),
        ("[As of 2024-06-01], it is shut", "since 2024-06-01 2024-06-02 day"),
        ("here [since 2023]", "since 2023-01-01 2024-01-01 year"),
        ("here [for two years]", "since 2023-06-10 2025-06-10 year"),
        ("here [for the past month]", "since 2025-05-10 2025-06-10 month"),
        ("Engineer, [Jan 2020 - present]", "since 2020-01-01 2020-02-01 month"),
        ("there [until last month]", "until 2025-05-01 2025-06-01 month"),
        ("lived in Varnmouth [2015-2018].", "during 2015-01-01 2019-01-01 year"),
        ("there [between 2015 and 2018]", "during 2015-01-01 2019-01-01 year"),
        ("there [from November to February 2020]", "during 2019-11-01 2020-03-01 month"),
        ("there [from March 2020 till June]", "during 2020-03-01 2020-07-01 month"),
        ("away [from 3 to 5 May]", "during 2025-05-03 2025-05-06 day"),
        ("[2019]", "at 2019-01-01 2020-01-01 year"),
        ("[May]", "at 2025-05-01 2025-06-01 month"),
    ],
)
def test_looking_back(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I start [on Monday]", "at 2025-06-16 2025-06-17 day"),
        ("I start [in March]", "at 2026-03-01 2026-04-01 month"),
        ("I start [in 3 weeks]", "at 2025-07-01 2025-07-08 week"),
        ("I start [on the 2nd].", "at 2025-07-02 2025-07-03 day"),
        ("[From next month] I will cycle", "since 2025-07-01 2025-08-01 month"),
        ("here [until the end of September]", "until 2025-09-28 2025-10-01 month"),
        ("away [for two weeks]", "during 2025-06-10 2025-06-24 day"),
        ("away [from December to February]", "during 2025-12-01 2026-03-01 month"),
    ],
)
def test_looking_ahead(text, expected):
    assert read(text, future=True) == expected


@pytest.mark.parametrize(
    "text",
    [
        "I may march on, having sat in the sun",
        "This may help, and checking in may be wise",
        "We last sat on sun loungers",
        "April and June came round",
        "Good morning! I swim on Mondays, every Friday and on Sunday nights",
        "I work Monday to Friday, twice a day",
        "It costs $2019, or from 2000 euros, in room 2019",
        "My rent went from 1800 to 2000",
        "Upgrade to v2.3.2024 or 1.2.3",
        "We live on the 3rd floor",
        "In my last year at school I read it in two days",
        "Signed on 03/04/2025",
        "It was 9999 years ago, or 99999999999999999999 days ago, or 1,500 years ago",
    ],
)
def test_words_that_only_look_like_dates(text):
    assert find_dates(text, TUESDAY) == []


def test_a_day_begins_at_the_speakers_midnight():
    (span,) = find_dates("yesterday", TUESDAY)
    assert span.earliest == datetime(2025, 6, 8, 14, tzinfo=UTC)


def test_each_date_in_a_message_is_found():
    spans = find_dates("I joined in February, and in May I moved", TUESDAY)
    assert [span.earliest.month for span in spans] == [2, 5]


PIECES = "in for from to since the of last next a half 0 31 9999 2019 May Feb days years ago - and end now Q1"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES.split()), max_size=12),
    st.datetimes(timezones=st.just(UTC)),
    st.booleans(),
)
def test_spans_are_in_order_and_never_run_backwards(pieces, anchor, future):
    text, taken = " ".join(pieces), 0
    for span in find_dates(text, anchor, future):
        assert taken <= span.start < span.end <= len(text)
        assert span.earliest <= span.latest
        taken = span.end


@pytest.mark.parametrize(
    ("precision", "expected"),
    [
        ("said", "7 May 2023"),
        ("moment", "7 May 2023"),
        ("day", "7 May 2023"),
        ("week", "the week of 1 May 2023"),
        ("month", "May 2023"),
        ("season", "spring 2023"),
        ("year", "2023"),
    ],
)
def test_in_words(precision, expected):
    assert in_words(datetime(2023, 5, 6, 20, tzinfo=UTC), precision, 36000) == expected


def test_in_words_at_the_ends_of_the_calendar():
    assert in_words(datetime.min.replace(tzinfo=UTC), "day", -3600) == "1 January 1"


@pytest.mark.parametrize(
    "value",
    [
        "2024-06-01T00:00:00Z",
        "2024-06-01T02:00:00+02:00",
        "2024-06-01 00:00:00 UTC",
        "2024/06/01",
        "1 June 2024",
        "June 1, 2024 12:00 AM",
        "Sat, 01 Jun 2024 00:00:00 GMT",
        "2024年6月1日",
        1717200000,
        "1717200000000",
    ],
)
def test_parse_time(value):
    assert parse_time(value) == datetime(2024, 6, 1, tzinfo=UTC)


def test_a_time_without_a_zone_is_at_the_given_offset():
    assert parse_time("2024-06-01T09:00", 7200).utcoffset() == timedelta(hours=2)


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        42,
        10**400,
        float("nan"),
        "",
        "yesterday",
        "03/04/2025",
        "2024-13-01",
        "9999-12-31",
        "SO-2024",
        [],
    ],
)
def test_what_is_not_a_time(value):
    assert parse_time(value) is None


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("3 May 2024 14:00 CET", "2024-05-03T14:00:00+01:00"),
        ("2024-05-03 14:00:00 CEST", "2024-05-03T14:00:00+02:00"),
        ("May 3, 2024 2:00 PM PDT", "2024-05-03T14:00:00-07:00"),
        ("May 3, 2024 2:00 PM", "2024-05-03T14:00:00+00:00"),
        ("3 May 2024 14:00 GMT+2", "2024-05-03T14:00:00+02:00"),
        ("3 May 2024 14:00 +05:30", "2024-05-03T14:00:00+05:30"),
        ("Fri, 03 May 2024 14:00:00 -0400", "2024-05-03T14:00:00-04:00"),
        ("Fri, 03 May 2024 14:00:00 JST", "2024-05-03T14:00:00+09:00"),
        ("3 May 2024 14:00 IST", None),  # India's, Ireland's or Israel's
    ],
)
def test_a_field_keeps_the_zone_that_it_names(value, expected):
    time = parse_time(value)
    assert (time and time.isoformat()) == expected
