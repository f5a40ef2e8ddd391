"""What the machine, or the container on it, lets this process use."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import joblib
import psutil

_OPEN_FILES = 10_240  # the most that every version of macOS grants
_MEMORY_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # cgroup v2 and v1


@cache
def cores() -> int:
    """Within the process's affinity and its container's CPU quota."""
    return joblib.cpu_count()


@cache
def memory_bytes() -> int:
    return min([psutil.virtual_memory().total, *memory_quotas()])


def memory_quotas(root: Path = Path("/")) -> Iterator[int]:
    """The limits of this process's control group and of those above it."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if name := _MEMORY_LIMIT_FILES.get(controller):
                group = Path(path.lstrip("/"))
                for level in (group, *group.parents):
                    with suppress(OSError, ValueError):  # no such level here, or "max"
                        yield int((root / "sys/fs/cgroup" / controller / level / name).read_text())


def held_bytes(pid: int | None = None) -> int:
    """A process's resident bytes, less the mapped files that the system can drop and read again."""
    usage = psutil.Process(pid).memory_info()
    return usage.rss - getattr(usage, "shared", 0)


def digest_of_code(folder: Path) -> str:
    sources = sorted(folder.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


def raise_open_file_limit() -> int:
    """Shells set a soft limit as low as 256, which any process may raise. Returns the new one."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return max(soft, wanted)
