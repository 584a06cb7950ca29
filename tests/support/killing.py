"""Run as a program: ingests a chat in a child process, and kills the child again and again.

Children are forked so that each starts with its imports done, and so dies at work rather than starting up.
"""

import json
import os
import random
import signal
import sys
import tempfile
import time
import traceback

from hitherto import Memory
from support.fakes import WordEmbedder

TOWNS = ["Leeds", "York", "Bath", "Derby", "Truro"]
THINGS = ["kayak", "piano", "tent", "kiln", "telescope", "scooter", "loom"]
KILLS = 50
SHARE = 8  # the most that one child is given, so that the chat lasts at any speed


def chat():
    for n in range(KILLS * SHARE):
        town, thing = TOWNS[n % len(TOWNS)], THINGS[n // 6 % len(THINGS)]
        content = [f"I moved to {town}.", f"I own a {thing}.", f"I sold the {thing}."][n // 2 % 3]
        time = f"{1900 + n // 12}-{n % 12 + 1:02}-01"
        yield {"id": f"e{n}", "content": content, "speaker": ["Mia", "Tom"][n % 2], "at": time}


def ingest(settings, episodes, catch_up, acknowledge):
    graph = Memory(embedder=WordEmbedder(), lease_seconds=0.05, **settings).graph("killed")
    for start in range(0, len(episodes), 2):
        acknowledge(graph.add_episodes(episodes[start : start + 2], wait=catch_up or start % 4 > 0).ids)


def run_and_kill(settings, episodes, catch_up, seconds):
    """Returns the ids that the child was told are stored."""
    out, into = os.pipe()
    if (child := os.fork()) == 0:
        try:
            ingest(settings, episodes, catch_up, lambda ids: os.write(into, " ".join([*ids, ""]).encode()))
            time.sleep(600)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(into)
    with os.fdopen(out, "rb", buffering=0) as pipe:
        first = pipe.read(1)  # so that the moments fall within the work on any machine
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
        assert os.WIFSIGNALED(os.waitpid(child, 0)[1]) and first, "the child failed by itself"
        return (first + pipe.read()).decode().split()


def main(settings, kills):
    episodes, acknowledged, chance, mid_work = list(chat()), [], random.Random(7), 0
    with tempfile.TemporaryDirectory() as folder, Memory(folder, embedder=WordEmbedder()) as memory:
        began = memory.graph("warm").add_episodes(episodes[:2]) and time.monotonic()
        memory.graph("warm").add_episodes(episodes[2:6])
        pace = time.monotonic() - began
    Memory(embedder=WordEmbedder(), workers=0, **settings).close()  # imports the store's driver
    for kill in range(kills):
        # What was sent without an answer is sent again, as a client would. Now and then a child may catch
        # up first, since an episode that is in hand at every death is rightly taken for the cause.
        share, seconds = episodes[len(acknowledged) :][:SHARE], chance.uniform(0, pace)
        ids = run_and_kill(settings, share, kill % 4 == 3, seconds)
        acknowledged += ids
        if len(ids) < SHARE:
            mid_work += 1
        else:  # the machine is faster than it was
            pace = min(pace / 2, seconds)
    print(json.dumps({"acknowledged": acknowledged, "mid_work": mid_work}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]), int(sys.argv[2]))
