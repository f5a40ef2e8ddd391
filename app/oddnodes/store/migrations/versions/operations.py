"""The database's identity, durable attempts at tasks, and indexes for the audit trail's filters."""

from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "operations"
down_revision = "part_users"


def upgrade() -> None:
    identity = op.create_table("identity", sa.Column("id", sa.String, primary_key=True))
    op.bulk_insert(identity, [{"id": uuid4().hex}])
    op.create_table(
        "attempts",
        sa.Column("resource_id", sa.String, nullable=False),
        sa.Column("task", sa.Integer, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("progress", sa.Float, nullable=False),
        sa.PrimaryKeyConstraint("resource_id", "task"),
        sa.ForeignKeyConstraint(["resource_id"], ["resources.id"], ondelete="CASCADE"),
    )
    for column in ("key", "action", "resource_id"):
        op.create_index(f"ix_audit_{column}", "audit", [column, "id"])
