"""Read the first page of a PDF attachment: its text, its links and how it looks. No script in it runs."""

import ctypes
import threading
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from ..mail import Picture
from .content import Content
from .links import link_to, links_in
from .pictures import SCAN_SIDE, qr_links, thumbnail
from .squeeze import HEAD, squeeze

MAX_PDFS = 3
MAX_PDF_LINKS = 200

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe, even across documents.


def read_pdfs(content: Content) -> list[Picture]:
    """A picture of each first page. Text, links and marks are added to `content`."""
    pictures = []
    for name, data in content.pdfs[:MAX_PDFS]:
        try:
            with _ONE_AT_A_TIME, closing(pdfium.PdfDocument(data)) as document:
                page = document[0]
                text_page = page.get_textpage()
                text = squeeze(text_page.get_text_range(0, min(text_page.count_chars(), 4 * HEAD)))
                content.texts.append(text)
                content.links += links_in(text) + [link for url in _urls(document, page) if (link := link_to(url, 1))]
                image = page.render(scale=SCAN_SIDE / max(page.get_size())).to_pil().convert("RGB")
        except (pdfium.PdfiumError, ValueError, ZeroDivisionError):  # Damaged, encrypted or without area.
            content.marks.add("PDF_UNREAD")
            continue
        content.links += qr_links(image)
        pictures.append(Picture(thumbnail(image), image.width, image.height, image.width * image.height, name))
    return pictures


def _urls(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> list[str]:
    urls: list[str] = []
    position, link, buffer = ctypes.c_int(0), pdfium_c.FPDF_LINK(), ctypes.create_string_buffer(8192)
    while len(urls) < MAX_PDF_LINKS and pdfium_c.FPDFLink_Enumerate(page, position, link):
        length = pdfium_c.FPDFAction_GetURIPath(document, pdfium_c.FPDFLink_GetAction(link), buffer, len(buffer))
        urls.append(buffer.value.decode("utf-8", "replace") if 0 < length <= len(buffer) else "")
    return urls
