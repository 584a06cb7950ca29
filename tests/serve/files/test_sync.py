import os
import shutil
import subprocess

import httpx
import pytest

from hitherto import Memory, Unavailable
from hitherto.serve.files import storing
from hitherto.serve.files.git import Repository
from hitherto.serve.files.syncing import DOCUMENTS, Folder, SyncReport, sync_folder
from support.fakes import TableExtractor, WordEmbedder
from support.needs import need
from support.server import serving


@pytest.fixture
def folder(write):
    return write("team.md", "Ana lives in Leeds.").parent


@pytest.fixture
def git(folder, monkeypatch):
    need(shutil.which("git"), "git is not installed")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)

    def git(*arguments, day="2025-01-01"):
        dates = {f"GIT_{who}_DATE": f"{day}T12:00:00+02:00" for who in ("AUTHOR", "COMMITTER")}
        identity = ["-c", "user.name=Ida Roy", "-c", "user.email=ida@example.com"]
        clean = {
            name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")
        }
        subprocess.run(
            ["git", *identity, *arguments], cwd=folder, env=clean | dates, check=True, capture_output=True
        )

    git("init")
    return git


@pytest.fixture
def commit(git, write):
    def commit(day, message, path):
        write(path, message)
        git("add", "--all")
        git("commit", "-m", message, day=day)

    return commit


@pytest.fixture
def quick(tmp_path):
    with Memory(tmp_path / "quick", embedder=WordEmbedder(), extractor=TableExtractor()) as memory:
        yield memory.graph("g")


def sync(graph, path, name="kb", exclude=(), commits=1000):
    report = sync_folder(
        graph, Folder(path, name, DOCUMENTS, exclude, None, Repository.around(path), commits)
    )
    graph.wait()
    return report


def names(graph):
    return [document.name for document in graph.documents()]


def test_it_follows_additions_edits_and_removals(quick, folder, write):
    for name in ("a/b.txt", "code.py", ".hidden/c.md", "drafts/d.md"):
        write(name, "Some words.")
    assert sync(quick, folder, exclude=["drafts"]) == SyncReport(added=2, skipped=["code.py"])
    (folder / "code.py").unlink()
    assert sync(quick, write("../other/e.md", "More.").parent, name="kb2") == SyncReport(added=1)
    write("team.md", "Ana lives in York.")
    (folder / "a/b.txt").rename(folder / "a/c.txt")
    assert sync(quick, folder, exclude=["drafts"]) == SyncReport(added=1, changed=1, removed=1)
    assert names(quick) == ["kb/a/c.txt", "kb/team.md", "kb2/e.md"]


def test_an_unchanged_folder_writes_nothing(quick, folder, write, commit, monkeypatch):
    commit("2025-01-01", "Begin", "notes.md")
    write("empty.md", "")
    sync(quick, folder)
    write("team.md", "Ana lives in Leeds.\r\n".encode("utf-16"))
    monkeypatch.setattr(quick, "put_documents", None)
    assert sync(quick, folder) == SyncReport(unchanged=2)


def test_a_file_that_cannot_be_read_is_reported_and_not_ended(quick, folder, write):
    sync(quick, folder)
    write("team.md", b"\0\1\2 damaged")
    write("new.md", "Fine.")
    (folder / "link.md").symlink_to(write("../outside.md", "Private."))
    report = sync(quick, folder)
    assert (report.added, report.removed) == (1, 0) and "team.md" in report.unread[0]
    assert names(quick) == ["kb/new.md", "kb/team.md"]


def test_a_run_that_stopped_is_taken_up_again(quick, folder, write, monkeypatch):
    for number in range(4):
        write(f"{number}.md", f"Note {number}.")
    put = quick.put_documents

    def put_once(*arguments, **options):
        put(*arguments, **options)
        raise Unavailable("the store went away")

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(storing, "MAX_BATCH_SIZE", 2)
        patch.setattr(quick, "put_documents", put_once)
        sync(quick, folder)
    assert sync(quick, folder) == SyncReport(added=3, unchanged=2)
    assert quick.status().episodes == 5


def test_git_gives_dates_ignore_rules_and_a_changelog(quick, folder, write, git, commit):
    assert sync(quick, folder, name="before").commits == 0
    write(".gitignore", "build/\n")
    write("build/out.md", "Generated.")
    commit("2025-01-01", "Begin\n\nSigned-off-by: Ida <ida@example.com>", "src/é a.py")
    git("commit", "--allow-empty", "--allow-empty-message", "-m", "")
    commit("2025-02-01", "Write the guide", "docs/guide.md")
    assert sync(quick, folder) == SyncReport(added=2, commits=2, skipped=["src/é a.py"])
    assert {d.name: d.at.month for d in quick.documents() if d.name.startswith("kb/")} == {
        "kb/docs/guide.md": 2,
        "kb/team.md": 1,
    }
    first = quick.episode(quick.search("Begin", scope="episodes").hits[0].id)
    assert first.content.endswith("Begin\n[changed .gitignore, src/é a.py, team.md]")
    assert (first.speaker, first.at.isoformat()) == ("Ida Roy", "2025-01-01T12:00:00+02:00")
    assert first.metadata["content_kind"] == "changelog"

    git("commit", "--amend", "-m", "Write the handbook", day="2025-03-01")
    assert sync(quick, folder).commits == 1
    changelog = quick.search("Write", scope="episodes", filters={"metadata": {"content_kind": "changelog"}})
    assert not any("Write the guide" in hit.text for hit in changelog.hits)
    assert sync(quick, folder / "docs", name="docs") == SyncReport(added=1, commits=1)
    assert sync(quick, folder / "build", name="build") == SyncReport(added=1)


def test_a_shallow_clone_ends_no_commit(quick, folder, git, commit, tmp_path):
    for month in (1, 2, 3):
        commit(f"2025-0{month}-01", f"Change {month}", "a.py")
    assert sync(quick, folder, commits=2).commits == 2
    before = names(quick)
    git("clone", "--depth", "1", folder.as_uri(), str(tmp_path / "shallow"))
    sync(quick, tmp_path / "shallow")
    assert names(quick) == before


def test_the_command_answers_what_changed_lately(hitherto, folder, commit, write):
    commit("2024-01-10", "Rank by cosine", "retrieval/ranking.py")
    commit("2025-06-01", "Raise the memory limit", "helm/values.yaml")
    commit("2025-06-02", "Rank by fused scores", "retrieval/ranking.py")
    commit("2025-06-03", "Mend a typo", "serve/cli.py")
    assert (
        "1 added" in (run := hitherto("sync", folder, "--graph", "repo")).out and "4 new commits" in run.out
    )
    hits = hitherto(
        "search", "what changed in retrieval lately", "-g", "repo", "--scope", "episodes", "--json"
    )
    first, second, *_ = hits.json["hits"]
    assert "fused scores" in first["text"] and "cosine" in second["text"]

    write("team.md", "Ana lives in York.")
    assert hitherto("sync", folder, "-g", "repo", "--json").json["changed"] == 1
    run = hitherto("check", "Hello. Ana lives in Leeds.", "-g", "repo")
    assert run.code == 1 and "now: Ana lives in York." in run.out
    assert hitherto("check", "Ana lives in York.", "-g", "repo").code == 0
    assert '"lives in" is volatile' in hitherto("volatile", "lives in", "-g", "repo").out
    assert "live source" in hitherto("context", "Where does Ana live?", "-g", "repo").out


def test_over_http(tmp_path, embedder):
    with (
        serving(Memory(tmp_path, embedder=embedder)) as url,
        httpx.Client(base_url=f"{url}/v1/graphs/g", trust_env=False, timeout=60) as api,
    ):
        for town in ("Leeds", "York"):
            body = {"documents": [{"name": "team.md", "content": f"Ana lives in {town}."}]}
            assert api.post("/documents?wait=true", json=body).status_code == 200
        assert [document["name"] for document in api.get("/documents").json()] == ["team.md"]
        (outdated,) = api.post("/check", json={"draft": "Ana lives in Leeds."}).json()["outdated"]
        assert outdated["replaced_by"][0]["object"] == "York"
        assert api.post("/relations/volatility", json={"relation": "lives in"}).json()["kind"] == "volatility"
        assert api.post("/check", json={"draft": "x" * 30_000}).status_code == 422
