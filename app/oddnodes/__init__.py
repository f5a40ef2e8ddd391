"""Which accounts in a transaction graph deserve a look, and why.

`score` works on tables with no server, and `Client` calls one. Both load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from oddnodes.errors import OddnodesError

if TYPE_CHECKING:
    from oddnodes.client.client import Client
    from oddnodes.library.explanation import Explanation
    from oddnodes.library.result import Result, score

__all__ = ["Client", "Explanation", "OddnodesError", "Result", "score"]

_MODULES = {
    "Client": "client.client",
    "Explanation": "library.explanation",
    "Result": "library.result",
    "score": "library.result",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "errors"]
