"""Tells a story to the default extractor, and takes docs/guides/explorer.png. Needs Playwright and Pillow.

PYTHONPATH=tests .venv-full/bin/python docs/screenshot.py
"""

import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image

from hitherto import Memory
from support.browser import chromium
from support.replay import Clock
from support.server import serving

STORY = {
    "2024-02-12T09:30": "Hi! I live in Leeds and I work at Hallow Books. I'm on the Starter plan.",
    "2024-03-20T14:05": "My manager is Tobias Renn. Tobias Renn works at Hallow Books.",
    "2024-04-22T11:20": "I speak Portuguese. I play the cello.",
    "2024-06-03T18:40": "I love my Kestrel trainers.",
    "2024-09-16T08:15": "I moved to York last week.",
    "2024-10-28T12:00": "I love Thai curry.",
    "2025-01-20T10:10": "I work at Coldline Freight now. Coldline Freight is located in York.",
    "2025-02-03T16:45": "My manager is Priya Nair. Priya Nair works at Coldline Freight.",
    "2025-05-08T13:25": "I switched to the Pro plan on 28 April.",
    "2025-06-17T09:00": "Priya Nair leads the Analytics Team.",
}


def tell(memory: Memory, clock: Clock) -> None:
    for at, content in STORY.items():
        clock.set(at)
        memory.graph("mia").add(content, speaker="Mia", at=at)
    clock.set("2025-08-01")


if __name__ == "__main__":
    clock = Clock("2024-01-01")
    with tempfile.TemporaryDirectory() as folder:
        tell(memory := Memory(folder, clock=clock), clock)
        with serving(memory) as url, chromium() as browser:
            page = browser.new_page(viewport={"width": 1360, "height": 900}, device_scale_factor=1.5)
            page.goto(url)
            page.locator(".bar", has_text="Starter").click()
            page.get_by_label("True on, as a date").fill("2025-05-20")
            page.keyboard.press("Enter")
            page.get_by_label("Selected fact").get_by_role("heading").first.click()
            page.get_by_text("as of 20 May 2025").wait_for()
            page.wait_for_function("() => !document.querySelector('[aria-busy=true]')")
            picture = Image.open(BytesIO(page.screenshot(animations="disabled")))
    target = Path(__file__).parent / "guides/explorer.png"
    picture.convert("RGB").quantize(kmeans=1).save(target, optimize=True)
