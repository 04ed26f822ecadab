"""How much a site's labels help: teach the mail of half the senders, score the other half, then swap the halves.

Rspamd and bogofilter get the same lessons. Each lesson is half ham, as far as the ham goes.
"""

import argparse
import contextlib
import io
import random
import tempfile
import zlib
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

from harness import load, share, table
from peers import Bogofilter, Rspamd, running
from spamlens import Classifier
from spamlens.reading import parse
from spamlens_milter.config import Config
from spamlens_milter.store import labels
from spamlens_milter.store.database import open_store
from spamlens_train.site.retraining import retrain

SIZES = (0, 20, 50, 200, 1000, None)


def halves(messages: list[bytes], classifier: Classifier) -> list[list[bytes]]:
    """By the sender's registrable domain."""
    sides: list[list[bytes]] = [[], []]
    for raw in random.Random(0).sample(messages, len(messages)):
        sender = parse(raw).sender
        domain = classifier.inputs.domains.site(sender.domain).domain if sender and sender.domain else ""
        sides[zlib.crc32(domain.encode()) % 2].append(raw)
    return sides


def spamlens_flags(ham: list[bytes], spam: list[bytes], test: list[bytes]) -> tuple[list[bool], bool]:
    """Through `retrain` with all its checks, so a declined model leaves the shipped one."""
    with tempfile.TemporaryDirectory() as folder:
        config = Config(state_dir=Path(folder))
        with open_store(config.state_dir) as store, store.writing() as connection:
            for is_spam, messages in ((False, ham), (True, spam)):
                for raw in messages:
                    labels.record(connection, raw, is_spam)
        with contextlib.redirect_stdout(io.StringIO()):
            activated = retrain(config)
        classifier = Classifier(config.model_in_use())
        return [classifier.classify(raw).spam for raw in test], activated


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ham", nargs="+", required=True, metavar="PATH")
    parser.add_argument("--spam", nargs="+", required=True, metavar="PATH")
    parser.add_argument("--plot", type=Path, default=Path("learning.png"))
    parser.add_argument("--alone", action="store_true", help="without the peers")
    options = parser.parse_args()
    ham, spam = (halves(load(paths), Classifier()) for paths in (options.ham, options.spam))
    counts = [sum(map(len, label)) for label in (ham, spam)]
    wrong: dict[str, dict[int | None, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0]))
    activations: dict[int | None, int] = defaultdict(int)

    with contextlib.ExitStack() as stack:
        rspamd = None if options.alone else stack.enter_context(running(Rspamd))
        for size, taught in ((size, taught) for size in SIZES for taught in (0, 1)):
            good = ham[taught][: size and size // 2]
            bad, test = spam[taught][: size and size - len(good)], ham[1 - taught] + spam[1 - taught]
            flags = {}
            flags["spamlens"], activated = spamlens_flags(good, bad, test)
            activations[size] += activated
            if isinstance(rspamd, Rspamd):
                rspamd.unlearn()
                with running(Bogofilter) as bogofilter:
                    for name, peer in (("Rspamd", rspamd), ("bogofilter", bogofilter)):
                        peer.teach(good, bad)
                        flags[name] = peer.flags(test) if size != 0 or peer is rspamd else [False] * len(test)
            for name, flagged in flags.items():
                wrong[name][size][0] += sum(flagged[: len(ham[1 - taught])])
                wrong[name][size][1] += flagged[len(ham[1 - taught]) :].count(False)

    rows = [["labels", "activated", *(f"{name}: {what}" for name in wrong for what in ("ham flagged", "spam missed"))]]
    for size in SIZES:
        cells = [share(count, of) for name in wrong for count, of in zip(wrong[name][size], counts, strict=True)]
        rows.append(["the whole half" if size is None else str(size), f"{activations[size]} of 2", *cells])
    print(table(rows))

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    for side, axes in enumerate(figure.subplots(1, 2)):
        for name, by_size in wrong.items():
            ticks = ["all" if size is None else str(size) for size in SIZES]
            axes.plot(ticks, [100 * by_size[size][side] / counts[side] for size in SIZES], "o-", label=name)
        axes.set(title=["ham flagged, %", "spam missed, %"][side], xlabel="labels", ylim=(0, None))
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.savefig(options.plot, dpi=110)


if __name__ == "__main__":
    main()
