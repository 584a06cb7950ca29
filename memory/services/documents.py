"""Documents that are kept up to date: storing a new version ends the facts of the passages that it lost."""

from hitherto.auth.redaction import redact
from hitherto.graph.stores.base import Writer
from hitherto.ingest.documents import current_documents, revise
from hitherto.ingest.queue.backlog import check_backlog
from hitherto.ingest.queue.enqueue import accept
from hitherto.schemas.documents import Document, NewDocuments, Revised
from hitherto.services.access import GraphAccess
from hitherto.services.operations import operation


@operation("GET /documents", "reader")
def list_documents(graph: GraphAccess) -> list[Document]:
    with graph.read() as reader:
        return [Document(**vars(document)) for document in current_documents(reader)]


@operation("POST /documents", "writer")
def put_documents(graph: GraphAccess, body: NewDocuments, wait: bool) -> Revised:
    given, settings, now = body.documents, graph.components.settings, graph.components.now()
    if settings.redact:
        given = [d.model_copy(update=redact({"content": d.content, "metadata": d.metadata})) for d in given]
    versions = [document.to_version(now) for document in given]

    def work(writer: Writer) -> Revised:
        revisions = [revise(writer, version, now) for version in versions]
        new = [episode for gained, _ in revisions for episode in gained]
        check_backlog(writer, len(new), settings.max_backlog)
        ids = [episode.id for episode in accept(writer, new)]
        return Revised(ids=ids, ended=sum(lost for _, lost in revisions))

    graph.create()
    revised = graph.write(work)
    graph.wait_or_schedule(revised.ids, wait)
    return revised
