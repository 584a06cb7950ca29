"""Debian's Firefox, driven over WebDriver BiDi. Playwright can only drive its own build."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import count

from support.needs import need

PATIENCE_SECONDS = 120

# With no name lookups it can reach only an address that it is given. The rest spare it from trying.
_QUIET = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "toolkit.telemetry.enabled": False,
}


@contextmanager
def firefox(profile):
    """Yields its one tab. `profile` is an empty folder."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    need(program, "needs firefox-esr on PATH: run .ci/browser")
    need(find_spec("websockets"), "needs `pip install websockets`")
    from websockets.sync.client import connect

    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _QUIET.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [*command, "about:blank"], env=os.environ | {"HOME": str(profile)}, **quiet
    ) as process:
        try:
            announced = profile / "WebDriverBiDiServer.json"
            _until(lambda: announced.exists() and announced.read_text().endswith("}"), "Firefox to start")
            port = json.loads(announced.read_text())["ws_port"]
            options = {
                "proxy": None,
                "max_size": None,
                "ping_interval": None,
                "open_timeout": PATIENCE_SECONDS,
            }
            with connect(f"ws://127.0.0.1:{port}/session", **options) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


class Tab:
    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.getTree")["contexts"][0]["context"]
        self.send(
            "browsingContext.setViewport", context=self.context, viewport={"width": 1280, "height": 860}
        )

    def send(self, method, **params):
        id = next(self._ids)
        self._socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE_SECONDS))).get("id") != id:
            if message["params"].get("level") == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def go(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, expression):
        asked = {"expression": f"JSON.stringify({expression}) ?? 'null'", "target": {"context": self.context}}
        reply = self.send("script.evaluate", awaitPromise=False, **asked)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def texts(self, selector):
        return self.evaluate(f"{_visible(selector)}.map((each) => each.textContent.trim())")

    def expect(self, selector, texts):
        _until(lambda: self.texts(selector) == texts, lambda: f"{texts}, not {self.texts(selector)}")

    def click(self, selector, text=""):
        """With the mouse, so that it must be in sight and uncovered."""
        target = f"{_visible(selector)}.find((each) => each.textContent.includes({json.dumps(text)}))"
        box = _until(lambda: self.evaluate(f"{target}?.getBoundingClientRect()"), f"{selector} {text}")
        move = {
            "type": "pointerMove",
            "x": int(box["x"] + box["width"] / 2),
            "y": int(box["y"] + box["height"] / 2),
        }
        self._perform("pointer", [move, *({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up"))])

    def type(self, text):
        keys = text.replace("\n", "\ue007")
        self._perform("key", [{"type": f"key{way}", "value": key} for key in keys for way in ("Down", "Up")])

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])


def _visible(selector):
    shown = "(each) => each.checkVisibility({visibilityProperty: true})"
    return f"[...document.querySelectorAll({json.dumps(selector)})].filter({shown})"


def _until(check, wanted):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := check()):
        assert time.monotonic() < deadline, f"waited in vain for {wanted() if callable(wanted) else wanted}"
        time.sleep(0.1)
    return found
