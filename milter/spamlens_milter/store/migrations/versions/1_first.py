"""Format 1: quarantine, labels, models and counts."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def _required(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def _owned_by(name: str, owner: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, sa.ForeignKey(f"{owner}.{name}", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "quarantine",
        sa.Column("id", sa.Text, primary_key=True),
        *_required(sa.Double, "received_at score"),
        *_required(sa.Integer, "size"),
        *_required(sa.Text, "state route reasons model author subject sender recipients undelivered received_line"),
        *_required(sa.Text, "client_ip client_name helo queue_id label"),
    )
    op.create_index("quarantine_by_time", "quarantine", ["received_at"])
    op.create_index("quarantine_by_state", "quarantine", ["state", "received_at", "size"])
    op.create_table("contents", _owned_by("id", "quarantine"), *_required(sa.LargeBinary, "raw"))
    op.create_table(
        "examples",
        sa.Column("fingerprint", sa.Text, primary_key=True),
        *_required(sa.Double, "labelled_at"),
        *_required(sa.Integer, "size"),
        *_required(sa.LargeBinary, "deflated"),
    )
    op.create_index("examples_by_time", "examples", ["labelled_at", "size"])
    op.create_table(
        "labels",
        _owned_by("fingerprint", "examples"),
        sa.Column("giver", sa.Text, primary_key=True),
        *_required(sa.Boolean, "spam"),
        *_required(sa.Double, "given_at"),
    )
    op.create_table(
        "volume",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("day", "host", "action")),
        sa.Column("points", sa.Integer, primary_key=True),
        *_required(sa.Integer, "messages"),
    )
    op.create_table(
        "models",
        sa.Column("version", sa.Text, primary_key=True),
        *_required(sa.Double, "created_at"),
        *_required(sa.Text, "base report trained_on"),
        *_required(sa.LargeBinary, "archive"),
    )
    op.create_table(
        "activations", sa.Column("activated_at", sa.Double, primary_key=True), *_required(sa.Text, "version")
    )
