"""What goes with a file that is uploaded. These are also the route's query and reply."""

from typing import Annotated

from pydantic import Field

from hitherto.files.fields import parse_columns
from hitherto.files.reading import Format, Options, parse_zone
from hitherto.schemas.requests import Label
from hitherto.schemas.responses import Added
from hitherto.schemas.validation import Input, Name
from hitherto.text.dates.written import DateOrder

_Short = Annotated[str, Field(max_length=200)]


class FileOptions(Input):
    name: Label | None = Field(None, description="Such as handbook.pdf. It tells the format, and is cited.")
    replace: bool = Field(False, description="Keep it as the document of this name, whose last version ends.")
    format: Format | None = Field(None, description="Default: by its name, or else its content.")
    encoding: _Short | None = Field(None, description="Default: UTF-8, UTF-16 or Windows-1252.")
    date_order: DateOrder | None = Field(None, description="How to read 03/04/2025.")
    timezone: _Short = Field("UTC", description="Of times that name none.")
    column: list[_Short] = Field([], description="FIELD=NAME: the column or key that holds a field.")
    speaker: _Short | None = Field(None, description='Who "I" is, if the file does not say.')
    thread: Name | None = Field(None, description="For episodes that name none.")

    def for_reading(self) -> Options:
        zone, columns = parse_zone(self.timezone), parse_columns(self.column)
        return Options(self.format, self.encoding, self.date_order, zone, self.speaker, self.thread, columns)


class AddedFile(Added):
    ended: int = Field(0, description="With `replace`, how many passages of the last version ended.")
    notes: list[str] = Field(description="What was assumed, and whatever was skipped.")
