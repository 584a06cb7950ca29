"""Scores a model on timeline stories, with a llama.cpp server on this machine.

    .ci/llama .venv/bin/python 3B
    python benchmarks/local_llm.py .cache/llama/SmolLM3-3B.gguf [--limit 20] [--stories FILE]

It prints what `hitherto eval` prints, and the time taken.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.llama import SERVER, llama_server

WINDOW = 8192
ANSWER_SECONDS = 1800  # a CPU writes a few tokens a second


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path, help="a GGUF file")
    parser.add_argument("--stories", type=Path, help="default: those that come with Hitherto")
    parser.add_argument("--limit", type=int, default=20)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    if missing := [path for path in (SERVER, arguments.model) if not path.exists()]:
        sys.exit(f"{missing[0]} is missing: run .ci/llama")
    command = [sys.executable, "-m", "hitherto.serve.cli", "eval", "--threshold", "0"]
    command += ["--limit", str(arguments.limit), *([str(arguments.stories)] if arguments.stories else [])]
    with llama_server(arguments.model, WINDOW, arguments.threads) as url:
        settings = {"URL": url, "MODEL": arguments.model.stem, "TIMEOUT": ANSWER_SECONDS}
        variables = {f"HITHERTO_LLM_{name}": str(value) for name, value in settings.items()}
        began = time.monotonic()
        code = subprocess.run(command, env=os.environ | variables, check=False).returncode
    print(f"It took {time.monotonic() - began:.0f} seconds on {arguments.threads} threads.")
    sys.exit(code)


if __name__ == "__main__":
    main()
