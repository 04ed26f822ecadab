"""Put mail and labels straight into a store."""

from samples import SPAM
from servers import crlf
from spamlens import Envelope, Route, Verdict
from spamlens_milter.policy import Arrival
from spamlens_milter.store import labels, quarantine


def hold(
    store, raw=SPAM, state="held", to=("kim@example.org",), sender="a@example.net", score=9.0, limit=1 << 30, subject=""
):
    envelope = Envelope(sender, to, "192.0.2.7", "relay.example.net", "relay\r\nX-Evil: 1")
    arrival = Arrival(crlf(raw), envelope, "Q1", Verdict(True, score, Route.TEXT, ("TEXT",), "m"), "", subject)
    return quarantine.add(store, arrival, state, limit)


def states(store):
    return {entry["id"]: entry["state"] for entry in quarantine.find(store, quarantine.Filter())}


def teach(store, spam, messages, giver=labels.ADMIN):
    with store.writing() as connection:
        for raw in messages:
            labels.record(connection, raw, spam, giver)


def taught(store):
    return sorted((label.spam, label.giver) for label in labels.in_force(store))
