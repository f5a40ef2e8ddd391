"""The schema of monitors. Each change to it needs a migration.

Accounts' ids stand in two places: in the log entry that brings one in, and in `case_transfers`.
"""

import sqlalchemy as sa

from oddnodes.store.tables import metadata, resources


def _monitor(*, primary_key: bool = True) -> sa.Column[str]:
    reference = sa.ForeignKey(resources.c.id, ondelete="CASCADE")
    return sa.Column("monitor_id", sa.String, reference, primary_key=primary_key, nullable=False)


# Whoever adds to a monitor's log first locks its row here.
monitors = sa.Table(
    "monitors",
    metadata,
    _monitor(),
    sa.Column("sequence", sa.BigInteger, nullable=False),  # of the last entry
    sa.Column("generation", sa.Integer, nullable=False),  # rises with each change of models
    sa.Column("checkpoints", sa.BigInteger, nullable=False),  # how many there have been
    sa.Column("setup", sa.LargeBinary, nullable=False),
    sa.Column("checkpoint", sa.LargeBinary, nullable=False),
)

monitor_log = sa.Table(
    "monitor_log",
    metadata,
    _monitor(),
    sa.Column("sequence", sa.BigInteger, primary_key=True),
    sa.Column("next_transfer", sa.BigInteger, nullable=False),  # the number after the entry's
    sa.Column("clock", sa.Double, nullable=False),
    sa.Column("entry", sa.LargeBinary, nullable=False),
    sa.Index("monitor_log_by_transfer", "monitor_id", "next_transfer", "sequence"),
)

cases = sa.Table(
    "cases",
    metadata,
    _monitor(),
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("status", sa.String, nullable=False),  # open, closed or merged
    sa.Column("score", sa.Double, nullable=False),
    sa.Column("opened_at", sa.Double, nullable=False),
    sa.Column("updated_at", sa.Double, nullable=False),
    sa.Column("previous", sa.BigInteger),
    sa.Column("merged_into", sa.BigInteger),
    sa.Column("decision", sa.LargeBinary),
    sa.Index("cases_by_status", "monitor_id", "status", "score"),
    sa.Index("cases_by_merger", "monitor_id", "merged_into"),
)

case_transfers = sa.Table(
    "case_transfers",
    metadata,
    _monitor(),
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("case_number", sa.BigInteger, nullable=False),
    sa.Column("transfer", sa.LargeBinary, nullable=False),
    sa.Index("case_transfers_by_case", "monitor_id", "case_number"),
)

webhooks = sa.Table(
    "webhooks",
    metadata,
    _monitor(),
    sa.Column("url", sa.String, nullable=False),
    sa.Column("secret", sa.String, nullable=False),
)

outbox = sa.Table(
    "outbox",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _monitor(primary_key=False),
    sa.Column("payload", sa.String, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("due_at", sa.Double, nullable=False, index=True),  # in seconds since 1970
    sa.Column("last_error", sa.String),
)
