"""A mixed load from 32 clients on one real server: looks for a 5xx, a lost write and growing memory.

    python benchmarks/load.py [--seconds 600]

Each client has a key and a graph of its own, and sends its next request as soon as the last is answered. It
writes messages and facts, searches, asks for context, deletes episodes, and deletes its graph when that is
full. So the amount stored levels off, and later growth of the server is a leak. Exits with 1 on a failure.
"""

import argparse
import asyncio
import random
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import httpx

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.server import bearer, server_process

OPERATOR = f"load-{random.getrandbits(128):032x}"
MIX = {"search": 45, "context": 20, "status": 10, "messages": 12, "facts": 8, "delete": 5}
FULL_GRAPH = (30, 90)  # episodes; a range, so that the graphs do not all fill and empty together
MOST_GROWTH = 1.1
SHORTEST_FOR_MEMORY = 240  # seconds; a shorter run is still warming up

PEOPLE = ["Mia", "Noor", "Edda", "Tomas", "Ravi"]
VALUES = {
    "live in": ["Leeds", "York", "Lisbon", "Porto", "Oslo"],
    "work at": ["Acme", "Hallow Labs", "Fennick Mill"],
    "like": ["figs", "jazz", "rowing", "chess", "green tea"],
}


class Tally:
    def __init__(self) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.unexpected: Counter[str] = Counter()
        self.written = self.lost = self.stray = 0


class Client:
    def __init__(self, http: httpx.AsyncClient, number: int, tally: Tally) -> None:
        self._http, self._tally, self._dice = http, tally, random.Random(number)
        self._graph = f"/v1/graphs/load-{number}"
        self._full = self._dice.randint(*FULL_GRAPH)
        self._kept: list[str] = []  # acknowledged, and not deleted since

    async def run(self, until: float) -> None:
        while time.monotonic() < until:
            if len(self._kept) >= self._full:
                await self.compare()
                await self._ask("delete graph", "DELETE", "")
                self._kept = []
            action = self._dice.choices(list(MIX), list(MIX.values()))[0] if self._kept else "messages"
            await self._do(action)

    async def compare(self) -> None:
        page = await self._ask("list", "GET", "/episodes?limit=1000")
        stored = {episode["id"] for episode in page.get("episodes", [])}
        self._tally.lost += len(set(self._kept) - stored)
        self._tally.stray += len(stored - set(self._kept))

    async def settle(self) -> None:
        """Wait until all is read, and count what could not be."""
        if not self._kept:
            await self._do("messages")
        deadline = time.monotonic() + 600
        while (status := await self._ask("status", "GET", "/status")).get("pending"):
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(1)
        self._tally.lost += status.get("pending", 0) + status.get("failed", 0)
        await self.compare()

    async def _do(self, action: str) -> None:
        person, relation, value = self._draw()
        if action in ("search", "context"):
            await self._ask(action, "POST", f"/{action}", {"query": f"Does {person} {relation} {value}?"})
        elif action == "status":
            await self._ask(action, "GET", "/status")
        elif action == "delete":
            await self._ask(
                action, "DELETE", f"/episodes/{self._kept.pop(self._dice.randrange(len(self._kept)))}"
            )
        else:
            await self._write(action, [self._draw() for _ in range(self._dice.randint(1, 5))])

    async def _write(self, action: str, drawn: list[tuple[str, str, str]]) -> None:
        if action == "facts":
            route, items = "facts", [{"subject": s, "relation": r, "object": o} for s, r, o in drawn]
        else:
            route, items = (
                "episodes",
                [{"speaker": s, "thread": s, "content": f"I {r} {o}."} for s, r, o in drawn],
            )
        wait = self._dice.random() < 0.25
        name = f"{action}, waiting" if wait else action
        ids = (await self._ask(name, "POST", f"/{route}?wait={wait}", {route: items})).get("ids", [])
        self._kept += ids
        self._tally.written += len(ids)

    def _draw(self) -> tuple[str, str, str]:
        relation = self._dice.choice(list(VALUES))
        return self._dice.choice(PEOPLE), relation, self._dice.choice(VALUES[relation])

    async def _ask(self, name: str, method: str, path: str, body: dict | None = None) -> dict:
        began = time.perf_counter()
        try:
            reply = await self._http.request(method, self._graph + path, json=body)
        except httpx.TransportError as error:
            self._tally.unexpected[f"{name}: {type(error).__name__}"] += 1
            return {}
        self._tally.seconds[name].append(time.perf_counter() - began)
        if not reply.is_success:
            self._tally.unexpected[f"{name}: {reply.status_code} {reply.text[:120]}"] += 1
        return reply.json() if reply.is_success else {}


async def resident_megabytes(operator: httpx.AsyncClient, until: float) -> list[float]:
    """Each second. Empty where the server cannot tell, which is everywhere but Linux."""
    samples = []
    while time.monotonic() < until:
        lines = (await operator.get("/metrics")).text.splitlines()
        samples += [float(line.split()[1]) / 1e6 for line in lines if line.startswith("process_resident")]
        await asyncio.sleep(1)
    return samples


async def load(url: str, count: int, seconds: float) -> tuple[Tally, list[float]]:
    def connect(key: str) -> httpx.AsyncClient:
        return httpx.AsyncClient(base_url=url, headers=bearer(key), timeout=300, trust_env=False)

    operator, tally = connect(OPERATOR), Tally()
    wanted = [{"project": f"project-{n % 4}", "graphs": [f"load-{n}"]} for n in range(count)]
    keys = await asyncio.gather(*(operator.post("/v1/keys", json=body) for body in wanted))
    clients = [Client(connect(key.json()["secret"]), n, tally) for n, key in enumerate(keys)]
    until = time.monotonic() + seconds
    memory, *_ = await asyncio.gather(resident_megabytes(operator, until), *(c.run(until) for c in clients))
    await asyncio.gather(*(client.settle() for client in clients))
    return tally, memory


def report(tally: Tally, memory: list[float], seconds: float) -> list[str]:
    """Print the figures, and return what failed."""
    print("| Request | Count | Median ms | 99th percentile ms |\n|---|---|---|---|")
    for name, times in sorted(tally.seconds.items()):
        middle, slow = (1000 * sorted(times)[int(share * len(times))] for share in (0.5, 0.99))
        print(f"| {name} | {len(times):,} | {middle:,.0f} | {slow:,.0f} |")
    requests = sum(map(len, tally.seconds.values()))
    print(f"\n{requests:,} requests, of which {tally.unexpected.total()} failed.")
    print(f"{tally.written:,} episodes acknowledged: {tally.lost} lost, {tally.stray} back after deletion.")
    failures = [f"{count} of {what}" for what, count in tally.unexpected.items()]
    failures += ["the stored episodes are not those acknowledged"] * bool(tally.lost or tally.stray)
    if size := len(memory) // 4:
        quarters = [statistics.median(memory[n * size : (n + 1) * size]) for n in range(4)]
        print("Resident memory, median of each quarter:", ", ".join(f"{mb:.0f} MB" for mb in quarters))
    if not size or seconds < SHORTEST_FOR_MEMORY:
        print(f"Memory was not judged: that takes Linux, and {SHORTEST_FOR_MEMORY} seconds or more.")
    elif quarters[3] > MOST_GROWTH * quarters[1]:
        failures.append("memory grew by more than a tenth from the second quarter to the last")
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=32)
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="hitherto-load-") as folder,
        server_process(Path(folder), HITHERTO_ADMIN_KEY=OPERATOR, HITHERTO_STORE="") as (server, url),
    ):
        failures = report(*asyncio.run(load(url, given.clients, given.seconds)), given.seconds)
        server.terminate()
        failures += ["the server did not stop cleanly"] * bool(server.wait(120))
        log = Path(folder, "log").read_text().splitlines()[1:]
        print(*[line for line in log if '"level": "info"' not in line][:10], sep="\n", file=sys.stderr)
    sys.exit("\n".join(f"FAILED: {failure}" for failure in failures) or None)


if __name__ == "__main__":
    main()
