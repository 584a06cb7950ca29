"""Guards the calls to the libraries of the `documents` extra."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from hitherto.errors import ConfigurationError, HithertoError
from hitherto.files.bundles import MIB, Allowance, list_members, open_zip, read_member
from hitherto.files.reading import InputFile

MAX_OFFICE_BYTES = 100 * MIB  # of XML, which takes some ten times as much memory once it is parsed


@contextmanager
def reading(what: str, source: InputFile) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise ConfigurationError(
            f"{source.name}: reading {what} needs the extra hitherto[documents]"
        ) from None
    except HithertoError:
        raise
    except Exception:  # a damaged file can raise nearly anything, from any depth of a library
        raise source.refusal(f"is damaged, or is not {what}") from None


def unpacked(data: bytes, source: InputFile, allowance: Allowance) -> io.BytesIO:
    """An Office file with its XML expanded here, within the limits, and its pictures left empty."""
    members = list_members(archive := open_zip(data, source), source)
    wanted = {path for path in members if path.lower().endswith((".xml", ".rels"))}
    size = sum(members[path].file_size for path in wanted)
    if size > MAX_OFFICE_BYTES:
        raise source.refusal(f"expands past the limit of {MAX_OFFICE_BYTES // MIB} MiB for a document")
    allowance.spend(size, source)
    source.left_out["pictures and embedded files"] += sum(
        "/media/" in path or "/embeddings/" in path for path in members
    )
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as plain:
        for path, member in members.items():
            plain.writestr(path, read_member(archive, member, source) if path in wanted else b"")
    return copy
