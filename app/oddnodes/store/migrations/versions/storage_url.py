"""The database records the bucket that holds its files."""

import sqlalchemy as sa
from alembic import op

revision = "storage_url"
down_revision = "erasures"


def upgrade() -> None:
    op.add_column("identity", sa.Column("storage_url", sa.String))
