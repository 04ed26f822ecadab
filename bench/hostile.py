"""Messages made to be slow or large. Each takes a size of 1 or 10, and carries a spam pitch that must not be lost."""

import base64
import io
import struct
import zlib
from collections.abc import Callable
from functools import cache

import numpy as np
from PIL import Image

HEAD = b"From: PayPal Security <alert@paypal-verify-now.top>\nSubject: Your account has been suspended\n"
PITCH = b"Verify your password within 24 hours or your account will be closed: http://login.xkqzvbtw.icu/verify\n"


def plain(body: bytes, headers: bytes = b"") -> bytes:
    return HEAD + headers + b"\n" + body + b" " + PITCH


def html(markup: bytes) -> bytes:
    return plain(markup, b"Content-Type: text/html\n")


def parts(*contents: bytes) -> bytes:
    joined = b"".join(b"--b\n" + content + b"\n" for content in [*contents, b"\n" + PITCH])
    return HEAD + b"Content-Type: multipart/mixed; boundary=b\n\n" + joined + b"--b--\n"


def attachment(data: bytes) -> bytes:
    return b"Content-Type: application/octet-stream\nContent-Transfer-Encoding: base64\n\n" + base64.encodebytes(data)


def nested(depth: int, inner: bytes = b"") -> bytes:
    levels = (b"Content-Type: multipart/mixed; boundary=n%dn\n\n--n%dn\n" % (n, n) for n in range(depth))
    return HEAD + b"".join(levels) + b"\n" + inner + PITCH


def encoded(image: Image.Image, kind: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@cache
def blank_png(side: int, channels: int = 0) -> bytes:
    """Black, one bit a pixel or RGBA."""

    def chunk(body: bytes) -> bytes:
        return struct.pack("!I", len(body) - 4) + body + struct.pack("!I", zlib.crc32(body))

    deflate, row = zlib.compressobj(), bytes(1 + (side * channels or (side + 7) // 8))
    data = b"".join(deflate.compress(row) for _ in range(side)) + deflate.flush()
    header = struct.pack("!IIBBBBB", side, side, *((8, 6) if channels else (1, 0)), 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + data) + chunk(b"IEND")


def gif(frames: int) -> bytes:
    first, *rest = (Image.new("L", (200, 200), number % 2 * 255) for number in range(frames))
    return encoded(first, "GIF", save_all=True, append_images=rest)


def noise(seed: int, side: int) -> bytes:
    pixels = np.random.default_rng(seed).integers(0, 2, (side // 4, side // 4), np.uint8) * 255
    return encoded(Image.fromarray(pixels).resize((side, side), Image.Resampling.NEAREST).convert("1"), "PNG")


def busy_pdf(strokes: int) -> bytes:
    stream = zlib.compress(b"0 0 m 595 842 l 0 842 l S\n" * strokes)
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>\n"
    ) % (len(stream), stream)


CASES: dict[str, Callable[[int], bytes]] = {
    "5,000 nested parts": lambda n: nested(500 * n),
    "300,000 parts": lambda n: parts(*[b"\nx"] * 30_000 * n),
    "990 HTML parts": lambda n: parts(*[b"Content-Type: text/html\n\n" + b"<div>x" * 1500] * 99 * n),
    "990 parts of 900 headers": lambda n: parts(*[b"A: b\n" * 900 + b"\nx"] * 99 * n),
    "9 MB under 49 levels": lambda n: nested(49, b"\n--n1\n--n2" * 90_000 * n),
    "9 MB of closing boundaries": lambda n: parts(b"\n" + b"--b--\n--bb\n" * 80_000 * n),
    "300,000 nested tags": lambda n: html(b"<div>" * 30_000 * n),
    "3,000 unclosed formatting tags": lambda n: html(
        b"<p>" + b"".join(b"<b id=%d>" % i for i in range(300 * n)) + b"<p>x" * 290 * n
    ),
    "5,000 nested hidden tags": lambda n: html(
        b"<div style='font-size:0'>hidden words " * 500 * n + b"<p style='font-size:9px'>"
    ),
    "5,000 nested links": lambda n: html(b"<table><td><a href='http://a.example'>words " * 190 * n),
    "100,000 links": lambda n: html(
        b"".join(b"<a href='http://h%d.example.com/'>x</a>" % i for i in range(10_000 * n))
    ),
    "100,000 style rules": lambda n: html(b"<style>" + b"p b i{display:none}" * 10_000 * n + b"</style><p>"),
    "a tag of 200,000 attributes": lambda n: html(b"<p " + b" ".join(b"a%d" % i for i in range(20_000 * n)) + b">"),
    "a 9 MB line": lambda n: plain(b"x" * 900_000 * n),
    "9 MB of blank lines": lambda n: plain(b"\n" * 450_000 * n),
    "9 MB of unlabelled bytes": lambda n: plain(np.random.default_rng(0).bytes(900_000 * n)),
    "9 MB of base64 padding": lambda n: parts(b"Content-Transfer-Encoding: base64\n\n" + b"IA==" * 225_000 * n),
    "a header of 25,000 semicolons": lambda n: plain(b"", b"Content-Type: text/plain" + b";" * 2500 * n + b"\n"),
    "5,000 forged X-Spam headers": lambda n: plain(b"", b"X-Spam-Flag: NO\n" * 500 * n),
    "a PNG of 4 gigapixels": lambda n: parts(attachment(blank_png(20_000 if n == 1 else 63_000))),
    "a transparent PNG of 39 megapixels": lambda n: parts(attachment(blank_png(1980 if n == 1 else 6250, 4))),
    "a GIF of 5,000 frames": lambda n: parts(attachment(gif(500 * n))),
    "30 pictures like QR codes": lambda n: parts(*(attachment(noise(seed, 1100)) for seed in range(3 * n))),
    "a PDF of a million strokes": lambda n: parts(attachment(busy_pdf(100_000 * n))),
}
