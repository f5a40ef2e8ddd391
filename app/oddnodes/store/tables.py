"""The present schema. Each change to it needs a migration."""

from datetime import UTC, datetime

import sqlalchemy as sa

metadata = sa.MetaData()

# A resource and the job that makes it are one row.
resources = sa.Table(
    "resources",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("status", sa.String, nullable=False, index=True),
    sa.Column("progress", sa.Float, nullable=False),
    sa.Column("stage", sa.String, nullable=False),
    sa.Column("error", sa.JSON(none_as_null=True)),
    sa.Column("created_at", sa.String, nullable=False, index=True),
    sa.Column("finished_at", sa.String),
    sa.Column("created_by", sa.String, nullable=False),
    sa.Column("request", sa.JSON, nullable=False),
    sa.Column("summary", sa.JSON, nullable=False),
    sa.Column("files", sa.JSON, nullable=False),
    sa.Column("idempotency_key", sa.String),
    sa.Column("fingerprint", sa.String),
    sa.UniqueConstraint("created_by", "idempotency_key", name="one_resource_per_idempotency_key"),
)


def _owner(column: str, *, primary_key: bool = True) -> sa.Column[str]:
    reference = sa.ForeignKey(resources.c.id, ondelete="CASCADE")
    return sa.Column(column, sa.String, reference, primary_key=primary_key, nullable=False)


dependencies = sa.Table(
    "dependencies",
    metadata,
    _owner("resource_id"),
    sa.Column("needs_id", sa.String, sa.ForeignKey(resources.c.id), primary_key=True, index=True),
)

# Deleted resources whose files may still be on disk.
discards = sa.Table(
    "discards",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("kind", sa.String, nullable=False),
)

# The shared files of graphs. A row outlives its resource, until that has been tidied away.
part_users = sa.Table(
    "part_users",
    metadata,
    sa.Column("resource_id", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True, index=True),
)

names = sa.Table(
    "names",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    _owner("model_id", primary_key=False),
)

trials = sa.Table(
    "trials",
    metadata,
    _owner("experiment_id"),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("result", sa.JSON, nullable=False),
)

# Tasks that have been started and have not ended, with their job's progress at the last start.
attempts = sa.Table(
    "attempts",
    metadata,
    _owner("resource_id"),
    sa.Column("task", sa.Integer, primary_key=True),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("progress", sa.Float, nullable=False),
)

# One row, which the data folder records too.
identity = sa.Table(
    "identity",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("storage_url", sa.String),
)

api_keys = sa.Table(
    "api_keys",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("digest", sa.String, nullable=False, unique=True),
    sa.Column("role", sa.String, nullable=False),
    sa.Column("created_at", sa.String, nullable=False),
    sa.Column("revoked_at", sa.String),
)

audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("at", sa.String, nullable=False),
    sa.Column("key", sa.String, nullable=False),
    sa.Column("action", sa.String, nullable=False),
    sa.Column("resource_id", sa.String, nullable=False),
    sa.Column("detail", sa.JSON, nullable=False),
    *(sa.Index(f"ix_audit_{column}", column, "id") for column in ("key", "action", "resource_id")),
)


def now() -> str:
    """Times are ISO 8601 text in UTC, which sorts and reads the same in every database."""
    return datetime.now(UTC).isoformat(timespec="microseconds")
