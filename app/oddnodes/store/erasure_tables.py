"""The schema of erasure and retention. Each change to it needs a migration."""

import sqlalchemy as sa

from oddnodes.store.tables import metadata, resources

# One row. It rises as an erasure swaps files, and whoever must not overlap with that locks it.
erasure_count = sa.Table("erasure_count", metadata, sa.Column("done", sa.Integer, nullable=False))
sa.event.listen(erasure_count, "after_create", sa.DDL("INSERT INTO erasure_count VALUES (0)"))
ERASURES_DONE = sa.select(erasure_count.c.done).scalar_subquery()
LOCK_OUT_ERASURES = (
    sa.update(erasure_count).values(done=erasure_count.c.done).returning(erasure_count.c.done)
)

legal_holds = sa.Table(
    "legal_holds",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("nodes", sa.JSON, nullable=False),
    sa.Column("placed_by", sa.String, nullable=False),
    sa.Column("placed_at", sa.String, nullable=False),
)

# How far each monitor's log has been searched for transfers that are too old.
log_expiry = sa.Table(
    "log_expiry",
    metadata,
    sa.Column(
        "monitor_id", sa.String, sa.ForeignKey(resources.c.id, ondelete="CASCADE"), primary_key=True
    ),
    sa.Column("sequence", sa.BigInteger, nullable=False),
)
