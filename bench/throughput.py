"""Messages per second and latency over the milter protocol, beside Rspamd and SpamAssassin.

Each filter has two workers and gets the same mail on four connections at a time, in turns. Every PATH gives an
equal part of the mail. The sender runs on the same machine, and its work counts against all alike.
"""

import argparse
import contextlib
import random
import socket
import statistics
import time
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

from harness import daemon, load, replay, table
from peers import Rspamd, SpamAssassin, running

PEERS = {"Rspamd": Rspamd, "SpamAssassin": SpamAssassin}
SLOW_SHARE = 6
"""SpamAssassin gets only every so many messages, and one turn."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--each", type=int, default=120, help="messages from each PATH")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    for label in ("ham", "spam"):
        parser.add_argument(f"--teach-{label}", nargs="+", default=[], metavar="PATH", help="for the peers' Bayes")
    parser.add_argument("--plot", type=Path, default=Path("throughput.png"))
    options = parser.parse_args()
    rng = random.Random(0)

    def sample(paths: list[str], most: int) -> list[bytes]:
        return [raw for path in paths for mail in [load([path])] for raw in rng.sample(mail, min(most, len(mail)))]

    mail = sample(options.paths, options.each)
    rng.shuffle(mail)
    rates, latencies = defaultdict(list), defaultdict(list)
    with contextlib.ExitStack() as stack, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        ours = stack.enter_context(daemon())
        addresses = {
            "spamlens": ours.address,
            "spamlens, inet socket": stack.enter_context(daemon(f"inet:{port}")).address,
        }
        lessons = sample(options.teach_ham, 300), sample(options.teach_spam, 300)
        for name in options.peers:
            peer = stack.enter_context(running(PEERS[name]))
            peer.teach(*lessons)
            addresses[name] = peer.address
        for turn in range(1 + options.turns):  # The first only warms up.
            for name, address in addresses.items():
                if name == "SpamAssassin" and turn > 1:
                    continue
                messages = mail if name != "SpamAssassin" else mail[::SLOW_SHARE] if turn else mail[:8]
                start = time.perf_counter()
                results = replay(address, messages)
                assert all(outcome.status and "UNSCANNED" not in outcome.status for outcome, _ in results), name
                if turn:
                    rates[name].append(len(messages) / (time.perf_counter() - start))
                    latencies[name] += [1000 * seconds for _, seconds in results]

    medians = {name: statistics.median(each) for name, each in rates.items()}
    rows = [["filter", "messages a second", "range", "median ms", "99th percentile ms", "times Rspamd"]]
    for name, rate in medians.items():
        cuts = statistics.quantiles(latencies[name], n=100)
        ratio = f"{rate / medians['Rspamd']:.2f}" if "Rspamd" in medians else ""
        rows.append(
            [
                name,
                f"{rate:.0f}",
                f"{min(rates[name]):.0f} to {max(rates[name]):.0f}",
                f"{cuts[49]:.1f}",
                f"{cuts[98]:.1f}",
                ratio,
            ]
        )
    print(f"{len(mail)} messages of {statistics.mean(map(len, mail)) / 1000:.0f} KB on average\n\n{table(rows)}")
    figure = Figure(figsize=(7, 2.2), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(medians)[::-1], list(medians.values())[::-1]), fmt=" %.0f")
    axes.set(xlabel="messages a second", xmargin=0.1)
    figure.savefig(options.plot, dpi=110)


if __name__ == "__main__":
    main()
