"""Blocks: small named texts that an agent edits, and keeps in its prompt."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from hitherto.auth.redaction import redact
from hitherto.errors import Conflict, InvalidInput, NotFound
from hitherto.graph.records import Note
from hitherto.graph.stores.base import Between, Reader, Writer
from hitherto.schemas.responses import Deleted
from hitherto.schemas.validation import Id, Input
from hitherto.services.access import GraphAccess
from hitherto.services.operations import operation

MAX_BLOCKS = 50

_PREFIX = "block/"
_DEFAULT_LIMIT, _MAX_LIMIT = 2000, 20_000

Text = Annotated[str, Field(max_length=_MAX_LIMIT)]


class Block(BaseModel):
    name: str
    text: str
    description: str = Field(description="Tells the agent what belongs in it.")
    limit: int = Field(description="The most characters that it may hold.")
    updated_at: datetime


class NewBlock(Input):
    text: Text
    description: Annotated[str, Field(max_length=500)] | None = Field(None, description="Default: as it was.")
    limit: int | None = Field(None, ge=1, le=_MAX_LIMIT, description="Default: as it was, or 2,000.")


class BlockEdit(Input):
    new: Text = Field(description="The text to put in.")
    old: Text = Field("", description="The exact text to replace. Leave it empty to add a line instead.")


@operation("GET /blocks", "reader")
def list_blocks(graph: GraphAccess) -> list[Block]:
    with graph.read() as reader:
        return read_blocks(reader)


@operation("PUT /blocks/{name}", "writer")
def set_block(graph: GraphAccess, name: Id, body: NewBlock) -> Block:
    return _change(graph, name, lambda block: block.model_copy(update=body.model_dump(exclude_none=True)))


@operation("PATCH /blocks/{name}", "writer")
def edit_block(graph: GraphAccess, name: Id, body: BlockEdit) -> Block:
    return _change(graph, name, lambda block: _edited(block, body))


@operation("DELETE /blocks/{name}", "writer")
def delete_block(graph: GraphAccess, name: Id) -> Deleted:
    def work(writer: Writer) -> None:
        if not writer.get(Note, _PREFIX + name):
            raise NotFound(f"there is no block {name!r}")
        writer.remove(Note, id=_PREFIX + name)
        writer.erased = True

    graph.write(work)
    graph.components.store.purge()
    return Deleted(deleted=name)


def read_blocks(reader: Reader) -> list[Block]:
    return [Block.model_validate(note.value) for note in reader.find(Note, "id", id=_ids(reader))]


def _change(graph: GraphAccess, name: str, change: Callable[[Block], Block]) -> Block:
    def work(writer: Writer) -> Block:
        block = change(_stored_or_empty(writer, name, now))
        if graph.components.settings.redact:
            block = block.model_copy(update=redact({"text": block.text, "description": block.description}))
        if len(block.text) > block.limit:
            raise InvalidInput(
                f"the block {block.name!r} would hold {len(block.text)} characters, and its limit is "
                f"{block.limit}: shorten it, or move details to long-term memory"
            )
        writer.put([Note(id=_PREFIX + block.name, value=block.model_dump(mode="json"))])
        return block

    now = graph.components.now()
    graph.create()
    return graph.write(work)


def _ids(reader: Reader) -> list[str]:
    return [id for (id,) in reader.rows(Note, ["id"], id=Between(_PREFIX, _PREFIX + "~"))]


def _stored_or_empty(reader: Reader, name: str, now: datetime) -> Block:
    if note := reader.get(Note, _PREFIX + name):
        return Block.model_validate(note.value | {"updated_at": now})
    if len(_ids(reader)) >= MAX_BLOCKS:
        raise InvalidInput(f"a graph holds at most {MAX_BLOCKS} blocks: delete one first")
    return Block(name=name, text="", description="", limit=_DEFAULT_LIMIT, updated_at=now)


def _edited(block: Block, edit: BlockEdit) -> Block:
    if not edit.old:
        return block.model_copy(update={"text": "\n".join(filter(None, [block.text, edit.new]))})
    if (places := block.text.count(edit.old)) != 1:
        raise Conflict(f"old: must stand exactly once in the block {block.name!r}, and stands {places} times")
    return block.model_copy(update={"text": block.text.replace(edit.old, edit.new)})
