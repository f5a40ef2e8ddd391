"""Graphs of format 2 share parts."""

import sqlalchemy as sa
from alembic import op

revision = "part_users"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "part_users",
        sa.Column("resource_id", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("resource_id", "name"),
    )
    op.create_index("ix_part_users_name", "part_users", ["name"])
