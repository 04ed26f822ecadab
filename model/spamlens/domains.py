"""What is known about a host name: whose site it is, how well known, and which brand it belongs to or imitates.

The table is a memory-mapped trie in the model folder. A key with a leading dot covers only the hosts below it.
"""

import json
import re
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import marisa_trie
from publicsuffixlist import PublicSuffixList
from rapidfuzz import process
from rapidfuzz.distance import OSA

from .disguise import to_latin

TABLE_FILE = "domains.trie"
NAMES_FILE = "names.json"


class Tier(Enum):
    """A host's standing. The values are the table's codes."""

    WELL_KNOWN = b"w"
    KNOWN = b"k"
    FREE_MAIL = b"f"
    MAILER = b"m"
    """Sends and tracks mail for its customers."""
    OPEN_HOST = b"o"
    """Anyone can put a page there."""
    SHORTENER = b"s"
    UNKNOWN = b"u"


class Site(NamedTuple):
    """A host's owner, as far as the name tells."""

    domain: str
    """The registrable domain; on an open host, the whole name."""
    label: str
    """The part of it that the owner chose."""
    tier: Tier
    brand: str = ""
    cheap: bool = False
    """Unknown, and under an ending that spammers buy in bulk."""
    random: bool = False
    lookalike: bool = False
    numeric: bool = False
    """An IP address, or a name under no public suffix."""


_RESERVED = re.compile(r"example\.(?:com|net|org)")  # RFC 2606: much looked up, and nobody's.
_OFFICIAL = re.compile(r"(?:^|\.)(?:gov|mil|edu|(?:gov|gouv|gob|go|mil|edu|ac)\.[a-z]{2})$")
_GIBBERISH = re.compile(r"[bcdfgjklmnpqrstvwxz]{6}|(?:[a-z]+\d+){2}[a-z]|\d{5}|q[b-df-hj-np-tv-z]{2}|^[^aeiouy]{6,}$")
_DIGITS_AS_LETTERS = str.maketrans("0135", "oles")
_WORDS = re.compile(r"[^\W_]+")


def looks_random(name: str) -> bool:
    return _GIBBERISH.search(name) is not None


class Domains:
    """Look-ups in one model folder's table."""

    def __init__(self, folder: Path) -> None:
        self.table = marisa_trie.BytesTrie().mmap(str(folder / TABLE_FILE))
        names = json.loads((folder / NAMES_FILE).read_bytes())
        brands: dict[str, dict[str, list[str]]] = names["brands"]
        self.cheap_endings = frozenset(names["cheap_endings"])
        self.common_words = frozenset(names["common_words"])
        self._owner = {domain: brand for brand, entry in brands.items() for domain in entry["domains"]}
        self._aliases = {alias: brand for brand, entry in brands.items() for alias in entry["names"]}
        self._labels = {alias.replace(" ", ""): brand for alias, brand in self._aliases.items() if alias.isascii()}
        distinct = [label for label in self._labels if label not in self.common_words]
        self._long_labels = [label for label in distinct if len(label) >= 6]
        self._imitation = re.compile(rf"{'|'.join(self._long_labels)}|\b(?:{'|'.join(distinct)})\b")
        self._unspaced = re.compile("|".join(alias for alias in self._aliases if alias[0] >= "\u3040"))
        self._suffixes = PublicSuffixList(only_icann=True, accept_unknown=False)
        self.site = lru_cache(maxsize=4096)(self._site)

    def sender(self, domain: str) -> Site:
        """Anyone can put a page on docs.google.com, but only the brand sends mail from there."""
        site = self.site(domain)
        owned = site.tier is Tier.OPEN_HOST and (registered := self._suffixes.privatesuffix(domain)) in self._owner
        return self.site(registered) if owned else site

    def is_brand(self, word: str) -> bool:
        return len(word) >= 5 and word in self._labels

    def brands_in(self, text: str) -> set[str]:
        """The brands that a lower-case name or Subject mentions."""
        words = _WORDS.findall(text)
        phrases = [" ".join(words[at : at + n]) for n in (1, 2, 3) for at in range(len(words) - n + 1)]
        found = {self._aliases[phrase] for phrase in phrases if phrase in self._aliases}
        return found if text.isascii() else found | {self._aliases[alias] for alias in self._unspaced.findall(text)}

    def _site(self, host: str) -> Site:
        domain = self._suffixes.privatesuffix(host) or (host if self._suffixes.publicsuffix(host) else "")
        if not domain:
            return Site(host, "", Tier.UNKNOWN, numeric=True)
        label, _, ending = domain.partition(".")
        if ending in self._labels and len(ending) > 2:  # A brand's own top-level domain, such as .dhl.
            return Site(domain, ending, Tier.WELL_KNOWN, self._labels[ending])
        tier = self._tier(host, domain) or (Tier.KNOWN if _OFFICIAL.search(domain) else Tier.UNKNOWN)
        if tier is Tier.OPEN_HOST:
            return Site(host, host.partition(".")[0], tier, lookalike=self._imitates(host.removesuffix(domain), ""))
        brand = self._owner.get(domain, "")
        if tier is not Tier.UNKNOWN:
            return Site(domain, label, tier, brand or self._labels.get(label, ""))
        cheap = ending in self.cheap_endings
        lookalike = self._imitates(host.removesuffix(ending), label)
        return Site(domain, label, tier, "", cheap, looks_random(label) and not label.startswith("xn--"), lookalike)

    def _tier(self, host: str, domain: str) -> Tier | None:
        if _RESERVED.fullmatch(domain):
            return Tier.UNKNOWN
        name = host = host if host == domain else host.removeprefix("www.")
        while len(name) >= len(domain):
            if codes := (name != host and self.table.get("." + name)) or self.table.get(name):
                return Tier(codes[0])
            name = name.partition(".")[2]
        return None

    def _imitates(self, name: str, label: str) -> bool:
        if label.startswith("xn--"):
            try:
                name = label = label[4:].encode().decode("punycode").translate(to_latin())
            except UnicodeError:
                return True
        if self._imitation.search(f"{name} {name.translate(_DIGITS_AS_LETTERS).replace('rn', 'm')}"):
            return True
        return len(label) >= 6 and bool(
            process.extractOne(label, self._long_labels, scorer=OSA.distance, score_cutoff=1)
        )
