"""Count a model's two kinds of mistake apart, overall and by route."""

import math
from bisect import bisect_left, bisect_right
from typing import Any, NamedTuple

from spamlens import SpamlensError
from spamlens.sources import read_labelled
from spamlens.verdict import THRESHOLD, Route
from spamlens_milter.config import Config
from spamlens_milter.reports import reports
from spamlens_milter.terminal import progress

_Z = 1.96


class Outcome(NamedTuple):
    spam: bool
    """The label."""
    score: float
    route: Route


def score_all(ham: list[str], spam: list[str], config: Config) -> list[Outcome]:
    outcomes = [
        Outcome(label == "spam", report["score"], report["route"])
        for label, paths in (("ham", ham), ("spam", spam))
        for report in progress(reports(read_labelled(paths, label), config), f"Scoring {label}")
    ]
    if not outcomes:
        raise SpamlensError("There is no mail to score. Name files, mailboxes or folders after --ham and --spam.")
    return outcomes


def by_route(outcomes: list[Outcome]) -> dict[str, list[Outcome]]:
    groups = {route.value: [outcome for outcome in outcomes if outcome.route is route] for route in Route}
    return {name: group for name, group in ({"all": outcomes} | groups).items() if group}


def figures(outcomes: list[Outcome]) -> dict[str, dict[str, Any]]:
    result = {}
    for name, group in by_route(outcomes).items():
        ham, spam = (sorted(outcome.score for outcome in group if outcome.spam == label) for label in (False, True))
        wins = sum(bisect_left(ham, score) + bisect_right(ham, score) for score in spam) / 2
        result[name] = {
            "ham_flagged": rate(len(ham) - bisect_left(ham, THRESHOLD), len(ham)),
            "spam_missed": rate(bisect_left(spam, THRESHOLD), len(spam)),
            "auc": wins / len(ham) / len(spam) if ham and spam else None,
        }
    return result


def rate(count: int, of: int) -> dict[str, float] | None:
    """A proportion with Wilson's 95% interval, which stays honest at zero mistakes."""
    if not of:
        return None
    centre, margin = count + _Z**2 / 2, _Z * math.sqrt(count * (of - count) / of + _Z**2 / 4)
    low, high = max(centre - margin, 0) / (of + _Z**2), min((centre + margin) / (of + _Z**2), 1)
    return {"count": count, "of": of, "rate": count / of, "low": low, "high": high}


def as_table(figures: dict[str, dict[str, Any]]) -> str:
    def cell(r: dict[str, float] | None) -> str:
        return f"{r['count']} of {r['of']}, {r['rate']:.2%} ({r['low']:.2%} to {r['high']:.2%})" if r else "-"

    rows = [("route", "ham flagged (95% interval)", "spam missed (95% interval)", "1-AUC")]
    for name, row in figures.items():
        area = "-" if row["auc"] is None else f"{1 - row['auc']:.2%}"
        rows.append((name, cell(row["ham_flagged"]), cell(row["spam_missed"]), area))
    widths = [max(map(len, column)) + 3 for column in zip(*rows, strict=True)]
    return "\n".join("".join(map(str.ljust, row, widths)).rstrip() for row in rows)
