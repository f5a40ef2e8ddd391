"""Monitors, their logs and cases, and webhooks."""

import sqlalchemy as sa
from alembic import op

revision = "monitors"
down_revision = "operations"


def _required(kind: type[sa.types.TypeEngine], *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _create(name: str, key: tuple[str, ...], *columns: sa.Column) -> None:
    monitor = sa.ForeignKey("resources.id", ondelete="CASCADE")
    owner = sa.Column("monitor_id", sa.String, monitor, nullable=False)
    op.create_table(name, owner, *columns, sa.PrimaryKeyConstraint(*key))


def upgrade() -> None:
    _create(
        "monitors",
        ("monitor_id",),
        *_required(sa.BigInteger, "sequence", "checkpoints"),
        *_required(sa.Integer, "generation"),
        *_required(sa.LargeBinary, "setup", "checkpoint"),
    )
    _create(
        "monitor_log",
        ("monitor_id", "sequence"),
        *_required(sa.BigInteger, "sequence", "next_transfer"),
        *_required(sa.Double, "clock"),
        *_required(sa.LargeBinary, "entry"),
    )
    _create(
        "cases",
        ("monitor_id", "number"),
        *_required(sa.BigInteger, "number"),
        *_required(sa.String, "status"),
        *_required(sa.Double, "score", "opened_at", "updated_at"),
        sa.Column("previous", sa.BigInteger),
        sa.Column("merged_into", sa.BigInteger),
        sa.Column("decision", sa.LargeBinary),
    )
    _create(
        "case_transfers",
        ("monitor_id", "number"),
        *_required(sa.BigInteger, "number", "case_number"),
        *_required(sa.LargeBinary, "transfer"),
    )
    _create("webhooks", ("monitor_id",), *_required(sa.String, "url", "secret"))
    _create(
        "outbox",
        ("id",),
        *_required(sa.String, "id", "payload"),
        *_required(sa.Integer, "attempts"),
        *_required(sa.Double, "due_at"),
        sa.Column("last_error", sa.String),
    )
    op.create_index(
        "monitor_log_by_transfer", "monitor_log", ["monitor_id", "next_transfer", "sequence"]
    )
    op.create_index("cases_by_status", "cases", ["monitor_id", "status", "score"])
    op.create_index("cases_by_merger", "cases", ["monitor_id", "merged_into"])
    op.create_index("case_transfers_by_case", "case_transfers", ["monitor_id", "case_number"])
    op.create_index("ix_outbox_due_at", "outbox", ["due_at"])
