"""The page of charts: how much mail there was each day, and how it scored."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from flask import Blueprint, render_template

from ..store import volume
from ..store.database import Store

DAYS = 30
ACTIONS = {"accept": "delivered", "tag": "tagged", "quarantine": "quarantined", "reject": "rejected"}


def chart_pages(store: Store) -> Blueprint:
    pages = Blueprint("charts", __name__)

    @pages.get("/charts")
    def charts() -> str:
        days = [(date.today() - timedelta(ago)).isoformat() for ago in reversed(range(DAYS))]
        by_day, by_points, totals = Counter[Any](), Counter[Any](), Counter[str]()
        for (day, action, points), count in volume.since(store, days[0]).items():
            by_day[day, action] += count
            by_points[points, action] += count
            totals[action] += count
        drawn = {"Messages a day": _bars(days, by_day), "Scores": _bars(volume.POINTS, by_points)}
        return render_template("charts.html", charts=drawn, actions=ACTIONS, totals=totals, days=DAYS)

    return pages


def _bars(keys: Sequence[Any], counts: Counter[Any]) -> dict[str, Any]:
    """Stacked bars: for each key, each action with its count and the height that it starts at."""
    bars = []
    for key in keys:
        heights = [counts[key, action] for action in ACTIONS]
        bars.append(
            (key, [(action, heights[at], sum(heights[:at])) for at, action in enumerate(ACTIONS) if heights[at]])
        )
    return {"bars": bars, "top": max(max(sum(count for _, count, _ in parts) for _, parts in bars), 1)}
