"""dataset-auditor. The names in `__all__` are public; every module below this one is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from auditor.core.version import VERSION as __version__  # noqa: N811

if TYPE_CHECKING:
    from auditor.app.api import audit, evaluate_size, gate, open_split
    from auditor.core.finding import Finding
    from auditor.core.run import Gate, Run, SplitResult
    from auditor.run.splits import Split

__all__ = [
    "Finding",
    "Gate",
    "Run",
    "Split",
    "SplitResult",
    "__version__",
    "audit",
    "evaluate_size",
    "gate",
    "open_split",
]

# Loaded on use: every worker and every command imports this package first.
_HOMES = {
    "Finding": "core.finding",
    "Gate": "core.run",
    "Run": "core.run",
    "SplitResult": "core.run",
    "Split": "run.splits",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'auditor' has no attribute {name!r}")
    return getattr(import_module(f"auditor.{_HOMES.get(name, 'app.api')}"), name)


def __dir__() -> list[str]:
    return __all__
