"""The site layer: a linear correction to a model's score, fitted to one site's labels.

It lies in a folder of its own, and belongs to one version of a base model: the shipped one, or one in a folder
beside it. Its inputs are hashed into slots, one range for each kind.
"""

import hashlib
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .domains import Domains, Tier
from .errors import SpamlensError
from .folder import FORMAT, SITE_MANIFEST, checksum, read_site_manifest
from .mail import Mail
from .verdict import THRESHOLD

WEIGHTS_FILE = "weights.npy"
RANGES = {
    "bias": range(1),
    "score": range(1, 2),
    "embedding": range(2, 2048),
    "signs": range(2048, 1 << 14),
    "senders": range(1 << 14, 1 << 18),
    "words": range(1 << 18, 1 << 20),
}
SLOTS = 1 << 20

_ROW = np.dtype([("slot", "<u4"), ("weight", "<f4")])


class Features(NamedTuple):
    slots: NDArray[np.int32]
    values: NDArray[np.float32]


def sender_of(mail: Mail, domains: Domains) -> str:
    """Who a message is from, for the purpose of telling senders apart: a domain, or a mailbox at a public provider."""
    if not mail.sender or not mail.sender.domain:
        return ""
    site = domains.site(mail.sender.domain)
    return str(mail.sender) if site.tier is Tier.FREE_MAIL else site.domain


def features(
    mail: Mail,
    signs: frozenset[str],
    tokens: Sequence[int],
    pooled: NDArray[np.float32],
    score: float,
    domains: Domains,
) -> Features:
    # From can be forged, so a sender is known together with where its main link leads.
    main_link = sorted(sign for sign in signs if sign.startswith("MAIN_LINK"))
    sites = sorted({domains.site(link.host).domain for link in mail.links[:100]})
    ids = np.array(tokens, np.int64)
    grams = np.unique(np.concatenate([ids[1:], ids[:-1] * 1_000_003 + ids[1:] * 7919]) % len(RANGES["words"]))
    blocks = [
        ([0, 1], [1, np.tanh((score - THRESHOLD) / 6)]),
        (RANGES["embedding"][: pooled.size], pooled.ravel() / pooled.size**0.5),
        _hashed("signs", sorted(signs), 1),
        _hashed("senders", [f"{sender} {main_link}"] if (sender := sender_of(mail, domains)) else [], 1),
        _hashed("senders", sites, 0.7 / max(len(sites), 1) ** 0.5),
        (grams + RANGES["words"].start, np.full(len(grams), max(len(grams), 20) ** -0.5)),
    ]
    slots, values = zip(*blocks, strict=True)
    return Features(np.concatenate(slots).astype(np.int32), np.concatenate(values).astype(np.float32))


def _hashed(kind: str, names: list[str], value: float) -> tuple[list[int], list[float]]:
    slots = RANGES[kind]
    return [slots[zlib.crc32(name.encode("utf-8", "replace")) % len(slots)] for name in names], [value] * len(names)


class SiteLayer:
    def __init__(self, folder: Path) -> None:
        manifest = read_site_manifest(folder)
        if not (folder / WEIGHTS_FILE).is_file() or checksum(folder / WEIGHTS_FILE) != manifest["checksum"]:
            raise SpamlensError(f"The model file {folder / WEIGHTS_FILE} is damaged. Activate the model again.")
        rows = np.load(folder / WEIGHTS_FILE, allow_pickle=False)
        self.version: str = manifest["version"]
        self.weights = np.zeros(SLOTS, np.float32)
        self.weights[rows["slot"]] = rows["weight"]

    def correction(self, features: Features) -> float:
        return float(self.weights[features.slots] @ features.values)


def write_site_layer(folder: Path, weights: NDArray[np.float32], base: str) -> None:
    slots = np.flatnonzero(weights)
    np.save(folder / WEIGHTS_FILE, np.rec.fromarrays([slots, weights[slots]], dtype=_ROW).view(np.ndarray))
    digest = checksum(folder / WEIGHTS_FILE)
    version = f"site-{hashlib.sha256((base + digest).encode()).hexdigest()[:8]}"
    manifest = {"format": FORMAT, "version": version, "base": base, "checksum": digest}
    (folder / SITE_MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
