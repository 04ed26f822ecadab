"""Load the model-written examples that fill the public corpora's holes. They are for training only."""

import html
import json
import re
from collections.abc import Iterator
from pathlib import Path

from spamlens.reading import parse

from ..recipe import Genre, Recipe
from .sets import Sample, weighed

FOLDER = Path(__file__).parent.parent / "written"
SOURCE = "model-written"

_LINK = re.compile(r"\[([^\]]*)\]\(([^)\s]+)\)")
_GENRES: dict[Genre, str] = {
    "person": "personal business",
    "firm": "promotion newsletter invitation travel",
    "notice": "receipt code account bank parcel social service",
    "phishing": "credential parcel",
}


def entries() -> Iterator[dict[str, str]]:
    for path in sorted(FOLDER.glob("*.jsonl")):
        yield from map(json.loads, filter(str.strip, path.read_text(encoding="utf-8").split("\n")))


def as_message(entry: dict[str, str]) -> bytes:
    """The example as HTML mail, so that it goes through the same parser as any other."""
    headers = {"From": entry["from"], "Reply-To": entry.get("reply_to"), "Subject": entry["subject"]}
    body = _LINK.sub(r'<a href="\2">\1</a>', html.escape(entry["body"], quote=False)).replace("\n", "<br>\n")
    head = "".join(f"{name}: {value}\n" for name, value in headers.items() if value)
    return f"{head}Content-Type: text/html; charset=utf-8\n\n{body}\n".encode()


def written_samples(recipe: Recipe) -> Iterator[Sample]:
    if not recipe.data.written:
        return
    for spam in (False, True):
        chosen = [entry for entry in entries() if (entry["label"] == "spam") == spam]
        chosen = chosen[:: len(chosen) // recipe.most_per_set + 1 if recipe.most_per_set else 1]
        group = [Sample(parse(as_message(entry)), spam, SOURCE, _genre(entry["kind"], spam)) for entry in chosen]
        yield from weighed(group, recipe.data.written)


def _genre(kind: str, spam: bool) -> Genre:
    fitting = (genre for genre, kinds in _GENRES.items() if kind in kinds.split() and (genre == "phishing") == spam)
    return next(fitting, "other")
