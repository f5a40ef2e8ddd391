"""The count of erasures, legal holds, and how far each monitor's log has expired."""

import sqlalchemy as sa
from alembic import op

revision = "erasures"
down_revision = "monitors"


def upgrade() -> None:
    count = op.create_table("erasure_count", sa.Column("done", sa.Integer, nullable=False))
    op.bulk_insert(count, [{"done": 0}])
    op.create_table(
        "legal_holds",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("nodes", sa.JSON, nullable=False),
        *(sa.Column(name, sa.String, nullable=False) for name in ("placed_by", "placed_at")),
    )
    monitor = sa.ForeignKey("resources.id", ondelete="CASCADE")
    op.create_table(
        "log_expiry",
        sa.Column("monitor_id", sa.String, monitor, primary_key=True),
        sa.Column("sequence", sa.BigInteger, nullable=False),
    )
