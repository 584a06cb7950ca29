from datetime import UTC

import pytest

from hitherto.files.reading import Options
from hitherto.serve.files import read_files


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    """A file's episodes. The notes on it are left in `read.notes`."""

    def read(name, content, **options):
        entries, read.notes = read_files([str(write(name, content))], Options(**options))
        return [entry.episode for entry in entries]

    return read


@pytest.fixture
def said(read):
    def said(name, content, **options):
        return [
            (e.id, e.at.astimezone(UTC).isoformat(), e.speaker, e.content)
            for e in read(name, content, **options)
        ]

    return said


@pytest.fixture
def turns(read):
    """Who said what, and when by their own clock."""

    def turns(name, content, **options):
        return [(e.speaker or e.role, f"{e.at:%F %T}", e.content) for e in read(name, content, **options)]

    return turns
