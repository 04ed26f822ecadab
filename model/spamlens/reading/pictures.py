"""Decode a message's pictures by their real format, within a budget, and read their QR codes.

The files are hostile. One that cannot be read costs only itself, and leaves the mark PICTURE_UNREAD.
"""

import io
import warnings
from collections.abc import Iterator
from itertools import islice

import numpy as np
import zxingcpp
from PIL import Image, ImageFile, ImageOps, ImageSequence, ImageStat

from ..mail import QR_PROMINENCE, Link, Picture
from ..router import MIN_SIDE, picture_counts
from ..sources import IMAGE_MAGIC
from .content import Content
from .links import links_in

MAX_PICTURES = 8
"""Files that reach the model. The largest are taken."""
MAX_SMALL = 24
"""Further files, which are only searched for QR codes."""
MAX_PIXELS = 40_000_000
"""Pixels decoded for one message, over all files and frames."""
MAX_FRAMES = 64
THUMBNAIL = 256
SCAN_SIDE = 1000
"""Larger pictures are reduced to between this and twice this many pixels a side to look for QR codes."""

_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
ImageFile.LOAD_TRUNCATED_IMAGES = True  # Clients show what there is of a cut-off file.


def read_pictures(content: Content) -> list[Picture]:
    """The pictures that count. Links from QR codes, and marks, are added to `content`."""
    files = {data: name for name, data in content.images}
    pictures: list[Picture] = []
    budget, counted = _Budget(), 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        opened = [(image, data) for data in files if (image := _open(data, content))]
        opened.sort(key=lambda pair: -pair[0].width * pair[0].height)
        for image, data in opened[: MAX_PICTURES + MAX_SMALL]:
            width, height = image.size
            if min(width, height) < MIN_SIDE:
                continue
            wanted = picture_counts(width, height, len(data))
            counted += wanted
            try:
                for frame in _frames(image, budget):
                    content.links += qr_links(frame)
                    if wanted and counted <= MAX_PICTURES:
                        pictures.append(Picture(thumbnail(frame), width, height, len(data), files[data]))
            except Exception:  # Decoders raise anything on a damaged file.
                content.marks.add("PICTURE_UNREAD")
            image.close()
    if counted > MAX_PICTURES:
        content.marks.add("PICTURE_UNREAD")
    return pictures


def thumbnail(image: Image.Image) -> Image.Image:
    small = image.copy()
    small.thumbnail((THUMBNAIL, THUMBNAIL), Image.Resampling.BILINEAR)
    return small


def qr_links(image: Image.Image) -> list[Link]:
    grey = image.convert("L")
    if max(grey.size) < 150:  # A pixel or two per module, which the client would enlarge.
        grey = ImageOps.expand(grey.resize((grey.width * 3, grey.height * 3), Image.Resampling.NEAREST), 12, 255)
    codes = zxingcpp.read_barcodes(np.asarray(grey), zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCodeModel2))
    return [link for code in codes for link in links_in(code.text.lower(), QR_PROMINENCE)]


class _Budget:
    def __init__(self) -> None:
        self.pixels = MAX_PIXELS

    def affords(self, image: Image.Image) -> bool:
        cost = image.width * image.height
        if cost > self.pixels:
            return False
        self.pixels -= cost
        return True


def _open(data: bytes, content: Content) -> Image.Image | None:
    try:
        return Image.open(io.BytesIO(data), formats=_FORMATS) if IMAGE_MAGIC.match(data) else None
    except Exception:  # As above.
        content.marks.add("PICTURE_UNREAD")
        return None


def _frames(image: Image.Image, budget: _Budget) -> Iterator[Image.Image]:
    """The picture or, of an animation, the frame shown longest, the most detailed and the last."""
    scale = max(image.size) / SCAN_SIDE
    if scale >= 2:
        image.draft("RGB", (max(int(image.width / scale), 1), max(int(image.height / scale), 1)))
    animated = image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False)
    best: dict[str, tuple[float, Image.Image]] = {}
    for number, frame in enumerate(islice(ImageSequence.Iterator(image), MAX_FRAMES) if animated else [image]):
        if not budget.affords(frame):
            break
        shown = _as_shown(frame)
        ranks = {"last": float(number)}
        if animated:
            ranks |= {"longest": frame.info.get("duration", 0), "detail": shown.entropy()}
        best |= {key: (rank, shown) for key, rank in ranks.items() if key not in best or rank >= best[key][0]}
    if not best:
        raise ValueError("too many pixels")
    yield from {id(shown): shown for _, shown in best.values()}.values()


def _as_shown(frame: Image.Image) -> Image.Image:
    """In RGB and upright; transparency gets a white ground, or a dark one if the drawing itself is white."""
    transparent = frame.has_transparency_data
    if (factor := max(frame.size) // (2 * SCAN_SIDE)) > 1:  # Before converting, which would copy it all.
        frame = frame.resize((-(-frame.width // factor), -(-frame.height // factor)), Image.Resampling.NEAREST)
    image = frame.convert("RGBA" if transparent else "RGB")
    if (factor := max(image.size) // SCAN_SIDE) > 1:
        image = image.reduce(factor)
    if transparent:
        alpha = image.getchannel("A")
        ink = ImageStat.Stat(image.convert("L"), alpha)
        ground = Image.new("RGB", image.size, "#333" if ink.count[0] and ink.mean[0] > 245 else "white")
        ground.paste(image, mask=alpha)
        image = ground
    ImageOps.exif_transpose(image, in_place=True)
    return image
