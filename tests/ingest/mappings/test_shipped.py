import pytest

from support import webhooks as hooks
from support.webhooks import github, github_issue, held, hubspot, hubspot_change, stripe, zendesk


def test_a_github_issue_gives_what_a_person_would_name(tell):
    graph = tell(github("opened", "2025-03-01", issue=github_issue("2025-03-01")))
    assert held(graph, "2025-03-01") == {
        ("title", "Export hangs on large files"),
        ("state", "open"),
        ("author", "ondrea"),
        ("assignee", "yara"),
        ("label", "bug"),
        ("repository", "wick/kiln"),
        ("description", "It stops at 80%."),
        ("opened", "by piers"),
    }


def test_a_late_delivery_does_not_reopen_an_issue(tell):
    closed = github("closed", "2025-03-05", issue=github_issue("2025-03-05", (), state="closed"))
    graph = tell(closed, github("opened", "2025-03-01", issue=github_issue("2025-03-01")))
    assert held(graph, "2025-03-02") - held(graph) == {("state", "open"), ("assignee", "yara")}


def test_a_deleted_comment_leaves_its_issue(tell):
    issue = github_issue("2025-03-01")
    comment = {"id": 55, "user": {"login": "yara"}, "body": "Same here", "updated_at": "2025-03-03T10:00:00Z"}
    events = [github(action, "2025-03-03", issue=issue, comment=comment) for action in ("created", "deleted")]
    graph = tell(github("opened", "2025-03-01", issue=issue), *events)
    gone = held(graph, "2025-04-01") - held(graph)
    assert gone == {("text", "Same here"), ("author", "yara"), ("issue", "Export hangs on large files")}


def test_a_merged_pull_request_is_not_merely_closed(tell):
    request = github_issue("2025-03-05", state="closed", merged=True)
    assert ("state", "merged") in held(tell(github("closed", "2025-03-05", pull_request=request)))


def test_a_github_event_about_no_record_gives_no_facts(tell):
    assert tell(github("started", "2025-03-01")).facts() == []


@pytest.mark.parametrize(
    ("currency", "shown"), [("gbp", "£25.00"), ("jpy", "¥2,500"), ("kwd", "2.500 KWD"), ("isk", "25.00 ISK")]
)
def test_stripes_amounts_and_times(tell, currency, shown):
    paid = {"total": 2500, "currency": currency, "status_transitions": {"paid_at": hooks.epoch("2025-04-03")}}
    graph = tell(stripe("invoice.paid", "2025-04-03", "invoice", "in_1", **paid))
    assert held(graph) == {("amount", shown), ("payment date", "3 April 2025")}


def test_a_subscription_from_start_to_end(tell):
    graph = tell(
        hooks.stripe_customer(),
        hooks.stripe_subscription("created", "2025-03-02", "Sprout"),
        hooks.stripe_subscription("updated", "2025-04-02", "Orchard"),
        hooks.stripe_subscription("deleted", "2025-05-02", "Orchard", "canceled"),
    )
    assert held(graph, "2025-04-10") - held(graph, "2025-03-10") == {("plan", "Orchard")}
    assert {("status", "canceled"), ("customer", "Wick Ltd"), ("name", "Wick Ltd")} <= held(graph)
    assert not {"plan", "price"} & {relation for relation, _ in held(graph)}
    assert "The price of Stripe subscription sub_1 for Wick Ltd is €49.00." in [f.text for f in graph.facts()]


def test_a_zendesk_ticket(tell):
    ticket = {"id": "35", "subject": "No login", "status": "OPEN", "assignee_id": "7", "tags": ["sso"]}
    comment = {"id": "8", "body": "Still broken", "author": {"id": "900", "name": "Ada Quill"}}
    area = {"custom_field": {"id": "1", "title": "Product area"}, "current": {"value": "billing"}}
    graph = tell(
        zendesk("ticket.created", "2025-03-01", ticket),
        zendesk("ticket.comment_added", "2025-03-02", ticket, comment=comment),
        zendesk("ticket.custom_field_changed", "2025-03-03", ticket, **area),
        zendesk("ticket.status_changed", "2025-03-04", ticket | {"status": "SOLVED", "assignee_id": None}),
    )
    assert held(graph, "2025-03-01") - held(graph) == {("status", "open"), ("assignee", "Zendesk user 7")}
    news = {
        ("status", "solved"),
        ("author", "Ada Quill"),
        ("text", "Still broken"),
        ("product area", "billing"),
    }
    assert news <= held(graph)


def test_a_batch_from_hubspot(tell):
    link = {"associationType": "CONTACT_TO_COMPANY", "fromObjectId": 5, "toObjectId": 8}
    graph = tell(
        [
            hubspot_change("company", 8, "2025-03-01", "name", "Wick"),
            hubspot_change("contact", 5, "2025-03-01", "success_manager", "Priya"),
            hubspot_change("deal", 5, "2025-03-01", "closedate", "1789376400000"),
            hubspot("contact.associationChange", "2025-03-02", **link, associationRemoved=False),
            {"account_id": "AC-1", "plan": "Sprout"},
        ],
        hubspot("contact.associationChange", "2025-04-01", **link, associationRemoved=True),
        hubspot("object.deletion", "2025-05-01", objectId=5, objectTypeId="0-1"),
    )
    assert held(graph, "2025-03-10") - held(graph, "2025-04-10") == {("company", "Wick")}
    assert held(graph, "2025-04-10") - held(graph) == {("success manager", "Priya")}
    assert {("close date", "14 September 2026"), ("plan", "Sprout")} <= held(graph)


CONTACT = hubspot_change("contact", 5, "2025-03-03", "email", "Accounts@Wick.example")


def keys(graph):
    return sorted(entity.name for entity in graph.entities())


@pytest.mark.parametrize("order", [1, -1])
def test_an_email_address_joins_two_senders_records(tell, order):
    stage = hubspot_change("contact", 5, "2025-03-09", "lifecyclestage", "customer")
    graph = tell(*[hooks.stripe_customer(), CONTACT][::order], stage)
    assert keys(graph) == ["Wick Ltd"]
    assert "The lifecycle stage of Wick Ltd (HubSpot contact 5) is customer." in [
        f.text for f in graph.facts()
    ]


def test_a_record_with_no_mapping_is_joined_too_unless_it_is_no_party(tell):
    company = {"company_id": "C-9", "name": "Wick Limited", "email": "accounts@wick.example"}
    order = {"order_id": "SO-1", "email": "accounts@wick.example", "status": "packed"}
    assert keys(tell(hooks.stripe_customer(), company, order)) == ["SO-1", "Wick Ltd"]


def test_a_shared_mailbox_joins_nothing(tell):
    assert len(keys(tell(hooks.stripe_customer(), hooks.stripe_customer(id="cus_2"), CONTACT))) == 3


def test_a_join_goes_with_its_evidence(tell):
    graph = tell(
        hooks.stripe_customer(), CONTACT, hubspot_change("contact", 5, "2025-03-02", "jobtitle", "CFO")
    )
    graph.delete_episode("e1")
    assert (keys(graph), graph.decisions()) == (["HubSpot contact 5", "Wick Ltd"], [])
    assert {fact.subject for fact in graph.facts() if fact.object == "CFO"} == {"HubSpot contact 5"}


def test_a_join_that_was_undone_stays_undone(tell):
    graph = tell(hooks.stripe_customer(), CONTACT)
    graph.undo(graph.decisions()[0].id)
    graph.add(hooks.stripe_customer("2025-04-01"))
    assert len(keys(graph)) == 2
