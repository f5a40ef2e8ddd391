"""Settings, read from ODDNODES_* environment variables."""

import re
from pathlib import Path

from pydantic import (
    BaseModel,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from oddnodes import machine
from oddnodes.errors import InvalidInputError

GIB = 2**30


class Limits(BaseModel):
    max_upload_bytes: PositiveInt = 32 * GIB
    max_unpacked_bytes: PositiveInt = 64 * GIB
    max_columns: PositiveInt = 4096
    max_nodes: PositiveInt = 200_000_000
    max_request_bytes: PositiveInt = 16 * 2**20
    max_trials: PositiveInt = 10_000
    max_queued_jobs: PositiveInt = 1000
    max_downloads: PositiveInt = 4
    max_job_memory_bytes: PositiveInt = Field(
        default_factory=lambda: machine.memory_bytes() * 3 // 4
    )
    max_job_seconds: PositiveInt = 6 * 3600


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="ODDNODES_", env_ignore_empty=True)

    data_dir: Path = Path("data")
    models_dir: Path = Path("models")
    database_url: str | None = None
    storage_url: str | None = None
    import_url: str | None = None
    storage_cache_bytes: PositiveInt = 20 * GIB
    storage_timeout_seconds: PositiveFloat = 2
    cluster: str | None = None
    cluster_timeout_seconds: PositiveFloat = 600
    partition_rows: int = Field(1_000_000, ge=1000)
    root_path: str = Field("", pattern=r"^(/[\w.~-]+)*$")
    shell_prefix: str = ""
    api_key: SecretStr | None = None
    webhook_private_addresses: bool = False
    checkpoint_transfers: PositiveInt = 250_000
    keep_audit_days: float | None = Field(None, gt=0, le=36_500)
    keep_jobs_days: float | None = Field(None, gt=0, le=36_500)
    keep_transfers_days: float | None = Field(None, gt=0, le=36_500)
    worker_id: str = Field("local", pattern=r"^[\w.-]{1,64}$")
    worker_processes: PositiveInt = 2
    cache_bytes: PositiveInt = Field(default_factory=lambda: machine.memory_bytes() // 4)
    keep_alive_seconds: PositiveInt = 75
    stall_seconds: PositiveInt = 30
    look_up_timeout_seconds: PositiveFloat = 0.8
    database_timeout_seconds: PositiveFloat = 10

    @property
    def limits(self) -> Limits:
        """Without the secrets, for what is sent to a cluster."""
        return Limits(**self.model_dump(include=set(Limits.model_fields)))

    @field_validator("api_key", "database_url", "cluster", mode="before")
    @classmethod
    def _without_surrounding_space(cls, value: object) -> object:
        """Secrets that come from files tend to end in a newline."""
        return (value.strip() or None) if isinstance(value, str) else value

    @field_validator("storage_url", "import_url")
    @classmethod
    def _as_bucket_and_prefix(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url is None:
            return None
        url = url.strip().rstrip("/")
        if not re.fullmatch(r"s3://[\w.-]+(/(?!\.\.?(/|$))[\w.=@+ -]+)*", url):
            raise ValueError("write it as s3://bucket/prefix")
        if (own := info.data.get("storage_url")) and f"{url}/".startswith(f"{own}/"):
            raise ValueError("it must lie outside ODDNODES_STORAGE_URL")
        return url

    @field_validator("cluster")
    @classmethod
    def _as_address(cls, address: str | None) -> str | None:
        if address and not re.fullmatch(
            r"((tcp|tls)://)?([\w.-]+|\[[\w:]+\]):[0-9]{1,5}/?", address
        ):
            raise ValueError("write it as tcp://scheduler:8786")
        return address and address.removesuffix("/")

    @field_validator("root_path", mode="before")
    @classmethod
    def _without_final_slash(cls, path: str) -> str:
        if path and not path.startswith("/"):
            raise ValueError("begin it with a slash, as in /aml")
        return path.rstrip("/")


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        variable = f"ODDNODES_{fault['loc'][0]}".upper()
        raise InvalidInputError(f"{variable}: {fault['msg']}.") from None
