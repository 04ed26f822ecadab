"""Write the card of a model folder: what it was trained on, and how it did on the validation share."""

from collections import Counter

from spamlens.classifier import Classifier

from .data.sets import Sample

CARD_FILE = "CARD.md"
RECIPE_FILE = "recipe.yaml"


def write_card(classifier: Classifier, training: list[Sample], validation: list[Sample]) -> None:
    trained, held = (Counter((s.source, s.spam) for s in samples) for samples in (training, validation))
    wrong = Counter((s.source, s.spam) for s in validation if classifier.judge(s.mail).verdict.spam != s.spam)
    rows = [
        f"| {name} | {trained[name, False]} | {trained[name, True]} "
        f"| {wrong[name, False]} of {held[name, False]} | {wrong[name, True]} of {held[name, True]} |"
        for name in sorted({name for name, _ in trained + held})
    ]
    lines = [
        f"# {classifier.manifest.name}",
        "",
        f"A spamlens model, made by `{RECIPE_FILE}` in this folder from the pretrained encoders named there.",
        "",
        "The mistakes below are on the validation share, which also set the calibration, so they flatter the model.",
        "Measure it on other mail with `spamlens evaluate`. The rows `model-written` and `drawn` are made-up mail.",
        "",
        "| set | ham trained on | spam trained on | ham flagged | spam missed |",
        "|---|---|---|---|---|",
        *rows,
    ]
    (classifier.folder / CARD_FILE).write_text("\n".join(lines) + "\n", encoding="utf-8")
