"""Damage texts and pictures at random, as spammers and mail programs do."""

import io
import string
from random import Random

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter


def mistype(text: str, rate: float, rng: Random) -> str:
    """Replace about `rate` of the characters with random letters."""
    letters = list(text)
    for at in rng.sample(range(len(letters)), int(rate * len(letters) + rng.random()) if letters else 0):
        letters[at] = rng.choice(string.ascii_lowercase)
    return "".join(letters)


def gaussian_noise(image: Image.Image, sigma: float, rng: Random) -> Image.Image:
    noise = np.random.default_rng(rng.getrandbits(32)).standard_normal((image.height, image.width, 3), np.float32)
    return Image.fromarray((np.asarray(image) + sigma * noise).clip(0, 255).astype(np.uint8))


def as_jpeg(image: Image.Image, quality: int) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return file.getvalue()


def vary(image: Image.Image, rng: Random) -> Image.Image:
    """Another view of a picture: cropped, rescaled, recoloured, noisy and encoded again."""
    (width, height), keep = image.size, rng.uniform(0.75, 1)
    left, top = rng.uniform(0, 1 - keep) * width, rng.uniform(0, 1 - keep) * height
    scale = rng.uniform(0.65, 1.1)
    size = max(int(width * scale), 8), max(int(height * scale), 8)
    image = image.resize(size, Image.Resampling.BICUBIC, (left, top, left + keep * width, top + keep * height))
    if rng.random() < 0.3:
        image = Image.merge("RGB", rng.sample(image.split(), 3))
    image = ImageEnhance.Contrast(ImageEnhance.Color(image).enhance(rng.uniform(0.4, 1.4))).enhance(
        rng.uniform(0.7, 1.2)
    )
    if rng.random() < 0.3:
        image = image.filter(ImageFilter.SHARPEN)
    if rng.random() < 0.45:
        image = gaussian_noise(image, rng.uniform(4, 32), rng)
    return Image.open(io.BytesIO(as_jpeg(image, rng.randint(45, 95)))) if rng.random() < 0.7 else image
