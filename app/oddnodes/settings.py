"""Settings, read from ODDNODES_* environment variables."""

from pathlib import Path

from pydantic import BaseModel, Field, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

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
    max_job_memory_bytes: PositiveInt = 64 * GIB
    max_job_seconds: PositiveInt = 6 * 3600


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="ODDNODES_", env_ignore_empty=True)

    data_dir: Path = Path("data")
    models_dir: Path = Path("models")
    database_url: str | None = None
    root_path: str = Field("", pattern=r"^(/[\w.~-]+)*$")
    api_key: SecretStr | None = None
    webhook_private_addresses: bool = False
    worker_id: str = Field("local", pattern=r"^[\w.-]{1,64}$")
    worker_processes: PositiveInt = 2
    cache_bytes: PositiveInt = 16 * GIB


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        variable = f"ODDNODES_{fault['loc'][0]}".upper()
        raise InvalidInputError(f"{variable}: {fault['msg']}.") from None
