import threading

import pytest

from hitherto import Unavailable
from hitherto.admin import spool


@pytest.fixture(autouse=True)
def no_head_start(monkeypatch):
    monkeypatch.setattr(spool, "_HEAD_START_SECONDS", 0)
    monkeypatch.setattr(spool, "_IN_MEMORY_BYTES", 1000)


def test_a_source_is_read_to_its_end_while_its_reader_stalls():
    lines, ended = [f"é\r{n}\n" for n in range(5000)], threading.Event()

    def source():
        yield from lines
        ended.set()

    spooled = spool.spooled(source())
    first = next(spooled)
    assert ended.wait(30)
    assert [first, *spooled] == lines


def test_a_source_is_closed_when_its_reader_goes():
    closed = threading.Event()

    def endless():
        try:
            while True:
                yield "line\n"
        finally:
            closed.set()

    next(spool.spooled(endless()))
    assert closed.wait(30)


def test_a_sources_error_reaches_the_reader():
    def failing():
        yield from ["line\n"] * 1000
        raise Unavailable("gone")

    with pytest.raises(Unavailable, match="gone"):
        list(spool.spooled(failing()))
