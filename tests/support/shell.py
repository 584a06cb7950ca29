import json
import sys
from dataclasses import dataclass

import pytest

from hitherto.serve.cli import main


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def hitherto(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, on a store of the test's own."""
    monkeypatch.setenv("HITHERTO_DATA", str(tmp_path / "data"))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hitherto", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        code, (out, err) = stopped.value.code, capsys.readouterr()
        return Run(1, out, f"{err}{code}\n") if isinstance(code, str) else Run(code or 0, out, err)

    return run
