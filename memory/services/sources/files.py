"""A file that is sent whole, and read as `hitherto ingest` or `hitherto sync` would read it."""

import re
from contextlib import suppress

from hitherto.errors import InvalidInput, NotFound
from hitherto.files.batch import FileBatch
from hitherto.files.bundles import MIB, Allowance
from hitherto.files.formats import to_document
from hitherto.files.reading import InputFile
from hitherto.graph.records import Episode
from hitherto.schemas.documents import NewDocuments
from hitherto.schemas.files import AddedFile, FileOptions
from hitherto.services.access import GraphAccess
from hitherto.services.documents import put_documents
from hitherto.services.operations import operation
from hitherto.services.sources.transcripts import store_episodes

# Lower than a command's, since a server holds the file in memory, and stores it in one transaction.
MAX_EXPANDED_BYTES = 128 * MIB
MAX_EPISODES = 20_000

_FLAG = re.compile(r"--(date-order|encoding|column|format|timezone)\b( (?=\w+=|dmy|mdy|ymd|text\b))?")


@operation("POST /files", "writer")
def add_file(graph: GraphAccess, body: bytes, options: FileOptions, wait: bool) -> AddedFile:
    try:
        added = (_replace if options.replace else _add)(graph, body, options, wait)
    except InvalidInput as error:
        raise InvalidInput(_as_parameters(str(error))) from None
    return added.model_copy(update={"notes": list(map(_as_parameters, added.notes))})


def _add(graph: GraphAccess, data: bytes, options: FileOptions, wait: bool) -> AddedFile:
    name, batch = options.name or "upload", FileBatch(options.for_reading(), MAX_EXPANDED_BYTES, MAX_EPISODES)
    batch.add_file(name, data)
    entries, notes = batch.finish(graph.components.now())
    with suppress(NotFound), graph.read() as reader:
        entries = [entry.unstored(lambda id: reader.by_id(Episode, [id]).get(id)) for entry in entries]
    added = store_episodes(graph, [entry.episode for entry in entries], wait)
    return AddedFile(ids=added.ids, added=added.added, notes=notes)


def _replace(graph: GraphAccess, data: bytes, options: FileOptions, wait: bool) -> AddedFile:
    if not options.name:
        raise InvalidInput("name: is needed with `replace`")
    source = InputFile(options.name, options.for_reading())
    document = to_document(options.name, data, source, Allowance(MAX_EXPANDED_BYTES))
    if document is None:
        raise source.refusal(
            "is a conversation or an archive, and has no versions: send it without `replace`"
        )
    if not document.content.strip():
        raise source.refusal("holds no text")  # an upload that was cut off must not end the document
    document.speaker = options.speaker
    revised = put_documents(graph, NewDocuments(documents=[document]), wait)
    return AddedFile(ids=revised.ids, added=len(revised.ids), ended=revised.ended, notes=source.report())


def _as_parameters(message: str) -> str:
    """The readers name the command's options: `--date-order dmy` is `date_order=dmy` here."""
    return _FLAG.sub(lambda flag: flag[1].replace("-", "_") + ("=" if flag[2] else ""), message)
