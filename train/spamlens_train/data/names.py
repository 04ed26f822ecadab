"""Make up host names and people of each standing, for `senders`."""

import json
import string
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import TypeVar

from faker.providers.lorem.en_US import Provider as Words
from faker.providers.person.en import Provider as People

from spamlens.domains import NAMES_FILE, Domains, Tier

T = TypeVar("T")

_ENDINGS = "com com com com com net org de fr nl it es co.uk com.br ru jp in io co ca".split()


def pick(rng: Random, **weights: float) -> str:
    """One of the keywords, as often as its value says."""
    return rng.choices(list(weights), list(weights.values()))[0]


class Names:
    def __init__(self, folder: Path, domains: Domains) -> None:
        by_tier: dict[bytes, list[str]] = defaultdict(list)
        for name, code in domains.table.items():
            by_tier[code].append(name)
        self.listed = {Tier(code).name.lower(): sorted(names) for code, names in by_tier.items()}
        self.brands = list(json.loads((folder / NAMES_FILE).read_bytes())["brands"].values())
        self.cheap_endings = sorted(domains.cheap_endings)
        self.first_names, self.last_names = sorted(People.first_names), sorted(People.last_names)
        self.words = sorted(Words.word_list)

    def host(self, rng: Random, kind: str) -> str:
        """`kind` is a tier in lower case, or cheap, random, lookalike or numeric."""
        if kind in self.listed:
            name = rng.choice(self.listed[kind])
            return self.gibberish(rng) + name if name.startswith(".") else name
        if kind == "numeric":
            return f"203.0.113.{rng.randrange(256)}"
        cheap = kind == "cheap" or (kind != "unknown" and rng.random() < 0.5)
        label = rng.choice(self.words) + rng.choice(["", "", "-"]) + rng.choice(self.last_names).lower()
        if kind == "random":
            label = self.gibberish(rng)
        elif kind == "lookalike":
            label = f"{rng.choice(self.brands)['domains'][0].partition('.')[0]}-{rng.choice(self.words)}"
        return f"{label}.{rng.choice(self.cheap_endings if cheap else _ENDINGS)}".lower()

    def gibberish(self, rng: Random) -> str:
        return "".join(rng.choices(string.ascii_lowercase + "0123", k=rng.randint(8, 14)))

    def person(self, rng: Random) -> tuple[str, str]:
        """A name, and a mailbox that usually goes with it."""
        first, last = rng.choice(self.first_names), rng.choice(self.last_names)
        user = rng.choice(
            [f"{first}.{last}", f"{first[0]}{last}", first, f"{last}{rng.randrange(99)}", first[0] + last[0]]
        )
        return f"{first} {last}", user.lower()

    def title(self, rng: Random) -> str:
        return " ".join(rng.choices(self.words, k=2)).title()
