"""PowerPoint: each slide's text, tables, charts and notes, under its number and title."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from hitherto.files.bundles import Allowance
from hitherto.files.documents import markdown
from hitherto.files.documents.libraries import reading, unpacked
from hitherto.files.reading import InputFile

_FURNITURE = ("SLIDE_NUMBER", "FOOTER", "DATE")


def read_slides(data: bytes, source: InputFile, allowance: Allowance) -> str:
    blocks, hidden, empty = [], [], []
    with reading("a PowerPoint file", source):
        import pptx

        for number, slide in enumerate(pptx.Presentation(unpacked(data, source, allowance)).slides, 1):
            if slide.element.get("show") in ("0", "false"):
                hidden.append(number)
            elif found := _slide(number, slide, source):
                blocks += found
            else:
                empty.append(number)
    for what, numbers in (("hidden slides", hidden), ("slides with no text", empty)):
        if numbers:
            source.note(f"skipped {what}: {markdown.numbered(numbers)}")
    return markdown.document(blocks)


def _slide(number: int, slide: Any, source: InputFile) -> list[str]:
    title = slide.shapes.title
    name = markdown.one_line(_text(title.text_frame)) if title is not None and title.has_text_frame else ""
    body = list(
        filter(None, _blocks([shape for shape in slide.shapes if not name or shape != title], source))
    )
    if _has_grid(slide):
        source.note(f"slide {number} has text boxes in rows and columns, which were read row by row")
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        body.append(markdown.paragraph(_text(notes)))
    if not name and not body:
        return []
    # A title with nothing under it is repeated as text, since no fact is read from a heading.
    cited = markdown.heading(1, f"slide {number}: {name}" if name else f"slide {number}")
    return [cited, *(body or [markdown.paragraph(name)])]


def _has_grid(slide: Any) -> bool:
    """Whether two rows have boxes side by side. Nothing says whether such boxes pair across or down."""
    boxes = [s for s in slide.shapes if s.has_text_frame and s.text_frame.text.strip() and s.height]
    rows = {
        a.top
        for a, b in combinations(boxes, 2)
        if abs((a.top or 0) - (b.top or 0)) < min(a.height, b.height) / 2
    }
    return len(rows) > 1


def _blocks(shapes: list[Any], source: InputFile) -> Iterator[str]:
    """In reading order. The file has them in the order in which they were drawn."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if shape.is_placeholder and shape.placeholder_format.type.name in _FURNITURE:
            continue
        if hasattr(shape, "shapes"):
            yield from _blocks(list(shape.shapes), source)
        elif shape.has_text_frame:
            yield markdown.paragraph(_text(shape.text_frame))
        elif getattr(shape, "has_table", False):
            yield markdown.table(_rows(shape.table))
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart, source)
        elif shape.element.tag.endswith("graphicFrame"):
            source.left_out["diagrams"] += 1


def _text(frame: Any) -> str:
    return "\n".join("".join(map(_run_text, each._p.content_children)) for each in frame.paragraphs)


def _run_text(run: Any) -> str:
    """Nothing for struck-out words, which without the line through them would seem to hold."""
    style = run.find("{*}rPr")
    marks = {} if style is None else style.attrib
    if marks.get("strike", "noStrike") != "noStrike":
        return ""
    return markdown.raised(run.text) if marks.get("baseline", "0")[:1] not in "0-" else str(run.text)


def _rows(table: Any) -> Iterator[list[str]]:
    """A cell that spans several rows is given in each."""
    above: dict[int, str] = {}
    for row in table.rows:
        above = {
            place: above.get(place, "") if cell._tc.vMerge else _text(cell.text_frame)
            for place, cell in enumerate(row.cells)
        }
        yield list(above.values())


def _chart(chart: Any, source: InputFile) -> Iterator[str]:
    if chart.has_title and chart.chart_title.has_text_frame:
        yield markdown.paragraph(chart.chart_title.text_frame.text)
    try:
        plots = [
            (list(plot.categories), {each.name: each.values for each in plot.series}) for plot in chart.plots
        ]
    except (ValueError, NotImplementedError):  # python-pptx does not know every kind
        plots = [([], {})]
    for categories, series in plots:
        source.left_out["charts"] += not categories
        values = (["" if v is None else f"{v:.15g}" for v in each] for each in series.values())
        if categories:
            yield markdown.table([["Category", *series], *zip(map(str, categories), *values, strict=False)])
