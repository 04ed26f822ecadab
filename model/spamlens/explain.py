"""Find the words that moved a score most, by scoring the message again without each."""

from .classifier import Classifier, Judgement, View
from .verdict import Route


def telling_words(classifier: Classifier, judgement: Judgement, most: int = 8) -> list[tuple[str, float]]:
    """Words with the points that the score would lose without them, largest change first."""
    view, inputs, engine = judgement.view, classifier.inputs, classifier.engine
    if view.route is Route.IMAGE or not judgement.effects:
        return []
    ids = inputs.tokens(judgement.reading.words)
    spans: dict[str, set[int]] = {}
    pieces = [inputs.tokenizer.id_to_piece(token) for token in ids]
    # A word starts at a space, or with any piece of a script that is written without spaces.
    starts = [at for at, piece in enumerate(pieces) if at and (piece[0] == "▁" or piece[0] >= "\u0e00")]
    for start, end in zip(starts, [*starts[1:], len(ids)], strict=False):
        if inputs.tokenizer.unk_id() not in ids[start:end] and (
            word := inputs.tokenizer.decode(ids[start:end]).strip()
        ):
            spans.setdefault(word, set()).update(range(start, end))

    def without(positions: set[int]) -> View:
        text = engine.text([token for at, token in enumerate(ids) if at not in positions])
        return view._replace(pooled=engine.fuse(text, view.image) if view.image else text.pooled)

    whole, *others = classifier.scores([view, *map(without, spans.values())], inputs.evidence(judgement.reading.signs))
    changes = [(word, round(float(whole - other), 2)) for word, other in zip(spans, others, strict=True)]
    return sorted((change for change in changes if change[1]), key=lambda change: -abs(change[1]))[:most]
