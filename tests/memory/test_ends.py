"""An end is put into words no more exactly than it was given."""

from datetime import date

import pytest

from hitherto.serve.cli.output import until
from support.graphs import say


@pytest.mark.parametrize(
    ("words", "precision", "shown"),
    [
        ("I left Boeing last year.", "year", "2025"),
        ("I left Boeing in March.", "month", "March 2026"),
        ("I left Boeing.", "said", "10 June 2026"),
        ("I have worked at Airbus since April 2026.", "month", "April 2026"),
        ("I worked at Boeing until 2024.", "year", "2024"),
    ],
)
def test_an_end_is_as_exact_as_its_words(graph, words, precision, shown):
    say(graph, "I work at Boeing.", "2021-02-01T12:00Z")
    assert [fact.end_precision for fact in graph.facts()] == [None]
    say(graph, words, "2026-06-10T12:00+02:00")

    fact = graph.facts()[0]
    (hit,) = (hit for hit in graph.search("Boeing", include_ended=True).hits if hit.id == fact.id)
    assert (fact.end_precision, hit.end_precision) == (precision, precision)
    assert until(fact) == until(hit) == shown
    assert f"ended {shown}" in graph.context("Did I work at Boeing?", as_of="2026-07-01").text


def test_a_records_last_day_is_the_day_that_is_shown(graph):
    graph.add({"policy_id": "P-771", "cover": "flood", "valid_until": "2031-03-31"}, at="2026-01-01")
    assert {(until(fact), fact.valid_to.day) for fact in graph.facts() if fact.valid_to} == {
        ("31 March 2031", 1)
    }


@pytest.mark.parametrize("never", ["9999-12-31", "9999-12-31T23:59:59-08:00", date.max])
def test_the_calendars_last_year_means_no_end(graph, never):
    lease = {"subject": "Mia", "relation": "rents", "object": "a garage", "valid_from": "2020-01-01"}
    graph.add_facts([lease | {"valid_to": never}, lease | {"object": "a shed", "valid_to": "2021-01-01"}])
    ends = {fact.object: fact for fact in graph.facts()}
    assert (ends["a garage"].valid_to, ends["a garage"].end_precision) == (None, None)
    assert graph.correct(ends["a shed"].id, valid_to=never).valid_to is None
