"""Runs the scripts in `peers/`, in environments of their own."""

import json
import subprocess
import venv
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent
_ENVIRONMENTS = _HERE.parent / ".peers"


def program(environment: str, name: str = "python") -> Path:
    """`peers/ENVIRONMENT.txt` pins every package, so nothing is left to resolve."""
    folder = _ENVIRONMENTS / environment
    if not (folder / "installed").exists():
        venv.create(folder, with_pip=True)
        install = [folder / "bin" / "pip", "install", "--quiet", "--no-deps", "--requirement"]
        subprocess.run([*install, _HERE / "peers" / f"{environment}.txt"], check=True)
        (folder / "installed").touch()
    return folder / "bin" / name


def run_peer(script: str, *arguments: object) -> Any:
    """What the script prints, which is one line of JSON."""
    command = [program("graphs"), _HERE / "peers" / f"{script}.py", *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
