"""Makes archives and documents in memory."""

import io
import json
import zipfile
from importlib.util import find_spec

from support.needs import need


def need_extra():
    need(find_spec("pypdfium2") and find_spec("docx"), "the documents extra is not installed")


def zipped(files):
    """A value that is neither text nor bytes is written as JSON."""
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return data.getvalue()


def saved(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


def pdf(*pages, locked=False):
    """Each page is a list of lines. One with none has only a drawing, as a scan has only a picture."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>"
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>",
    ]
    for lines in pages:
        drawn = f"BT /F 11 Tf 14 TL 50 780 Td {''.join(f'({line}) Tj T* ' for line in lines)}ET 9 9 9 9 re f"
        page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources{font}"
        objects.append(f"<<{page}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream")
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    lock = "/Encrypt 3 0 R/ID[<00><00>]" if locked else ""
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{lock}>>\nstartxref\n{len(text)}\n%%EOF\n"
    return (text + table + trailer).encode("cp1252")
