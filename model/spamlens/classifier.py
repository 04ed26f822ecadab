"""Score a message: parse, route, encode, and weigh the result against the evidence."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .authentication import adjustment
from .engine import Encoded, Engine, Floats
from .errors import SpamlensError
from .folder import SHIPPED, base_folder, read_manifest
from .inputs import Inputs, Reading, pixels
from .mail import Mail, Picture
from .reading import parse
from .router import route
from .signs import NOTES
from .site import Features, SiteLayer, features
from .verdict import CERTAIN, THRESHOLD, Envelope, Route, Verdict

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
MAX_REASONS = 6
MIN_EFFECT = 0.3
"""Points by which something must move the score to be named as a reason."""


class View(NamedTuple):
    """One way to see a message: its text alone, a picture alone, or the two fused."""

    route: Route
    pooled: Floats
    picture: Picture | None = None
    image: Encoded | None = None


@dataclass(frozen=True)
class Judgement:
    """A verdict with the working behind it."""

    verdict: Verdict
    mail: Mail
    reading: Reading
    view: View
    """The view that scored highest, and so decided."""
    effects: dict[str, float]
    """For each reason, the points that the score would lose without it."""


class Classifier:
    """A loaded model. Make one and keep it; threads may share it.

    `model` is a model folder, by default the shipped one. `authserv_ids` names the verifiers whose
    Authentication-Results headers count. A folder that cannot be used raises SpamlensError.
    """

    def __init__(self, model: str | Path | None = None, authserv_ids: Iterable[str] = ()) -> None:
        named = Path(model or SHIPPED).resolve()
        if (folder := base_folder(named)) is None:
            raise SpamlensError(f"The site layer in {named} was fitted to another model. Run `spamlens retrain`.")
        self.folder, self.manifest = folder, read_manifest(folder)
        self.site = SiteLayer(named) if folder != named else None
        self.version = self.site.version if self.site else self.manifest.version
        self.authserv_ids = frozenset(map(str.lower, [authserv_ids] if isinstance(authserv_ids, str) else authserv_ids))
        try:
            self.inputs = Inputs(self.folder, self.manifest.max_tokens, self.manifest.signs)
            self.engine = Engine(self.folder)
            self._wordless = View(Route.TEXT, self.engine.text(self.inputs.tokens("")).pooled)
            self.scores([View(route, self._wordless.pooled) for route in Route], self.inputs.evidence(()))
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise SpamlensError(f"The files in {self.folder} do not make a model ({error}). Train it again.") from error

    def classify(self, raw: bytes, envelope: Envelope | None = None) -> Verdict:
        """Judge the bytes of a message, whatever they hold. The model reads nothing from `envelope`."""
        return self.judge(parse(raw)).verdict

    def judge(self, mail: Mail) -> Judgement:
        reading, way = self.inputs.read(mail), route(mail)
        if ruled := self._by_rule(mail, way):
            return Judgement(ruled, mail, reading, self._wordless, {})
        views, evidence = self.views(mail, reading.words), self.inputs.evidence(reading.signs)
        # The worst view decides, so that an innocent picture hides neither a bad one nor a bad text.
        view = views[int(self.scores(views, evidence).argmax())] if len(views) > 1 else views[0]
        score, effects = self._weigh(view, views[0], evidence)
        if self.site:
            effects["SITE"] = self.site.correction(self.site_features(mail, reading, view, score))
            score += effects["SITE"]
        verified = adjustment(mail, self.inputs.domains, self.authserv_ids)
        score = round(score + sum(verified.values()), 2)
        telling = [name for name in effects if abs(effects[name]) >= MIN_EFFECT]
        telling.sort(key=lambda name: -effects[name] if score >= THRESHOLD else -abs(effects[name]))
        reasons = (*telling[:MAX_REASONS], *verified, *sorted(reading.signs & NOTES.keys()))
        verdict = Verdict(score >= THRESHOLD, score, way, reasons, self.version)
        return Judgement(verdict, mail, reading, view, effects | verified)

    def views(self, mail: Mail, words: str) -> list[View]:
        """Run the encoders that the route calls for, and no other."""
        text = None if route(mail) is Route.IMAGE else self.engine.text(self.inputs.tokens(words))
        views = [View(Route.TEXT, text.pooled)] if text else []
        for picture in mail.pictures:
            image = self.engine.image(pixels(picture.image, self.manifest.image_size))
            way, pooled = (Route.MULTIMODAL, self.engine.fuse(text, image)) if text else (Route.IMAGE, image.pooled)
            views.append(View(way, pooled, picture, image))
        return views

    def scores(self, views: list[View], evidence: Floats) -> Floats:
        """Each view's score. `evidence` is one vector for all, or a row for each."""
        rows = evidence if evidence.ndim == 2 else np.tile(evidence, (len(views), 1))
        logits = self.engine.head(np.concatenate([view.pooled for view in views]), rows)
        slope, intercept = np.array([self.manifest.calibration[view.route] for view in views], np.float32).T
        scores: Floats = slope * logits + intercept + np.float32(THRESHOLD - self.manifest.least_cost_log_odds)
        return scores

    def site_features(self, mail: Mail, reading: Reading, view: View, score: float) -> Features:
        """What the site layer sees. `score` is the network's own."""
        return features(mail, reading.signs, self.inputs.tokens(reading.words), view.pooled, score, self.inputs.domains)

    def _weigh(self, view: View, first: View, evidence: Floats) -> tuple[float, dict[str, float]]:
        """The score, and how it changes without each sign, without the picture and without the words."""
        present = np.flatnonzero(evidence)
        rows = np.tile(evidence, (len(present) + 3, 1))
        rows[np.arange(len(present)), present] = 0
        text = first if first.route is Route.TEXT else self._wordless
        *without, score, text_alone, wordless = self.scores(
            [view] * (len(present) + 1) + [text, self._wordless], rows
        ).tolist()
        effects = {self.manifest.signs[column]: score - other for column, other in zip(present, without, strict=True)}
        if text is first:
            effects["TEXT" if text_alone > wordless else "TEXT_OK"] = text_alone - wordless
        if view.picture and score > text_alone:
            effects["IMAGE"] = score - text_alone
        return score, effects

    def _by_rule(self, mail: Mail, way: Route) -> Verdict | None:
        if mail.limit:
            return mail.limit.verdict(self.version)
        if GTUBE in mail.body:
            return Verdict(True, CERTAIN, way, ("GTUBE",), self.version, refusal="Message holds the GTUBE test string")
        return None
