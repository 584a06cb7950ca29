"""Claims for tests of the timeline function. Times are whole days from the start of 2020."""

from datetime import timedelta

from hypothesis import strategies as st

from hitherto.graph.records import ANY_OBJECT, Claim
from support.replay import at


def day(number):
    return None if number is None else at("2020-01-01") + timedelta(days=number)


def claim(object, start, *, end=None, said=None, recorded=None, id=None, **fields):
    said = start if said is None else said
    id = id or f"{object}-{start}-{said}-{'ends' if fields.get('ends') else 'is'}"
    defaults = {
        "episode": id,
        "position": 0,
        "subject_id": "mia",
        "relation": "lives in",
        "cardinality": "single",
    }
    return Claim(
        id=id,
        subject="Mia",
        object=object,
        object_id=object,
        text=f"{object} ({id})",
        quote=object,
        said_at=day(said),
        valid_from=day(start),
        valid_to=day(end),
        recorded_at=day(said if recorded is None else recorded),
        **(defaults | fields),
    )


@st.composite
def claim_lists(draw, cardinalities=("single", "many", "event"), plain=False):
    """Few objects and few days, so that claims collide often. Plain ones only assert, with no end."""
    days, claims = st.integers(0, 8), []
    for number in range(draw(st.integers(1, 9))):
        ends = not plain and draw(st.sampled_from([False, False, True]))
        start = draw(days)
        claims.append(
            claim(
                draw(st.sampled_from(["a", "b", "c", ANY_OBJECT] if ends else ["a", "b", "c"])),
                start,
                end=None if plain or ends else draw(st.none() | st.integers(start, 9)),
                said=draw(days),
                recorded=draw(days),
                id=f"c{number}",
                episode=f"e{draw(st.integers(0, 5))}",
                position=number,
                relation=draw(st.sampled_from(["lives in", "lives in", "likes"])),
                cardinality=draw(st.sampled_from(cardinalities)),
                ends=ends,
                current=draw(st.booleans()),
            )
        )
    return claims
