"""Users, threads and messages, through the 4.x SDK."""

import pytest
from zep_cloud import AddMessage

from support.zep import finished, refusal, say

MOVED = "I moved to York."


def test_a_new_thread_knows_what_an_earlier_one_said(zep, site):
    user = zep.user.create(user_id="noor", first_name="Noor", last_name="Aziz", email="noor@example.com")
    first, second = (zep.thread.create(user_uuid=user.uuid_) for _ in range(2))
    say(zep, first, "I live in Leeds and I work at Acme.", reference_time="2024-01-05T10:00:00Z")
    say(zep, first, MOVED, reference_time="2025-03-01T10:00:00Z")
    site.memory.graph("noor").wait()

    asked = [AddMessage(role="user", content="Where do I live?")]
    assert "York" in zep.thread.add_messages(second.uuid_, messages=asked, return_context=True).context
    assert "York" in zep.thread.get_context(second.uuid_).context
    homes = [
        e
        for e in zep.graph.search_edges(user.graph_uuid, query="Where does Noor live?")
        if e.name == "LIVES_IN"
    ]
    assert [(e.source_node_name, e.target_node_name, e.invalid_at) for e in homes] == [
        ("Noor Aziz", "York", None),
        ("Noor Aziz", "Leeds", "2025-03-01T10:00:00Z"),
    ]
    node = zep.user.get_node(user.uuid_)
    assert (node.uuid_, "User" in node.labels, "York" in node.summary) == (
        homes[0].source_node_uuid,
        True,
        True,
    )
    assert "York" in zep.thread.get_summary(first.uuid_).summary
    assert first.uuid_ in [one.thread_uuid for one in zep.graph.thread_summary.list(user.graph_uuid)]
    assert zep.graph.search_thread_summaries(user.uuid_, query="York").items[0].thread_uuid == first.uuid_


def test_the_block_has_what_the_latest_messages_said(zep, thread):
    say(zep, thread, "I live in Leeds.", reference_time="2024-01-05T10:00:00Z")
    say(zep, thread, MOVED, "Where do I live?")
    block = zep.thread.get_context(thread.uuid_).context
    assert "York" in block.partition("<facts>")[2] and "Where do I live?" not in block


def test_a_user_is_updated_listed_looked_up_and_deleted(zep):
    user = zep.user.create(user_id="auth0|17", email="ida@example.com", metadata={"plan": "pro", "seats": 2})
    assert zep.user.get_node(user.uuid_).episode_uuids == []
    changed = zep.user.update(user.uuid_, first_name="Ida", metadata={"seats": None})
    assert (changed.first_name, changed.email, changed.metadata) == ("Ida", user.email, {"plan": "pro"})
    assert zep.user.get(user.uuid_) == zep.user.lookup(user_id="auth0|17") == changed
    assert list(zep.user.list(search="IDA@", order_by="email", order="asc")) == [changed]
    assert zep.graph.get(user.graph_uuid).type == "user"
    found = zep.lookup.batch(users=["auth0|17", "nobody"], threads=["none"], graphs=["auth0|17"]).items
    assert [item.uuid_ for item in found] == [user.uuid_, None, None, None]
    assert refusal(zep.user.create, user_id="auth0|17") == (409, "already_exists")

    thread = zep.thread.create(user_uuid=user.uuid_)
    assert finished(zep, zep.user.delete(user.uuid_).task).type == "user.delete"
    assert refusal(zep.user.get, user.uuid_) == refusal(zep.thread.get, thread.uuid_) == (404, "not_found")


def test_messages_come_back_as_they_were_sent(zep, user, thread):
    sent = say(zep, thread, "One.", metadata={"n": 1}) + say(
        zep, thread, "Two.", role="function", name="clock"
    )
    got = list(zep.thread.list_messages(thread.uuid_))
    assert [(m.uuid_, m.role, m.name, m.metadata, m.processed) for m in got] == [
        (sent[0].uuid_, "user", None, {"n": 1}, True),
        (sent[1].uuid_, "function", "clock", {}, True),
    ]
    zep.thread.message.update(thread.uuid_, got[0].uuid_, metadata={"n": None, "seen": True})
    assert zep.thread.message.get(thread.uuid_, got[0].uuid_).metadata == {"seen": True}
    assert [episode.content for episode in zep.thread.list_episodes(thread.uuid_)] == ["One.", "Two."]
    other = zep.thread.create(user_uuid=user.uuid_)
    assert refusal(zep.thread.message.get, other.uuid_, got[0].uuid_) == (404, "not_found")
    assert [one.uuid_ for one in zep.thread.list(user_uuid=user.uuid_, page_size=1)] == [
        other.uuid_,
        thread.uuid_,
    ]

    finished(zep, zep.thread.delete(thread.uuid_).task)
    assert list(zep.graph.episode.list(user.graph_uuid)) == []


def test_pages_hold_still_while_messages_arrive(zep, thread):
    say(zep, thread, *"12345")
    assert [m.content for m in zep.thread.list_messages(thread.uuid_, page_size=2).items] == ["4", "5"]
    pager = zep.thread.list_messages(thread.uuid_, page_size=2, order="desc")
    say(zep, thread, "6")
    assert [message.content for message in pager] == list("54321")
    assert refusal(zep.thread.list_messages, thread.uuid_, cursor="what") == (400, "invalid_request")


def test_an_ignored_role_is_stored_and_gives_no_facts(zep, user, thread):
    said = [AddMessage(role="user", content=MOVED)]
    finished(zep, zep.thread.add_messages(thread.uuid_, messages=said, ignore_roles=["user"]).task)
    assert list(zep.graph.edge.list(user.graph_uuid)) == []
    assert zep.graph.search_episodes(user.graph_uuid, query="York").items[0].content == MOVED


def test_a_users_time_zone_decides_what_yesterday_meant(zep):
    user = zep.user.create(time_zone="Pacific/Auckland")
    thread = zep.thread.create(user_uuid=user.uuid_)
    say(zep, thread, "I moved to York yesterday.", reference_time="2025-06-10T20:00:00Z")
    # It was the 11th there, and their 10th began at noon on the 9th.
    assert zep.graph.edge.list(user.graph_uuid).items[0].valid_at == "2025-06-09T12:00:00Z"
    assert refusal(zep.user.update, user.uuid_, time_zone="../etc") == (400, "invalid_request")


def test_a_request_that_is_sent_again_is_done_once(zep):
    once = {"idempotency_key": "again"}
    user, same = (zep.user.create(user_id="twice", **once) for _ in range(2))
    assert user.uuid_ == same.uuid_
    assert zep.graph.create(**once).uuid_ == zep.graph.create(**once).uuid_ != zep.graph.create().uuid_
    for _ in range(2):
        thread = zep.thread.create(user_uuid=user.uuid_, **once)
        zep.thread.add_messages(thread.uuid_, messages=[AddMessage(role="user", content=MOVED)], **once)
        zep.graph.episode.add(user.graph_uuid, data="Acme sells anvils.", **once)
    assert len(list(zep.thread.list(user_uuid=user.uuid_))) == 1
    assert len(list(zep.graph.episode.list(user.graph_uuid))) == 2
    assert refusal(zep.graph.episode.add, user.graph_uuid, data="Something else.", **once) == (
        409,
        "conflict",
    )


def test_a_graph_from_v1_is_there_under_its_name(zep, site):
    site.memory.graph("older").add(MOVED, id="first", thread="chat", speaker="Ola")
    user = zep.user.lookup(user_id="older")
    (thread,) = zep.thread.list(user_uuid=user.uuid_)
    (message,) = zep.thread.list_messages(thread.uuid_)
    assert (thread.thread_id, zep.graph.episode.get(user.graph_uuid, message.uuid_).content) == (
        "chat",
        MOVED,
    )
    assert zep.graph.edge.list(user.graph_uuid).items[0].episode_uuids == [message.uuid_]
    assert zep.user.create(user_id="older").uuid_ == user.uuid_


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda zep, thread: zep.user.get("mia"), (400, "invalid_identifier")),
        (lambda zep, thread: zep.user.get(thread.uuid_), (404, "not_found")),
        (lambda zep, thread: zep.task.get(thread.uuid_), (404, "not_found")),
        (lambda zep, thread: zep.user.create(disable_default_ontology=True), (400, "not_supported")),
        (
            lambda zep, thread: zep.graph.episode.add(thread.graph_uuid, data="{", type="json"),
            (400, "invalid_request"),
        ),
        (
            lambda zep, thread: zep.graph.episode.add(thread.graph_uuid, data="A.", strict_ontology=True),
            (400, "not_supported"),
        ),
        (lambda zep, thread: zep.batch.create(), (404, "not_supported")),
        (lambda zep, thread: zep.graph.hyperedge.list(thread.graph_uuid), (404, "not_supported")),
        (
            lambda zep, thread: zep.graph.query(graph_uuids=[thread.graph_uuid], query="Who?"),
            (404, "not_supported"),
        ),
    ],
)
def test_what_cannot_be_done_is_refused(zep, thread, call, expected):
    assert refusal(call, zep, thread) == expected


def test_a_request_that_is_sent_again_undoes_nothing_and_adds_nothing(zep):
    create = {"user_id": "renamed", "first_name": "Ann", "idempotency_key": "first"}
    user = zep.user.create(**create)
    zep.user.update(user.uuid_, first_name="Anne")
    assert zep.user.create(**create).first_name == "Anne"
    thread, said = zep.thread.create(user_uuid=user.uuid_).uuid_, [AddMessage(role="user", content=MOVED)]
    zep.thread.add_messages(thread, messages=said * 2, idempotency_key="two")
    for other in (said, said * 3):
        assert refusal(zep.thread.add_messages, thread, messages=other, idempotency_key="two")[0] == 409
    assert len(list(zep.thread.list_messages(thread))) == 2


def test_an_id_cannot_be_the_uuid_of_another_user(zep):
    first = zep.user.create(user_id="original")
    assert refusal(zep.user.create, user_id=first.uuid_) == (409, "already_exists")
