"""`spamlens check`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import Any

from spamlens import SpamlensError
from spamlens.signs import NOTES, SIGNS
from spamlens.sources import read_messages

from ..terminal import complain, printable, progress
from .options import add_paths, add_settings, paths, settings

Report = dict[str, Any]


def check(parser: ArgumentParser) -> None:
    """Score messages without a mail server.

    The exit status is 0 if none is spam, 1 if any is, and 2 after any error.
    """
    add_paths(parser)
    add_settings(parser, model=True)
    parser.add_argument("--json", action="store_true", help="print one JSON object for each message, in order")
    parser.add_argument("--explain", action="store_true", help="show the evidence, words and picture behind each score")
    parser.set_defaults(run=_run)


def _run(options: Namespace) -> int:
    from ..reports import reports

    config, counts = settings(options), Counter[str]()

    def failed(error: SpamlensError) -> None:
        complain(error)
        counts["errors"] += 1

    messages = read_messages(paths(options), failed)
    for report in progress(reports(messages, config, options.explain), "Checking", quiet=sys.stdout.isatty()):
        counts["spam" if report["spam"] else "ham"] += 1
        print(json.dumps(report) if options.json else _for_person(report))
        if report["reasons"] and report["reasons"][0].startswith("LIMIT_"):
            failed(SpamlensError(f"{report['source']}: {report['refusal']}"))
    total = counts["ham"] + counts["spam"]
    if not total and not counts["errors"]:
        raise SpamlensError(f"Found no message in {', '.join(options.paths) or 'standard input'}.")
    if total > 1 and not options.json:
        print(f"{total} messages: {counts['ham']} ham, {counts['spam']} spam")
    return 2 if counts["errors"] else int(counts["spam"] > 0)


def _for_person(report: Report) -> str:
    word = "SPAM" if report["spam"] else "ham"
    lines = [f"{word:4} {report['score']:7.2f}  {report['source']}  {report['subject'][:60]}".rstrip()]
    if "effects" not in report:
        lines += [f"{'':14}{' '.join(report['reasons'])}"] if report["spam"] else []
        return "\n".join(map(printable, lines))
    meanings = SIGNS | NOTES
    lines += [f"  route {report['route']}, model {report['model']}, spam from {report['required']:.2f}"]
    lines += [f"  {points:+6.2f}  {name:24}{meanings.get(name, '')}" for name, points in report["effects"].items()]
    others = [name for name in report["reasons"] if name not in report["effects"]]
    lines += [f"  {'':6}  {name:24}{meanings.get(name, report['refusal'])}" for name in others]
    if report["words"]:
        lines.append("  words: " + ", ".join(f"{word} {points:+.2f}" for word, points in report["words"].items()))
    if report["picture"]:
        lines.append(f"  picture: {report['picture']}")
    return "\n".join(map(printable, lines)) + "\n"
