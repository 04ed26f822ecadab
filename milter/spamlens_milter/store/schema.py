"""The tables as this release expects them. A change here needs a migration and a new REVISION."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, MetaData, Table, Text

REVISION = "1"

metadata = MetaData()

# Times are seconds since 1970. Lists of addresses have one to a line.
quarantine = Table(
    "quarantine",
    metadata,
    Column("id", Text, primary_key=True),
    Column("state", Text, nullable=False),
    Column("received_at", Double, nullable=False),
    Column("size", Integer, nullable=False),
    Column("score", Double, nullable=False),
    *(Column(name, Text, nullable=False) for name in ("route", "reasons", "model", "author", "subject")),
    *(Column(name, Text, nullable=False) for name in ("sender", "recipients", "undelivered", "received_line")),
    *(Column(name, Text, nullable=False) for name in ("client_ip", "client_name", "helo", "queue_id", "label")),
    Index("quarantine_by_time", "received_at"),
    Index("quarantine_by_state", "state", "received_at", "size"),
)
contents = Table(
    "contents",
    metadata,
    Column("id", Text, ForeignKey("quarantine.id", ondelete="CASCADE"), primary_key=True),
    Column("raw", LargeBinary, nullable=False),
)
examples = Table(
    "examples",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("labelled_at", Double, nullable=False),
    Column("size", Integer, nullable=False),
    Column("deflated", LargeBinary, nullable=False),
    Index("examples_by_time", "labelled_at", "size"),
)
labels = Table(
    "labels",
    metadata,
    Column("fingerprint", Text, ForeignKey("examples.fingerprint", ondelete="CASCADE"), primary_key=True),
    Column("giver", Text, primary_key=True),
    Column("spam", Boolean, nullable=False),
    Column("given_at", Double, nullable=False),
)
models = Table(
    "models",
    metadata,
    Column("version", Text, primary_key=True),
    Column("base", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("report", Text, nullable=False),
    Column("trained_on", Text, nullable=False),
    Column("archive", LargeBinary, nullable=False),
)
volume = Table(
    "volume",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("day", "host", "action")),
    Column("points", Integer, primary_key=True),
    Column("messages", Integer, nullable=False),
)
activations = Table(
    "activations",
    metadata,
    Column("activated_at", Double, primary_key=True),
    Column("version", Text, nullable=False),
)
