"""The model-written examples as training samples."""

from collections.abc import Iterator

from spamlens.reading import parse

from ..recipe import Genre, Recipe
from ..written_mail import as_message, entries
from .sets import Sample, weighed

SOURCE = "model-written"

_GENRES: dict[Genre, str] = {
    "person": "personal business",
    "firm": "promotion newsletter invitation travel",
    "notice": "receipt code account bank parcel social service",
    "phishing": "credential parcel",
}


def written_samples(recipe: Recipe) -> Iterator[Sample]:
    if not recipe.data.written:
        return
    for spam in (False, True):
        chosen = [entry for entry in entries() if (entry["label"] == "spam") == spam]
        chosen = chosen[:: len(chosen) // recipe.most_per_set + 1 if recipe.most_per_set else 1]
        group = [
            Sample(parse(as_message(entry)), spam, SOURCE, _genre(entry["kind"], spam), language=entry["lang"])
            for entry in chosen
        ]
        yield from weighed(group, recipe.data.written)


def _genre(kind: str, spam: bool) -> Genre:
    fitting = (genre for genre, kinds in _GENRES.items() if kind in kinds.split() and (genre == "phishing") == spam)
    return next(fitting, "other")
