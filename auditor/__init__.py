"""dataset-auditor. The names in `__all__` are public; every module below this one is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from auditor.model.version import VERSION as __version__  # noqa: N811

if TYPE_CHECKING:
    from auditor.api import audit, evaluate_size, gate, open_split
    from auditor.auditing.splits import Split
    from auditor.model.finding import Finding
    from auditor.model.run import Gate, Run, SplitResult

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
    "Finding": "model.finding",
    "Gate": "model.run",
    "Run": "model.run",
    "SplitResult": "model.run",
    "Split": "auditing.splits",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'auditor' has no attribute {name!r}")
    return getattr(import_module(f"auditor.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
