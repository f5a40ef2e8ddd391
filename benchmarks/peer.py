"""Runs the scripts in `peers/`, in environments of their own."""

import json
import subprocess
import venv
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent
_ENVIRONMENTS = _HERE.parent / ".peers"

# MLServer's pins do not fit beside the others.
_PACKAGES = {
    "graphs": "graphspot==0.1.0 igraph==1.0.0 networkit==11.3 pandas polars snapml==1.17.2",
    "mlserver": "mlserver==1.7.0 mlserver-sklearn==1.7.1 uvloop==0.21.0",
}


def program(environment: str, name: str = "python") -> Path:
    folder = _ENVIRONMENTS / environment
    if not (folder / "installed").exists():
        venv.create(folder, with_pip=True)
        install = [folder / "bin" / "pip", "install", "--quiet", *_PACKAGES[environment].split()]
        subprocess.run(install, check=True)
        (folder / "installed").touch()
    return folder / "bin" / name


def run_peer(script: str, *arguments: object) -> Any:
    """What the script prints, which is one line of JSON."""
    command = [program("graphs"), _HERE / "peers" / f"{script}.py", *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
