"""Draw training examples from the samples: a fresh sender, damage and pairing each time."""

from dataclasses import replace
from itertools import accumulate
from random import Random
from typing import NamedTuple

from spamlens.mail import Mail
from spamlens.router import route
from spamlens.verdict import Route

from ..recipe import Data
from .distortion import mistype
from .names import pick
from .senders import Senders
from .sets import Sample


class Example(NamedTuple):
    mail: Mail
    spam: bool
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
        mail, spam = self._addressed(sample, self._damaged(sample.mail, rng), rng)
        if sample.mail.pictures and route(mail) is Route.MULTIMODAL and rng.random() < 0.5:
            return Example(mail, spam, sample)
        return Example(replace(mail, pictures=()), spam)

    def _picture(self, rng: Random, spam: bool) -> Example:
        """A picture alone, or under a text. A pair is spam if either half is, as in MMTD."""
        pictured, mail = self.pictures[spam].draw(rng), Mail()
        if all(self.texts) and rng.random() < 0.6:
            text = self.texts[rng.random() < 0.2].draw(rng)
            mail, spam = self._damaged(text.mail, rng), spam or text.spam
            if rng.random() < 0.4:
                mail = replace(mail, body=mail.body[: rng.randint(20, 200)], links=())
        way = pick(rng, bare=40, person=30, other=30)
        other = self.senders.stranger if spam else self.senders.firm
        mail = {"bare": self.senders.bare, "person": self.senders.person, "other": other}[way](mail, rng)
        return Example(replace(mail, pictures=pictured.mail.pictures), spam, pictured)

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
        if sample.spam and sample.genre == "phishing" and rng.random() < self.data.twins / 2:
            return senders.firm(mail, rng, reputable=True), False
        way = pick(rng, kept=45 if mail.sender else 0, bare=8 if mail.sender else 30, made_up=47, wordless=3)
        if sample.old:
            mail = senders.masked(mail, rng)
        if way == "wordless":  # So that the evidence alone gives a sensible score, and a lack of text means nothing.
            mail, by_firm = replace(mail, subject=mail.subject * (rng.random() < 0.4), body=""), rng.random() < 0.6
        if way == "bare":
            mail = senders.bare(mail, rng)
        elif way != "kept":
            mail = (senders.stranger if sample.spam else senders.firm if by_firm else senders.person)(mail, rng)
        if sample.spam and way != "wordless" and rng.random() < 0.1 and (mail.links or sample.genre != "phishing"):
            mail = senders.forged(mail, rng)
        return mail, sample.spam
