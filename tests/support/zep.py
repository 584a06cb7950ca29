"""Zep's own client, aimed at a test's server."""

import time

import httpx
import pytest
from zep_cloud import AddMessage, EdgeInput, EdgeNodeRef
from zep_cloud.client import Zep
from zep_cloud.core.api_error import ApiError


def connect(url, key="none"):
    http = httpx.Client(trust_env=False, timeout=60)
    return Zep(
        base_url=f"{url}/api/v4", api_key=getattr(key, "secret", key), max_retries=0, httpx_client=http
    )


def finished(zep, task):
    while (task := zep.task.get(task.uuid_)).status in ("pending", "processing"):
        time.sleep(0.02)
    assert task.status == "succeeded"
    return task


def say(zep, thread, *texts, **fields):
    messages = [AddMessage(**{"role": "user", "content": text, **fields}) for text in texts]
    added = zep.thread.add_messages(thread.uuid_, messages=messages)
    finished(zep, added.task)
    return added.messages


def edge(source, name, target, **fields):
    ends = [end if isinstance(end, EdgeNodeRef) else EdgeNodeRef(name=end) for end in (source, target)]
    fact = f"{ends[0].name} {name.lower().replace('_', ' ')} {ends[1].name}."
    return EdgeInput(fact=fact, fact_name=name, source_node=ends[0], target_node=ends[1], **fields)


def refusal(call, *arguments, **options):
    """The status and the code of the error that the SDK raises."""
    with pytest.raises(ApiError) as caught:
        call(*arguments, **options)
    body = caught.value.body
    return caught.value.status_code, body["error"]["code"] if isinstance(body, dict) else body.error.code
