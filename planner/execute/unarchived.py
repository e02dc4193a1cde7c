"""Code that is neither archived nor an installed release could change with no trace."""

import sys

from planner.core.environment import is_exempt, is_installed
from planner.execute.outputs import UnusableModelError


def refusal(name: str) -> str:
    return (
        f"The module {name} is neither archived by the lock nor an installed release, so a change "
        "to it would go unnoticed. Keep it beside the model's code and list it under `files`, or "
        "install it without --editable."
    )


def refuse_unarchived(*names: str) -> None:
    """Of modules that are loaded under these names."""
    for name in names:
        file = getattr(sys.modules.get(name), "__file__", None)
        if isinstance(file, str) and not (is_exempt(name) or is_installed(file)):
            raise UnusableModelError(refusal(name))
