"""Read labelled mail into named sets, weigh them, and cut the validation share out of each."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from spamlens.errors import SpamlensError
from spamlens.mail import Mail
from spamlens.reading import parse
from spamlens.sources import read_labelled
from spamlens.wording import plain_words
from spamlens_milter.terminal import progress

from ..recipe import Genre, MailSet, Recipe


@dataclass(frozen=True, eq=False)
class Sample:
    """A labelled message, with at most one picture."""

    mail: Mail
    spam: bool
    source: str
    genre: Genre
    old: bool = False
    language: str = ""
    """Known only for model-written mail."""
    weight: float = 1.0
    campaign: int = 0
    """Near-duplicates tend to share this, and so a side of the split."""


def set_name(message_name: str) -> str:
    path = Path(message_name)
    if path.name.rpartition(":")[2].isdigit():  # One of an mbox.
        return path.name.rpartition(":")[0].partition(".")[0]
    folder = path.resolve().parent
    return (folder.parent if folder.name in ("cur", "new") else folder).name


def read_samples(recipe: Recipe, ham: Iterable[str], spam: Iterable[str]) -> list[Sample]:
    groups: dict[tuple[str, bool], list[Sample]] = defaultdict(list)
    for is_spam, label, paths in ((False, "ham", ham), (True, "spam", spam)):
        for message in progress(read_labelled(paths, label), f"Reading {label}"):
            name = set_name(message.name)
            rule = recipe.data.sets.get(name, MailSet(ham=1, spam=1))
            if not getattr(rule, label) or len(groups[name, is_spam]) == recipe.most_per_set:
                continue
            mail = parse(message.raw)
            if not mail.limit:
                mail = replace(mail, pictures=mail.pictures[:1])
                groups[name, is_spam].append(Sample(mail, is_spam, name, rule.genre or "other", rule.old))
        if not any(group for (_, side), group in groups.items() if side == is_spam):
            raise SpamlensError(f"There is no {label} to train on. Name files, mailboxes or folders after --{label}.")
    sizes = {key: math.sqrt(len(group)) for key, group in groups.items() if key[0] not in recipe.data.sets}
    samples: list[Sample] = []
    for (name, is_spam), group in groups.items():
        if named := recipe.data.sets.get(name):
            share = named.spam if is_spam else named.ham
        else:
            share = recipe.data.other_sets * sizes[name, is_spam] / sum(n for k, n in sizes.items() if k[1] == is_spam)
        samples += weighed(group, share)
    return samples


def weighed(group: list[Sample], share: float) -> Iterator[Sample]:
    """The samples with weights that add up to `share`. Copies of one campaign count for less."""
    campaigns = [_campaign(sample.mail) for sample in group]
    copies = Counter(campaigns)
    total = sum(copies[campaign] ** -0.7 for campaign in campaigns)
    for sample, campaign in zip(group, campaigns, strict=True):
        yield replace(sample, campaign=campaign, weight=share * copies[campaign] ** -0.7 / total)


def split(samples: list[Sample], share: float) -> tuple[list[Sample], list[Sample]]:
    """Training and validation samples. A label too scarce to divide is on both sides."""
    training: list[Sample] = []
    validation: list[Sample] = []
    for spam in (False, True):
        side = [sample for sample in samples if sample.spam == spam]
        held = {sample for sample in side if zlib.crc32(b"%d" % sample.campaign) % 1000 < 1000 * share}
        training += [sample for sample in side if sample not in held] or side
        validation += [sample for sample in side if sample in held] or side
    return training, validation


def _campaign(mail: Mail) -> int:
    """One MinHash of the opening words, or a hash of the picture's rough shape."""
    words = plain_words(mail.body[:800] or mail.subject)[0].split()
    if mail.pictures and not words:
        return zlib.crc32(bytes(level >> 6 for level in mail.pictures[0].image.convert("L").resize((4, 4)).tobytes()))
    return min(zlib.crc32(b" ".join(words[at : at + 6])) for at in range(max(len(words) - 5, 1)))
