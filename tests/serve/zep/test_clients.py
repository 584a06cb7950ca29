"""The examples, Zep's integrations and its TypeScript SDK, each in a process of its own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.model_servers import ScriptedServer
from support.needs import need

pytestmark = pytest.mark.full

HERE = Path(__file__).parent
ROOT = HERE.parents[2]


class ChatServer(ScriptedServer):
    """Asked a question, it calls its tool, and then repeats what that found."""

    def answer(self, path, body, size):
        last, message = body["messages"][-1], {"role": "assistant", "content": "Noted."}
        if last["role"] == "tool":
            message["content"] = last["content"]
        elif any(said["role"] == "user" and "?" in said["content"] for said in body["messages"]):
            call = {
                "name": body["tools"][0]["function"]["name"],
                "arguments": json.dumps({"query": "lives in"}),
            }
            message |= {"content": None, "tool_calls": [{"id": "1", "type": "function", "function": call}]}
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "stop" if message["content"] else "tool_calls",
        }
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return 200, {
            "id": "1",
            "object": "chat.completion",
            "created": 0,
            "model": "script",
            "choices": [choice],
            "usage": usage,
        }


def run(site, *command, cwd=None, **variables):
    """With none of the developer's keys, proxies or tracing settings."""
    quiet = {
        "LANGSMITH_TRACING": "false",
        "AUTOGEN_DISABLE_RUNTIME_TRACING": "true",
        "OTEL_SDK_DISABLED": "true",
    }
    env = {"PATH": os.environ["PATH"], "HITHERTO_URL": site.url, **quiet, **variables}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def python():
    path = ROOT / ".cache/zep/bin/python"
    need(path.exists(), "run .ci/zep to install Zep's integrations")
    return path


@pytest.fixture
def project(tmp_path):
    """A copy of the TypeScript example, with its packages."""
    packages = ROOT / ".cache/zep-node/node_modules"
    need(packages.exists() and shutil.which("node"), "run .ci/zep to install Zep's TypeScript SDK")
    folder = tmp_path / "project"
    shutil.copytree(
        ROOT / "examples/typescript", folder, ignore=shutil.ignore_patterns("node_modules", "dist")
    )
    (folder / "node_modules").symlink_to(packages)
    return folder


@pytest.mark.parametrize("example", ["langgraph_agent.py", "autogen_agent.py"])
def test_an_agent_remembers_from_one_thread_to_the_next(site, python, example):
    with ChatServer(key="none") as chat:
        model = {"OPENAI_BASE_URL": f"{chat.url}/v1", "OPENAI_API_KEY": "none", "CHAT_MODEL": "script"}
        printed = run(site, python, ROOT / "examples" / example, **model)
    prompt = " ".join(said["content"] for said in chat.posted[1]["messages"] if said["role"] == "system")
    assert "York" in prompt
    assert "Mia lives in York" in printed.partition("Where do I live?")[2]


def test_the_rest_of_the_integrations(site, python):
    run(site, python, HERE / "integrations.py")


def test_the_typescript_example(site, project):
    run(site, "node", "node_modules/typescript/bin/tsc", cwd=project)
    printed = run(site, "node", "dist/memory.js", cwd=project)
    assert "LIVES_IN York: 2025-03-01T10:00:00Z to now" in printed
    assert "LIVES_IN Leeds: 2024-01-05T10:00:00Z to 2025-03-01T10:00:00Z" in printed


def test_the_typescript_sdk(site, project):
    run(site, "node", shutil.copy(HERE / "typescript_sdk.mjs", project), cwd=project)
