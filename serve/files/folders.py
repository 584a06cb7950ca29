"""The files of a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from hitherto import InvalidInput
from hitherto.files.bundles import is_shown


def walk(folder: Path, skip: Callable[[str], bool] = lambda path: False) -> Iterator[str]:
    """Paths from the folder, in order. Hidden files are left out, and so are links that lead out of it."""
    root = folder.resolve()
    for parent, folders, files in os.walk(root, onerror=_refuse):
        here = Path(parent).relative_to(root)
        folders[:] = [
            name for name in sorted(folders) if is_shown(name) and not skip(f"{(here / name).as_posix()}/")
        ]
        for name in filter(is_shown, sorted(files)):
            path, file = (here / name).as_posix(), Path(parent, name)
            if not skip(path) and file.is_file() and file.resolve().is_relative_to(root):
                yield path


def read_bytes(path: Path, name: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"{name}: {error.strerror}") from None


def _refuse(error: OSError) -> None:
    """A folder that cannot be listed must not be treated as empty."""
    raise InvalidInput(f"{error.filename}: {error.strerror}")
