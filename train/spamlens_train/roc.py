"""Draw the ROC curve, with flagged ham on a logarithmic axis: only its smallest rates are usable."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.metrics import roc_curve

from spamlens import SpamlensError
from spamlens.verdict import THRESHOLD

from .evaluation import Outcome, by_route


def draw_roc(outcomes: list[Outcome], path: Path) -> None:
    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    for name, group in by_route(outcomes).items():
        spam, scores = np.array([o.spam for o in group]), np.array([o.score for o in group])
        if spam.any() and not spam.all():
            flagged, caught, _ = roc_curve(spam, scores)
            (line,) = axes.plot(flagged, caught, label=f"{name} ({(~spam).sum()} ham, {spam.sum()} spam)")
            over = scores >= THRESHOLD
            axes.plot(over[~spam].mean(), over[spam].mean(), "o", color=line.get_color(), clip_on=False)
    if not axes.lines:
        raise SpamlensError("A ROC curve needs both ham and spam.")
    axes.set_xscale("symlog", linthresh=1e-3, linscale=0.5)
    axes.set(xlim=(0, 1), ylim=(0, 1.01), xlabel="ham flagged", ylabel="spam caught", title="Dots mark the threshold")
    axes.xaxis.set_major_formatter(PercentFormatter(1, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    try:
        figure.savefig(path, dpi=130)
    except ValueError as error:
        raise SpamlensError(f"Cannot write {path}: {error}") from error
