"""One browser. Each test gets a page of its own, which is watched for what must never happen."""

import pytest

from support.browser import chromium

PATIENCE_MS = 30_000


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    return expect


@pytest.fixture
def visit(browser):
    """Opens a server's page. A script's error, a breach of policy or a request elsewhere fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 860}, timezone_id="America/Los_Angeles")
    context.set_default_timeout(PATIENCE_MS)
    faults, requests = [], []

    def logged(message):
        # The browser also logs each refusal, such as the 401 that asks for a key.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def visit(url, graph="", size=None):
        page = context.new_page()
        if size:
            page.set_viewport_size({"width": size[0], "height": size[1]})
        page.on("console", logged)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: requests.append((request.url, f"{url}/")))
        page.goto(f"{url}/#{graph}")
        return page

    yield visit
    context.close()
    assert faults == []
    assert requests and [asked for asked, server in requests if not asked.startswith(server)] == []
