"""API keys: making them, and telling who holds one."""

import hashlib
import hmac
import re
import secrets
from pathlib import Path

from oddnodes.errors import ConflictError, InvalidInputError, NotFoundError, UnauthorizedError
from oddnodes.service.access import Caller, Role
from oddnodes.service.context import Service
from oddnodes.settings import Settings
from oddnodes.store.keys import Key
from oddnodes.store.locks import SETUP
from oddnodes.store.store import Store

_ADMIN_KEY = "api-key"


def add(service: Service, name: str, role: Role) -> str:
    """The new key. Only its digest is kept, so it cannot be shown again."""
    if not re.fullmatch(r"[\w.@-]{1,64}", name):
        raise InvalidInputError("A key's name is 1 to 64 letters, digits or any of . _ @ -")
    key = _new_key()
    if not service.store.keys.add(name, role, _digest(key)):
        raise ConflictError(
            f"A key is already named {name!r}. Choose another name: the audit trail needs each"
            " to stand for one key, even a revoked one."
        )
    return key


def list_all(settings: Settings) -> list[Key]:
    """Sets nothing up, and changes nothing."""
    store = Store(settings)
    return store.keys.all() if store.is_set_up() else []


def revoke(service: Service, name: str) -> None:
    if not service.store.keys.revoke(name):
        raise NotFoundError(f"No key is named {name!r}. See `oddnodes keys list`.")


def ensure_admin_key(service: Service) -> Path | None:
    """Its file, or None where the server that made it has another data folder."""
    store = service.store
    with store.locks.take(SETUP):
        has_file = store.shares_folder or (service.settings.data_dir / _ADMIN_KEY).exists()
        if has_file or _ADMIN_KEY not in (key.name for key in store.keys.all()):
            return _key_file(service, _ADMIN_KEY, Role.ADMIN)
    return None


def ensure_key_file(service: Service, name: str, role: Role) -> Path:
    """Keep a key in the data folder, in a file of the key's name that only its owner can read."""
    with service.store.locks.take(SETUP):
        return _key_file(service, name, role)


def _key_file(service: Service, name: str, role: Role) -> Path:
    path = service.settings.data_dir.resolve() / name
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(f"{_new_key()}\n")
    service.store.keys.add(name, role, _digest(path.read_text().strip()), replace=True)
    return path


def configured_caller(service: Service, key: str) -> Caller | None:
    configured = service.settings.api_key
    if configured and hmac.compare_digest(key.encode(), configured.get_secret_value().encode()):
        return Caller("(ODDNODES_API_KEY)", Role.ADMIN)
    return None


def stored_caller(service: Service, key: str) -> Caller:
    if holder := service.store.keys.holder(_digest(key)):
        return Caller(holder[0], Role(holder[1]))
    raise UnauthorizedError("This API key is unknown or revoked.")


def _new_key() -> str:
    return f"odd_{secrets.token_urlsafe(32)}"


def _digest(key: str) -> str:
    # Keys are 256 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(key.encode()).hexdigest()
