"""The Chromium on PATH, driven by Playwright."""

import shutil
from contextlib import contextmanager
from importlib.util import find_spec

from support.needs import need

# Without these, Chromium calls its maker at every start.
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    need(find_spec("playwright"), "needs `pip install playwright`")
    need(shutil.which("chromium"), "needs chromium on PATH: run .ci/browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        try:
            yield browser
        finally:
            browser.close()
