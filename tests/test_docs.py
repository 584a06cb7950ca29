import re
import runpy
from pathlib import Path

import pytest

from support.chat_server import ChatServer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_references_match_the_code():
    for name, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "run python docs/generate.py"


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    links = {page: re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8")) for page in PAGES}
    assert not [
        (page.name, link) for page in PAGES for link in links[page] if not (page.parent / link).exists()
    ]
    assert not set(PAGES[1:]) - {ROOT / link for link in links[PAGES[0]]}


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    exec("\n".join(blocks), {})
    assert "York" in capsys.readouterr().out


def test_the_first_chat_remembers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = re.findall(r"```python\n(.*?)```", (ROOT / "docs/chat.md").read_text("utf-8"), re.DOTALL)[0]
    with ChatServer() as model:
        client = f"OpenAI(base_url='{model.url}/v1', api_key='none'), timeout=60"
        exec(example.replace("OpenAI()", client), {})
    assert "Leeds" in model.bodies[1]["messages"][0]["content"]


def test_the_custom_extractor_prints_what_its_page_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = dict(
        re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/custom-models.md").read_text("utf-8"), re.DOTALL)
    )
    exec(blocks["python"], {})
    assert capsys.readouterr().out == blocks["text"]
