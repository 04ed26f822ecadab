"""Draw training examples from the samples: a fresh sender, damage and pairing each time."""

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from random import Random
from typing import NamedTuple

from spamlens.mail import Mail
from spamlens.router import route
from spamlens.verdict import Route

from ..networks.head import KINDS
from ..recipe import Data
from ..written_mail import boilerplate
from .distortion import mistype
from .names import pick
from .senders import Senders
from .sets import Sample

WORDLESS = 0.03


class Example(NamedTuple):
    """One content under several senders. The encoders run once, and the head learns from each sender."""

    content: Mail
    kinds: tuple[str, ...]
    """What the content may be, among `KINDS`; all of them if it tells nothing."""
    sent: list[tuple[Mail, bool]]
    """The content as each sender sent it, and whether that is spam."""
    pictured: Sample | None = None
    """The sample that the picture comes from."""


class _Urn:
    def __init__(self, samples: list[Sample]) -> None:
        self.samples, self.totals = samples, list(accumulate(sample.weight for sample in samples))

    def __bool__(self) -> bool:
        return bool(self.samples)

    def draw(self, rng: Random) -> Sample:
        return rng.choices(self.samples, cum_weights=self.totals)[0]


class Examples:
    def __init__(self, samples: list[Sample], data: Data, senders: Senders) -> None:
        self.data, self.senders = data, senders
        self.each_sender = range(data.senders)
        alone = {sample for sample in samples if route(sample.mail) is Route.IMAGE}
        self.pictures = [_Urn([s for s in samples if s in alone and s.spam == spam]) for spam in (False, True)]
        self.texts = [_Urn([s for s in samples if s not in alone and s.spam == spam]) for spam in (False, True)]

    def draw(self, rng: Random) -> Example:
        if all(self.texts) and not (any(self.pictures) and rng.random() < self.data.pictures):
            return self._text(rng, rng.random() < 0.45)  # Twins make up the other half of the spam.
        spam = rng.random() < 0.45
        return self._picture(rng, spam if self.pictures[spam] else not spam)

    def _text(self, rng: Random, spam: bool) -> Example:
        sample = self.texts[spam].draw(rng)
        if rng.random() < WORDLESS:  # So that evidence alone gives a sensible score, and a lack of text means nothing.
            content = Mail(subject=sample.mail.subject[: rng.choice([0, 0, 8])])
            ways = (self.senders.stranger,) * 2 if spam else (self.senders.firm, self.senders.person)
            return Example(content, KINDS, [(self._either(content, rng, *ways), spam) for _ in self.each_sender])
        content = self._damaged(_framed(sample, rng), rng)
        if route(content) is not Route.MULTIMODAL or rng.random() < 0.5:
            content = replace(content, pictures=())
        sent = [self._addressed(sample, content, rng) for _ in self.each_sender]
        return Example(content, _kinds(sample), sent, sample if content.pictures else None)

    def _picture(self, rng: Random, spam: bool) -> Example:
        """A picture alone, or under a text. A pair is spam if either half is, as in MMTD."""
        pictured, content, senders = self.pictures[spam].draw(rng), Mail(), self.senders
        kinds: tuple[str, ...] = ("bad picture",) if spam else ("good picture",)
        if all(self.texts) and rng.random() < 0.6:
            text = self.texts[rng.random() < 0.15].draw(rng)
            content = self._damaged(text.mail, rng)
            if text.spam:
                kinds, spam = ("bad picture",) * spam + _kinds(text), True
            elif rng.random() < 0.5:
                content = replace(content, body=content.body[: rng.randint(20, 200)], links=())
        content = replace(content, pictures=pictured.mail.pictures)
        sent = [
            # Shops send loud pictures too, and a spammer has no use for one that leads only to the shop.
            (senders.reputable(content, rng), False)
            if kinds == ("bad picture",) and rng.random() < 0.08
            else (self._either(content, rng, senders.person, senders.stranger if spam else senders.firm), spam)
            for _ in self.each_sender
        ]
        return Example(content, kinds, sent, pictured)

    def _either(self, content: Mail, rng: Random, *ways: Callable[[Mail, Random], Mail]) -> Mail:
        return rng.choice([self.senders.bare, *ways])(content, rng)

    def _damaged(self, mail: Mail, rng: Random) -> Mail:
        subject, body = mail.subject, mail.body
        if rng.random() < 0.12 and len(body) > 60:
            subject = ""
        if rng.random() < 0.2 and len(body) > 300:
            start = rng.randrange(len(body) // 4)
            body = body[start : start + rng.randint(150, 1200)]
        if rng.random() < self.data.filler:
            before, after = (self.texts[False].draw(rng).mail.body[:1500] * (rng.random() < 0.7) for _ in range(2))
            body = f"{before} {body} {after}".strip()
        if rng.random() < self.data.noise:
            rate = rng.uniform(0.02, 0.13)
            subject, body = mistype(subject, rate, rng), mistype(body[:3000], rate, rng)
        return replace(mail, subject=subject, body=body)

    def _addressed(self, sample: Sample, mail: Mail, rng: Random) -> tuple[Mail, bool]:
        """The mail with the sender that it has this time, and the label that follows from it."""
        senders, by_firm = self.senders, sample.genre in ("firm", "notice")
        if not sample.spam and by_firm and rng.random() < self.data.twins * (1 if sample.genre == "notice" else 0.5):
            mail = senders.stranger(mail, rng, twin=True)
            return senders.forged(mail, rng) if rng.random() < 0.1 else mail, True
        if sample.spam and sample.genre == "phishing" and rng.random() < self.data.twins / 3:
            return senders.reputable(mail, rng), False
        way = pick(rng, kept=35 if mail.sender else 0, bare=28, made_up=37 if mail.sender else 72)
        if sample.old and way != "made_up":
            mail = senders.masked(mail, rng)
        if way == "bare":
            mail = senders.bare(mail, rng)
        elif way == "made_up":
            from_firm = by_firm or (sample.genre == "other" and rng.random() < 0.25)
            mail = (senders.stranger if sample.spam else senders.firm if from_firm else senders.person)(mail, rng)
        if sample.spam and rng.random() < 0.08 and (mail.links or sample.genre != "phishing"):
            mail = senders.forged(mail, rng)
        return mail, sample.spam


def _framed(sample: Sample, rng: Random) -> Mail:
    """Often within a firm's menus and small print. Real notices have much of it, and it must count for nothing."""
    mail, language = (
        sample.mail,
        sample.language or "en" * (sample.genre in ("notice", "phishing") and sample.mail.body.isascii()),
    )
    if (language, "top") not in boilerplate() or rng.random() > {"notice": 0.5, "firm": 0.5, "person": 0.1}.get(
        sample.genre, 0.3
    ):
        return mail
    top = rng.choices(boilerplate()[language, "top"], k=rng.choice([0, 0, 1]))
    bottom = rng.choices(boilerplate()[language, "bottom"], k=rng.randint(1, 5))
    return replace(mail, body=" ".join([*top, mail.body, *bottom]))


def _kinds(sample: Sample) -> tuple[str, ...]:
    if sample.spam:
        return ("phishing",) if sample.genre == "phishing" else ("spam",)
    return (sample.genre,) if sample.genre in ("person", "firm", "notice") else ("person", "firm")
