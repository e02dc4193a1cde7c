"""Pre-register a machine-learning evaluation, run it from the lock, and report every deviation.

The names in `__all__` are the whole public API.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from planner.core.errors import InputError, PlannerError, RecordError
    from planner.study.api import Study

__all__ = ["InputError", "PlannerError", "RecordError", "Study"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `planner --help` and worker processes start quickly.
    if name not in __all__:
        raise AttributeError(f"module 'planner' has no attribute {name!r}")
    return getattr(
        import_module("planner.study.api" if name == "Study" else "planner.core.errors"), name
    )
