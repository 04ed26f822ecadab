"""`spamlens learn`."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from spamlens import SpamlensError
from spamlens.limits import MAX_BYTES, Limit
from spamlens.sources import Message, in_batches, read_labelled

from ..hand_in import LABELS, hand_in
from ..places import HAND_IN
from ..terminal import complain, progress
from .options import add_paths, add_settings, paths, settings


def learn(parser: ArgumentParser) -> None:
    """Label messages as ham or spam, or forget their labels.

    Scores change when `spamlens retrain` next runs.
    """
    parser.add_argument("label", choices=LABELS)
    add_paths(parser)
    add_settings(parser)
    parser.add_argument(
        "--user", default="", metavar="NAME", help="record a user's label, which counts less than the admin's"
    )
    about = f"leave the label in a drop folder ({HAND_IN}), for an account that may not use the store"
    parser.add_argument("--hand-in", type=Path, nargs="?", const=HAND_IN, metavar="DIR", help=about)
    parser.set_defaults(run=_run)


def _run(options: Namespace) -> int:
    counts = Counter[str]()
    messages = _messages(options, counts)
    if options.hand_in:
        for message in messages:
            hand_in(options.hand_in, options.label, options.user, message.raw)
    else:
        _record(options, messages, counts)
    if not counts["read"] and not counts["errors"]:
        raise SpamlensError(f"Found no message in {', '.join(options.paths) or 'standard input'}.")
    return 2 if counts["errors"] else 0


def _messages(options: Namespace, counts: Counter[str]) -> Iterator[Message]:
    def failed(error: SpamlensError) -> None:
        complain(error)
        counts["errors"] += 1

    for message in progress(read_labelled(paths(options), options.label, failed), "Learning"):
        if len(message.raw) > MAX_BYTES:
            failed(SpamlensError(f"{message.name}: {Limit.SIZE.value}"))
        else:
            counts["read"] += 1
            yield message


def _record(options: Namespace, messages: Iterator[Message], counts: Counter[str]) -> None:
    from ..learning import apply_label
    from ..store.database import open_store

    config = settings(options)
    with open_store(config.state_dir, config.database_url) as store:
        for batch in in_batches(messages, 200):
            with store.writing() as connection:
                for message in batch:
                    counts["done"] += apply_label(
                        connection, config, options.label, message.raw, options.user.strip().lower()
                    )
    if counts["read"] and options.label == "forget":
        print(f"Forgot {counts['done']} of {counts['read']} messages; any others had no label.")
    elif counts["read"]:
        print(f"Labelled {counts['done']} as {options.label}. `spamlens retrain` puts labels to use.")
