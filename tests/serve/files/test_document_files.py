import io
import sys
import zipfile
from datetime import date

import httpx
import pytest

from hitherto import Client, ConfigurationError, InvalidInput, Memory
from hitherto.files import bundles
from hitherto.files.documents import libraries
from hitherto.serve.files.syncing import DOCUMENTS, Folder, sync_folder
from hitherto.services.sources import files
from support.documents import need_extra, pdf, saved, zipped
from support.fakes import TableExtractor, WordEmbedder
from support.server import serving

LOCKED_OFFICE = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")


@pytest.fixture
def passages(read):
    need_extra()
    return lambda name, content: [e.content for e in read(name, content)]


@pytest.fixture
def quick(tmp_path):
    with Memory(tmp_path / "data", embedder=WordEmbedder(), extractor=TableExtractor(), workers=0) as memory:
        yield memory


def test_a_pdf_is_cited_by_page(passages, read):
    first = ["Refunds take thirty days, counted from the day on which the goods", "reach Köln.", "# 1 rule"]
    pages = [first, [], ["Returns are free."], ["Total: 12"]]
    data = pdf(*(lines and ["Acme handbook", *lines, f"Page {n} of 4"] for n, lines in enumerate(pages, 1)))
    assert passages("a.pdf", data) == [
        f"# a.pdf › page 1\n\nAcme handbook\n{first[0]} reach Köln.\n\n\\# 1 rule\nPage 1 of 4",
        "# a.pdf › page 3\n\nReturns are free.",
        "# a.pdf › page 4\n\nTotal: 12",
    ]
    assert read.notes[0].endswith("skipped pages with no text, which may be scans: 2")
    assert read.notes[1].endswith("left out lines that repeat a header or footer (4)")


def test_word(passages, read):
    import docx
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    document = docx.Document()
    document.add_heading("Policy", 1)
    document.add_heading("Refunds", 2)
    changed = document.add_paragraph("They take ")._p
    changed.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>30</w:delText></w:r></w:del>"))
    changed.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>14 days.</w:t></w:r></w:ins>"))
    document.add_paragraph("Keep the receipt", "List Bullet").add_run("secret").font.hidden = True
    document.add_heading("Prices", 1)
    table = document.add_table(3, 2)
    for cell, text in zip(table._cells, ["Plan", "Price", "Pro", "$5", "", "$50"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    document.add_comment(document.paragraphs[0].runs, "Check this")
    assert passages("a.docx", saved(document)) == [
        "# a.docx › Policy › Refunds\n\nThey take 14 days.\n\n- Keep the receipt",
        "# a.docx › Prices\n\n| Plan | Price |\n| --- | --- |\n| Pro | $5 |\n| Pro | $50 |",
    ]
    assert "comments (1)" in read.notes[0]

    meeting = docx.Document()
    for turn in ("Mia Chen   0:03\nI moved to York.", "Tom   0:09\nI work at Acme."):
        meeting.add_paragraph(turn)
    assert [e.speaker for e in read("meeting.docx", saved(meeting))] == ["Mia Chen", "Tom"]
    [prose] = read("meeting.docx", saved(meeting), format="text")
    assert "I work at Acme." in prose.content and prose.metadata["transcript"] is False


def test_a_transcript_in_a_document_keeps_its_speakers_apart(passages, quick):
    turns = ["Mia: I moved to York last spring, after many years in the south.", "Tom: I work at Acme."]
    assert "\nTom: I work" in passages("a.pdf", pdf(turns))[0]
    for name, data in (("a.pdf", pdf(turns[:1], turns[1:])), ("a.html", "<p>".join(turns).encode())):
        [note] = quick.graph("test").add_file(data, name=name, replace=True, wait=False).notes
        assert "gives no facts" in note


def test_struck_out_words_are_left_out_and_a_power_stays_one(passages):
    import docx
    import pptx

    document = docx.Document()
    line = document.add_paragraph()
    line.add_run("£50").font.strike = True
    line.add_run("£40 for 10")
    line.add_run("6").font.superscript = True
    assert passages("a.docx", saved(document)) == ["# a.docx\n\n£40 for 10⁶"]

    deck = pptx.Presentation()
    line = deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text_frame.paragraphs[0]
    for text, marks in (("£50", {"strike": "sngStrike"}), ("£40 for 10", {}), ("6", {"baseline": "30000"})):
        run = line.add_run()
        run.text = text
        run.font._rPr.attrib.update(marks)
    assert passages("a.pptx", saved(deck)) == ["# a.pptx › slide 1\n\n£40 for 10⁶"]


@pytest.mark.parametrize("shown", [0, 90, 180, 270])
@pytest.mark.parametrize("drawn", [0, 90])
def test_a_turned_page_keeps_the_order_of_its_lines(passages, shown, drawn):
    import pypdfium2

    document, saved_to = pypdfium2.PdfDocument(pdf(["Mia leads sales.", "Tom leads support."])), io.BytesIO()
    page = document[0]
    if drawn:
        for each in list(page.get_objects()):
            each.transform(pypdfium2.PdfMatrix(0, 1, -1, 0, 842, 0))
        page.gen_content()
    page.set_rotation(shown)
    document.save(saved_to)
    assert passages("a.pdf", saved_to.getvalue())[0].split("\n\n")[1:] == [
        "Mia leads sales.",
        "Tom leads support.",
    ]


def test_text_boxes_in_a_grid_get_a_note(passages, read):
    import pptx

    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    for place, text in enumerate(["Mia", "Tom", "Sales", "Support"]):
        shapes.add_textbox(100 * (place % 2), 100 * (place // 2), 90, 90).text = text
    passages("a.pptx", saved(deck))
    assert read.notes[0].endswith("slide 1 has text boxes in rows and columns, which were read row by row")


def test_a_slides_merged_cell_belongs_to_each_of_its_rows(passages):
    import pptx

    deck = pptx.Presentation()
    table = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_table(3, 2, 0, 0, 90, 90).table
    for cell, text in zip(table.iter_cells(), ["Team", "Name", "Sales", "Mia", "", "Tom"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    assert passages("a.pptx", saved(deck))[0].endswith("| Sales | Mia |\n| Sales | Tom |")


def test_words_footnotes_and_text_boxes(passages):
    import docx
    from docx.opc.packuri import PackURI
    from docx.opc.part import Part
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    def said(text):
        return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"

    document, w = docx.Document(), nsdecls("w")
    notes = f'<w:footnotes {w}><w:footnote w:id="2">{said("Or 7.")}</w:footnote></w:footnotes>'
    part = Part(PackURI("/word/footnotes.xml"), "application/xml", notes.encode(), document.part.package)
    document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    run = document.add_paragraph().add_run("It takes 14 days.")._r
    run.append(parse_xml(f'<w:footnoteReference {w} w:id="2"/>'))
    box = f"<w:txbxContent>{said('Ask Mia.')}</w:txbxContent>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    run.append(parse_xml(f'<mc:AlternateContent {w} xmlns:mc="urn:mc">{both}</mc:AlternateContent>'))
    assert passages("a.docx", saved(document)) == ["# a.docx\n\nIt takes 14 days. [Or 7.]\nAsk Mia."]


def test_powerpoint(passages, read):
    import pptx
    from pptx.chart.data import CategoryChartData

    deck = pptx.Presentation()
    hidden, slide = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    hidden.shapes.title.text, slide.shapes.title.text = "Old", "Sales"
    hidden.element.set("show", "0")
    figures = CategoryChartData()
    figures.categories = ["York"]
    figures.add_series("Units", [12])
    slide.shapes.add_chart(pptx.enum.chart.XL_CHART_TYPE.PIE, 0, 900, 9, 9, figures)
    slide.shapes.add_group_shape().shapes.add_textbox(0, 100, 9, 9).text = "They rose."
    slide.notes_slide.notes_text_frame.text = "Thank Mia."
    chart = "| Category | Units |\n| --- | --- |\n| York | 12 |"
    assert passages("a.pptx", saved(deck)) == [
        f"# a.pptx › slide 2: Sales\n\nThey rose.\n\n{chart}\n\nThank Mia."
    ]
    assert "hidden slides: 1" in read.notes[0]


def test_excel(passages, read):
    import openpyxl

    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Plans"
    for row in [
        ["Plan", "Price", "Tax", "Code", "From"],
        *([f"P{n}", 5.5, 0.2, 7, date(2025, 3, 4)] for n in range(30)),
    ]:
        sheet.append(row)
    for cell, style in (("B2", '"£"#,##0.00'), ("C2", "0%"), ("D2", "000")):
        sheet[cell].number_format = style
    sheet["B40"] = "=SUM(B2:B31)"
    book.create_sheet("Old").sheet_state = "hidden"
    chat = book.create_sheet("Chat")
    for row in (["Date", "Speaker", "Text"], [date(2025, 3, 4), "Mia", "I moved."]):
        chat.append(row)
    message, *tables = passages("a.xlsx", saved(book))
    assert message == "I moved." and "| P0 | £5.50 | 20% | 007 | 2025-03-04 |" in tables[0]
    assert len(tables) > 1 and all(each.startswith("# a.xlsx › Plans\n\n| Plan | Price |") for each in tables)
    assert "hidden sheets: Old" in read.notes[0] and "never saved (1)" in read.notes[1]


def test_html(read):
    page = (
        '<html><head><meta charset="windows-1251"><title>Помощь</title><script>x = "<p>no"</script></head>'
        "<nav><a href=/>Home</a></nav><h2>Refunds<a href=#r>¶</a></h2>"
        "<p>They take <s>30</s> <b>14</b>&nbsp;da<i>ys</i>."
        "<p hidden>Draft<ul><li>10<sup>3</sup> &lt; x<li>Tea</ul><h2>Prices</h2><table><tr><th>Plan<th>Price"
        "<tr><td rowspan=2>Pro<td>$5<tr><td>$50</table><pre># code\n\nx</pre><footer>Cookies</footer>"
    )
    assert [e.content for e in read("help", page.encode("cp1251"))] == [
        "# help › Помощь › Refunds\n\nThey take 14 days.\n\n- 10^3 < x\n\n- Tea",
        "# help › Помощь › Prices\n\n| Plan | Price |\n| --- | --- |\n| Pro | $5 |\n| Pro | $50 |"
        "\n\n````\n# code\n\nx\n````",
    ]
    assert read("deep.html", "<div><b>" * 600 + "Deep.")[0].content.endswith("Deep.")


def test_a_header_of_several_rows(read):
    rows = [
        ["Prices"],
        ["Printed:", "today"],
        ["Place", "Pro", ""],
        ["name", "cost", "tax"],
        ["", "$", "%"],
        ["York", 5, 2],
    ]
    page = "<table>" + "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows)
    assert read("a.html", page)[0].content.split("\n\n")[1:] == [
        "Prices",
        "Printed: today",
        "| Place name | Pro cost ($) | Pro tax (%) |\n| --- | --- | --- |\n| York | 5 | 2 |",
    ]


def locked_zip():
    data = bytearray(zipped({"a.md": "Hi"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", pdf([], ["7"]), "may be a scan"),
        ("a.pdf", pdf(["Secret"], locked=True), "is encrypted"),
        ("a.pdf", b"%PDF-1.7", "is damaged"),
        ("a.docx", LOCKED_OFFICE, "is encrypted"),
        ("a.doc", LOCKED_OFFICE[:8], "old Office format"),
        ("a.docx", zipped({"a": ""}), "is not a Word document"),
        ("a.xlsx", zipped({"a": ""})[:-9], "cut short"),
        ("a.html", "<script>render()</script>", "holds no text"),
        ("messages.html", '<div class="message default clearfix">Hi</div>', "export it as JSON"),
        ("a.zip", locked_zip(), "is encrypted"),
        ("a.zip", zipped({"b.zip": zipped({"a.md": "Hi"})}), "holds no file that ends in"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(passages, name, content, cause):
    with pytest.raises(InvalidInput, match=f"{name}: .*{cause}"):
        passages(name, content)


def test_archives_have_limits(passages, quick, monkeypatch):
    monkeypatch.setattr(files, "MAX_EXPANDED_BYTES", 1 << 20)
    monkeypatch.setattr(libraries, "MAX_OFFICE_BYTES", 1 << 20)
    graph, half = quick.graph("g"), " " * 600_000
    with pytest.raises(InvalidInput, match="expands past the limit of 1 MiB"):
        graph.add_file(zipped({"a.md": half, "b.md": half}), wait=False)
    assert graph.add_file(zipped({"a.md": "Hi", "film.mp4": half * 2}), wait=False).added == 1
    with pytest.raises(InvalidInput, match="limit of 1 MiB for a document"):
        passages("a.docx", zipped({"word/document.xml": half * 2}))

    understated = bytearray(zipped({"a.md": half}))
    understated[(at := understated.index(b"PK\x01\x02") + 24) : at + 4] = (9).to_bytes(4, "little")
    with pytest.raises(InvalidInput, match=r"is damaged at a\.md"):
        passages("a.zip", bytes(understated))
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.md", "Hi")
    with pytest.raises(InvalidInput, match="other than deflate"):
        passages("a.zip", packed.getvalue())
    monkeypatch.setattr(bundles, "MAX_MEMBERS", 1)
    with pytest.raises(InvalidInput, match="more than 1 files"):
        passages("a.zip", zipped({"a.md": "", "b.md": ""}))
    monkeypatch.setattr(files, "MAX_EPISODES", 1)
    with pytest.raises(InvalidInput, match="limit of 1 episodes"):
        graph.add_file(b"One.\n\nTwo.", wait=False)


def test_among_other_files_what_cannot_be_read_is_listed(passages, read):
    assert passages("a.zip", zipped({"a.md": "Hi.", "scan.pdf": pdf([]), "CODEOWNERS": "* @mia"})) == ["Hi."]
    assert "scan.pdf: has no text" in read.notes[0] and "CODEOWNERS: skipped" in read.notes[1]


def test_without_the_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(
        ConfigurationError, match=r"a\.pdf: reading a PDF needs the extra hitherto\[documents\]"
    ):
        read("a.pdf", pdf(["Hi"]))


def test_sync_reads_documents_and_lists_the_rest(quick, write):
    need_extra()
    for name, content in {
        "CODEOWNERS": "*",
        "scan.pdf": pdf([]),
        "a.html": "<p>Hi",
        "b.pdf": pdf(["Old"]),
    }.items():
        path = write(name, content).parent
    write("call.md", "Mia: I moved.\nTom: I did not.")
    graph, folder = quick.graph("g"), Folder(path, "docs", DOCUMENTS, (), None, None, 0)
    report = sync_folder(graph, folder)
    assert (report.added, report.skipped, report.unread) == (3, ["CODEOWNERS"], [])
    assert "call.md: is a conversation" in report.notes[0] and "scan.pdf: has no text" in report.notes[1]
    write("b.pdf", pdf(["New"]))
    assert sync_folder(graph, folder).changed == 1
    assert graph.episodes(newest_first=True).episodes[0].content == "# docs/b.pdf › page 1\n\nNew"
    write("b.pdf", pdf(["New"], locked=True))
    report = sync_folder(graph, folder)
    assert "encrypted" in report.unread[0] and report.removed == 0


def test_sync_adds_the_new_messages_of_conversations(quick, write):
    chat, graph = "25/03/2025, 09:00 - Mia: I moved.\n", quick.graph("g")
    graph.put_documents([{"name": "docs/chat.txt", "content": chat}], wait=False)  # as it was once kept
    write("a.eml", "From: Tom <t@example.com>\nDate: 25 Mar 2025 09:00 +0000\n\nHello.")
    write("slack/users.json", '[{"id": "U1", "name": "ida"}]')
    write(
        "slack/general/2025-03-25.json",
        '[{"type": "message", "user": "U1", "text": "Hi", "ts": "1742893200"}]',
    )
    write("unclear.txt", "03/04/2025, 09:00 - Ben: Hi")
    folder = Folder(write("chat.txt", chat).parent, "docs", (*DOCUMENTS, "*.json"), (), None, None, 0)
    report = sync_folder(graph, folder)
    assert (report.messages, report.removed, graph.documents()) == (3, 1, [])
    assert {e.speaker for e in graph.episodes().episodes if e.kind == "message"} == {"Mia", "Tom", "ida"}
    assert "--date-order" in report.unread[0]
    write("chat.txt", f"{chat}26/03/2025, 09:00 - Tom: Where?")
    assert sync_folder(graph, folder).messages == 1


def test_upload(quick, write):
    chat = b"03/04/2025, 09:00 - Mia: I moved to York."
    with serving(quick) as url, Client(url) as client, httpx.Client(base_url=url, trust_env=False) as api:
        graph = client.graph("g")
        with pytest.raises(InvalidInput, match=r"chat\.txt, line 1: .* give date_order=dmy for 3 April"):
            graph.add_file(write("chat.txt", chat), wait=False)
        (id,) = graph.add_file(chat, date_order="dmy", timezone="+02:00", wait=False).ids
        assert (graph.episode(id).speaker, graph.episode(id).at.timestamp()) == ("Mia", 1743663600)

        sent = api.post("/v1/graphs/g/files", files={"file": ("a.zip", zipped({"a.md": "Hi.", "b.png": ""}))})
        assert (sent.status_code, sent.json()["added"]) == (202, 1)
        assert sent.json()["notes"] == ["a.zip/b.png: skipped, as files of its kind are not read"]
        assert api.post("/v1/graphs/g/files?name=a.md", content=b"Hi.").json()["added"] == 0
        assert api.post("/v1/graphs/g/files?column=content=Said", json={"Said": "Yes"}).json()["added"] == 1
        assert api.post("/v1/graphs/g/files?timezone=Mars", content=b"Hi.").status_code == 422

        versions = [
            graph.add_file(v, name="faq.html", replace=True, wait=False) for v in (b"<p>30", b"<p>14")
        ]
        assert [(each.added, each.ended) for each in versions] == [(1, 0), (1, 1)]
        with pytest.raises(InvalidInput, match="without `replace`"):
            graph.add_file(chat, name="chat.txt", replace=True)
        with pytest.raises(InvalidInput, match="holds no text"):
            graph.add_file(b"", name="faq.html", replace=True)
