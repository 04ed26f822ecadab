"""Draw the harmless pictures that public sets lack: shop banners, buttons, pages of documents and QR codes.

Without them, any picture with writing in it looks like spam.
"""

import colorsys
import io
import itertools
import textwrap
from collections.abc import Iterator
from pathlib import Path
from random import Random

import matplotlib
import numpy as np
import zxingcpp
from PIL import Image, ImageDraw, ImageFont, ImageOps

from spamlens.mail import Mail, Picture
from spamlens.reading.pictures import thumbnail

from .distortion import as_jpeg
from .sets import Sample

SOURCE = "drawn"

_FONTS = [
    "DejaVuSans",
    "DejaVuSans-Bold",
    "DejaVuSerif",
    "STIXGeneral",
    "STIXGeneralBol",
    "STIXGeneralItalic",
    "cmss10",
]
_OFFERS = ["-20%", "-50%", "30% OFF", "SALE", "NEW", "19,99", "$49", "2 for 1", "-70%"]
Colour = tuple[int, ...]


def drawn_samples(count: int, ham: list[Sample], seed: int) -> Iterator[Sample]:
    """`count` pictures, with words and photographs taken from the good mail."""
    rng = Random(seed)
    texts = [s.mail for s in ham if s.mail.subject.isascii() and len(s.mail.subject) > 8 and s.mail.body.isascii()]
    texts = [mail for mail in texts if len(mail.body) > 200] or [
        Mail("Our spring range", "Thank you for your order. " * 20)
    ]
    photos = [p.image for s in ham for p in s.mail.pictures if p.image.entropy() > 8.6 and min(p.image.size) > 120]
    for number in range(count):
        mail = rng.choice(texts)
        image = rng.choices([_code, _page, _cards, _collage, _product, _banner], [4, 10, 20, 12, 16, 38])[0](
            mail, photos, rng
        )
        small = Image.open(io.BytesIO(as_jpeg(thumbnail(image), rng.randint(70, 92)))).convert("RGB")
        picture = Picture(small, image.width, image.height, image.width * image.height)
        yield Sample(Mail(pictures=(picture,)), False, SOURCE, "firm", campaign=number)


def _font(rng: Random, size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if rng.random() < 0.35:
        return ImageFont.load_default(size)
    return ImageFont.truetype(Path(matplotlib.get_data_path()) / "fonts" / "ttf" / f"{rng.choice(_FONTS)}.ttf", size)


def _colour(rng: Random, light: bool) -> Colour:
    if rng.random() < 0.4:
        return (rng.randint(240, 255) if light else rng.randint(0, 50),) * 3
    lightness = rng.uniform(0.78, 0.96) if light else rng.uniform(0.15, 0.5)
    return tuple(int(255 * part) for part in colorsys.hls_to_rgb(rng.random(), lightness, rng.uniform(0.2, 0.95)))


def _banner(mail: Mail, photos: list[Image.Image], rng: Random) -> Image.Image:
    width, height, light = 600, rng.choice([70, 100, 150, 220, 300, 400, 600, 750]), rng.random() < 0.6
    image, ink = Image.new("RGB", (width, height), _colour(rng, light)), _colour(rng, not light)
    left, right, top = 0, width, 0
    if photos and height > 140 and rng.random() < 0.7:
        box = rng.choice(
            [(0, 0, width, height), (0, 0, 280, height), (320, 0, width, height), (110, 10, 490, height // 2)]
        )
        image.paste(ImageOps.fit(rng.choice(photos), (box[2] - box[0], box[3] - box[1])), box[:2])
        left, right, top = 280 * (box[2] == 280), 320 if box[0] == 320 else width, box[3] * (box[0] == 110)
    lines = [(line, 1.0) for line in textwrap.wrap(mail.subject, rng.randint(14, 30))[:2]]
    if height > 100:
        lines = [(rng.choice(_OFFERS), 2.2)] * (rng.random() < 0.5) + lines
        lines += [(line, 0.5) for line in textwrap.wrap(mail.body[:200], 44)[: rng.randint(0, 3)]]
    button = height > 140 and rng.random() < 0.6
    size = min((right - left) / rng.uniform(12, 20), (height - top) / (1.5 * sum(s for _, s in lines) + 1 + 2 * button))
    y = top + (height - top - 1.3 * size * (sum(s for _, s in lines) + 1.6 * button)) / 2
    draw, middle, shout, style = ImageDraw.Draw(image), (left + right) / 2, rng.random() < 0.5, rng.random()
    for line, scale in lines:
        font = _font(Random(style), max(size * scale, 6))
        draw.text((middle, y), line.upper() if shout and scale >= 1 else line, ink, font, anchor="ma")
        y += 1.3 * size * scale
    if button:
        draw.rounded_rectangle(
            (middle - 3 * size, y + size / 2, middle + 3 * size, y + 1.9 * size), rng.choice([0, size]), ink
        )
        label = mail.body[:12].upper()
        draw.text((middle, y + 1.2 * size), label, _colour(rng, light), _font(rng, max(size * 0.6, 6)), anchor="mm")
    return image


def _cards(mail: Mail, photos: list[Image.Image], rng: Random) -> Image.Image:
    """Headed paragraphs in neat boxes, as in reviews and instructions."""
    columns, rows, height = rng.choice([1, 1, 2]), rng.randint(1, 3), rng.randint(130, 260)
    ground, fill, accent, ink = (_colour(rng, light) for light in (rng.random() < 0.85, True, False, False))
    image, width, style = Image.new("RGB", (600, rows * height), ground), 600 // columns, rng.random()
    draw, size, margin = ImageDraw.Draw(image), height / rng.uniform(7, 11), rng.randint(0, 20)
    lines = iter(textwrap.wrap(mail.body * 3, int(width / size * 1.45)))
    for left, top in itertools.product(range(0, 600, width), range(0, rows * height, height)):
        draw.rounded_rectangle((left + margin, top + margin, left + width - margin, top + height - margin), 14, fill)
        middle, heading = left + width / 2, " ".join(next(lines, "").split()[:3]).upper()
        draw.text((middle, top + 1.3 * size), heading, accent, _font(Random(-style), size * 1.15), anchor="ma")
        for row, line in enumerate(itertools.islice(lines, rng.randint(2, 3))):
            draw.text((middle, top + (3 + 1.25 * row) * size), line, ink, _font(Random(style), size), anchor="ma")
        if rng.random() < 0.5:
            draw.regular_polygon((left + 2 * size, top + 2 * size, size * 0.7), rng.choice([5, 30]), fill=accent)
    return image


def _collage(mail: Mail, photos: list[Image.Image], rng: Random) -> Image.Image:
    """Several banners side by side, like a shelf of covers or products."""
    columns, rows, gap = rng.randint(2, 3), rng.randint(1, 2), rng.choice([0, 8, 30])
    image = Image.new("RGB", (600, 280 * rows), _colour(rng, True))
    for left, top in itertools.product(range(0, 600, 600 // columns), range(0, image.height, 280)):
        tile = ImageOps.fit(_banner(mail, photos, rng), (600 // columns - 2 * gap, 280 - 2 * gap))
        image.paste(tile, (left + gap, top + gap))
    return image


def _product(mail: Mail, photos: list[Image.Image], rng: Random) -> Image.Image:
    """A few boxes or bottles on a plain ground, at times with a price."""
    height, count = rng.choice([400, 500, 600]), rng.choice([1, 1, 2, 3])
    image = Image.new("RGB", (600, height), "white" if rng.random() < 0.7 else _colour(rng, True))
    size = int(600 / count * rng.uniform(0.25, 0.8)), int(height * rng.uniform(0.3, 0.8))
    draw, top, radius = ImageDraw.Draw(image), (height - size[1]) * 2 // 3, rng.choice([4, 20, 60])
    for left in range((600 // count - size[0]) // 2, 600, 600 // count):
        outline = Image.new("L", size)
        ImageDraw.Draw(outline).rounded_rectangle((0, 0, *size), min(radius, min(size) // 2 - 1), 255)
        face = rng.choice(photos) if photos and rng.random() < 0.5 else _banner(mail, photos, rng)
        image.paste(ImageOps.fit(face, size), (left, top), outline)
        if size[0] < size[1] / 2:
            draw.rectangle((left + size[0] / 4, top - 35, left + size[0] * 3 / 4, top), _colour(rng, False))
    if rng.random() < 0.5:
        price = f"{rng.randint(3, 99)}.{rng.choice([0, 50, 90, 99]):02}"
        draw.text(
            (rng.choice([150, 580]), 20), price, _colour(rng, False), _font(rng, rng.randint(28, 44)), anchor="ra"
        )
    return image


def _page(mail: Mail, photos: list[Image.Image], rng: Random) -> Image.Image:
    image = Image.new("RGB", (707, 1000), "white")
    draw, font, y = ImageDraw.Draw(image), _font(rng, rng.randint(11, 15)), rng.randint(110, 200)
    draw.text((70, 50), mail.subject[:36], _colour(rng, False), _font(rng, rng.randint(16, 30)))
    for line in textwrap.wrap(mail.body[: rng.randint(100, 2500)], rng.randint(50, 88)):
        draw.text((70, y), line, "black", font)
        y += rng.choice([19, 19, 19, 19, 38])
    for _ in range(rng.choice([0, 0, 3, 8])):
        y += 28
        draw.line((70, y + 22, 640, y + 22), "grey")
        draw.text((70, y), mail.body[rng.randrange(150) :][:30], "black", font)
        draw.text((640, y), f"{rng.uniform(1, 900):.2f}", "black", font, anchor="ra")
    if rng.random() < 0.2:
        image.paste(_code(mail, photos, rng).resize((150, 150)), (490, 780))
    return image


def qr_code(text: str, scale: int) -> Image.Image:
    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode)
    return Image.fromarray(np.asarray(code.to_image(scale=scale))).convert("RGB")


def _code(mail: Mail, photos: list[Image.Image], rng: Random) -> Image.Image:
    return ImageOps.expand(
        qr_code(rng.randbytes(rng.randint(8, 60)).hex(), rng.randint(3, 8)), rng.randint(0, 60), "white"
    )
