"""The tables of format 1."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _text(*columns: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(column, sa.String, nullable=nullable) for column in columns]


def _owned_by(column: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], ["resources.id"], ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "resources",
        *_text("id", "kind", "status", "stage", "created_at", "created_by"),
        *_text("finished_at", "idempotency_key", "fingerprint", nullable=True),
        sa.Column("progress", sa.Float, nullable=False),
        sa.Column("error", sa.JSON),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("files", "request", "summary")),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint(
            "created_by", "idempotency_key", name="one_resource_per_idempotency_key"
        ),
    )
    op.create_index("ix_resources_status", "resources", ["status"])
    op.create_index("ix_resources_created_at", "resources", ["created_at"])
    op.create_table(
        "dependencies",
        *_text("resource_id", "needs_id"),
        sa.PrimaryKeyConstraint("resource_id", "needs_id"),
        _owned_by("resource_id"),
        sa.ForeignKeyConstraint(["needs_id"], ["resources.id"]),
    )
    op.create_index("ix_dependencies_needs_id", "dependencies", ["needs_id"])
    op.create_table("discards", *_text("id", "kind"), sa.PrimaryKeyConstraint("id"))
    op.create_table(
        "names", *_text("name", "model_id"), sa.PrimaryKeyConstraint("name"), _owned_by("model_id")
    )
    op.create_table(
        "trials",
        *_text("experiment_id"),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("result", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("experiment_id", "number"),
        _owned_by("experiment_id"),
    )
    op.create_table(
        "api_keys",
        *_text("name", "digest", "role", "created_at"),
        *_text("revoked_at", nullable=True),
        sa.PrimaryKeyConstraint("name"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "audit",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        *_text("at", "key", "action", "resource_id"),
        sa.Column("detail", sa.JSON, nullable=False),
    )
