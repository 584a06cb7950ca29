"""Payloads in the shapes that Stripe, GitHub, Zendesk and HubSpot document, with made-up content."""

from datetime import datetime


def epoch(day):
    return int(datetime.fromisoformat(f"{day}T09:00:00+00:00").timestamp())


def stripe(event, day, object, id, **fields):
    return {
        "id": f"evt_{epoch(day)}",
        "object": "event",
        "api_version": "2025-03-31.basil",
        "created": epoch(day),
        "data": {"object": {"id": id, "object": object, "livemode": True, "metadata": {}, **fields}},
        "livemode": True,
        "pending_webhooks": 1,
        "request": {"id": None, "idempotency_key": None},
        "type": event,
    }


def stripe_customer(day="2025-03-01", id="cus_1", email="accounts@wick.example"):
    fields = {"name": "Wick Ltd", "email": email, "phone": None, "balance": 0, "currency": None}
    return stripe("customer.created", day, "customer", id, **fields)


def stripe_subscription(event, day, plan, status="active"):
    recurring = {"interval": "month", "interval_count": 1}
    price = {
        "id": "price_1",
        "nickname": plan,
        "unit_amount": 4900,
        "currency": "eur",
        "recurring": recurring,
    }
    item = {"id": "si_1", "price": price, "quantity": 3, "current_period_end": epoch("2025-12-01")}
    items = {"object": "list", "data": [item], "url": "/v1/subscription_items?subscription=sub_1"}
    fields = {"customer": "cus_1", "status": status, "items": items, "cancel_at": None, "trial_end": None}
    return stripe(f"customer.subscription.{event}", day, "subscription", "sub_1", **fields)


def _links(base, *names):
    return {"url": base, "node_id": "MDQ6VXNlcjE=", **{f"{name}_url": f"{base}/{name}" for name in names}}


def github_user(login):
    links = _links(f"https://github.example/users/{login}", "avatar", "html", "followers", "repos", "events")
    return {"login": login, "id": len(login), **links, "gravatar_id": "", "type": "User", "site_admin": False}


def github(action, day, **parts):
    links = _links(
        "https://github.example/repos/wick/kiln", "html", "forks", "keys", "hooks", "issues", "pulls"
    )
    repository = {"id": 77, "name": "kiln", "full_name": "wick/kiln", "private": False, **links}
    repository |= {"owner": github_user("wick"), "forks_count": 2, "pushed_at": f"{day}T08:00:00Z"}
    return {"action": action, **parts, "repository": repository, "sender": github_user("piers")}


def github_issue(day, assignees=("yara",), **fields):
    return {
        **_links("https://github.example/repos/wick/kiln/issues/12", "html", "labels", "comments"),
        "id": 9001,
        "number": 12,
        "title": "Export hangs on large files",
        "user": github_user("ondrea"),
        "labels": [{"id": 5, "name": "bug", "color": "d73a4a", "default": True}],
        "state": "open",
        "locked": False,
        "assignee": github_user(assignees[0]) if assignees else None,
        "assignees": list(map(github_user, assignees)),
        "milestone": None,
        "comments": 0,
        "created_at": "2025-03-01T09:00:00Z",
        "updated_at": f"{day}T09:00:00Z",
        "closed_at": None,
        "body": "It stops at 80%.",
        "reactions": {"total_count": 0, "+1": 0},
        **fields,
    }


def zendesk(event, day, detail, **happened):
    return {
        "type": f"zen:event-type:{event}",
        "account_id": 4410,
        "id": "0c1f6f0e-52a7-4f0b-9d55-3b7a1d2c9e10",
        "time": f"{day}T09:00:00.123456789Z",
        "zendesk_event_version": "2022-11-06",
        "subject": f"zen:{event.partition('.')[0]}:{detail['id']}",
        "detail": detail,
        "event": happened,
    }


def hubspot(event, day, **fields):
    return {
        "eventId": epoch(day),
        "subscriptionId": 12,
        "portalId": 620,
        "appId": 31,
        "occurredAt": 1000 * epoch(day),
        "subscriptionType": event,
        "attemptNumber": 0,
        "changeSource": "CRM_UI",
        **fields,
    }


def hubspot_change(kind, id, day, name, value):
    return hubspot(f"{kind}.propertyChange", day, objectId=id, propertyName=name, propertyValue=value)


def held(graph, day="2025-07-01"):
    """The relation and object of each fact that was true on that day."""
    return {(fact.relation, fact.object) for fact in graph.facts(as_of=f"{day}T12:00:00Z")}
