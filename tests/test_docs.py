import re
import runpy
from functools import cache
from pathlib import Path

import pytest

from hitherto import components
from support.chat_server import ChatServer

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
MANUAL = sorted(DOCS.rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "training/README.md", *MANUAL]
FIRST_CHAT = DOCS / "guides/add-memory.md"
shared_judge = cache(components.OnnxJudge)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def links(page):
    """The file and the anchor of each link that stays in the repository."""
    found = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@cache
def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def empty_folder(tmp_path, monkeypatch, embedder):
    """Where an example runs. The default models are loaded once for all of them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HITHERTO_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(components, "make_embedder", lambda settings: embedder)
    monkeypatch.setattr(components, "OnnxJudge", shared_judge)


def test_the_references_match_the_code():
    for name, text in runpy.run_path(str(DOCS / "generate.py"))["pages"]().items():
        assert (DOCS / name).read_text("utf-8") == text, "run python docs/generate.py"


def test_every_link_leads_to_a_file_and_its_heading():
    assert not [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    assert not set(MANUAL) - {index} - {target for target, _ in links(index)}


def test_every_page_that_the_code_names_exists():
    folders = ("benchmarks", "graph", "helm", "ingest", "k8s", "memory", "models", "retrieval", "serve")
    files = [file for name in folders for kind in ("py", "yaml") for file in (ROOT / name).rglob(f"*.{kind}")]
    named = {
        path
        for file in (*files, ROOT / "compose.yaml")
        for path in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text("utf-8"))
    }
    assert named and not [path for path in named if not (ROOT / path).exists()]


@pytest.mark.parametrize(
    "page", [page for page in MANUAL if page != FIRST_CHAT and blocks(page, "python")], ids=lambda p: p.stem
)
def test_a_pages_examples_run_and_print_what_it_shows(page, empty_folder, capsys):
    exec("\n".join(blocks(page, "python")), {})
    printed = capsys.readouterr().out
    if shown := blocks(page, "console"):
        assert printed == "".join(shown)


def test_the_readmes_example_remembers(empty_folder, capsys):
    exec("\n".join(blocks(ROOT / "README.md", "python")), {})
    assert re.search(r"<facts>\n.*York.*\n</facts>", capsys.readouterr().out)


def test_the_first_chat_remembers(empty_folder):
    with ChatServer() as model:
        client = f"OpenAI(base_url='{model.url}/v1', api_key='none'), timeout=60"
        exec(blocks(FIRST_CHAT, "python")[0].replace("OpenAI()", client), {})
    assert "Leeds" in model.bodies[1]["messages"][0]["content"]
