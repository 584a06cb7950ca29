"""Files and folders on this machine as episodes. `hitherto.files` has the readers."""

import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from hitherto.files.batch import FileBatch
from hitherto.files.bundles import Bundle
from hitherto.files.episodes import FileEpisode
from hitherto.files.reading import Options
from hitherto.serve.files.folders import read_bytes, walk


def read_files(paths: Iterable[str], options: Options) -> tuple[list[FileEpisode], list[str]]:
    """The episodes of files, folders and standard input ("-"), each once, and notes on how they were read."""
    batch = FileBatch(options)
    for path in paths:
        if path == "-":
            batch.add_file("standard input", sys.stdin.buffer.read())
        elif (folder := Path(path)).is_dir():
            files = {name: partial(read_bytes, folder / name, str(folder / name)) for name in walk(folder)}
            batch.add_bundle(Bundle(str(folder), files))
        else:
            batch.add_file(path, read_bytes(Path(path), path))
    return batch.finish(datetime.now(UTC))
