"""Versions of the libraries that shape results, found without importing them."""

import platform
import sys
from collections.abc import Iterable
from importlib import metadata

_ALWAYS = ("evalplan", "numpy", "pandas", "scikit-learn", "scipy")


def library_versions(extra_modules: Iterable[str] = ()) -> dict[str, str]:
    """By distribution name. `extra_modules` are import names, such as `imblearn`."""
    names = set(_ALWAYS)
    if modules := list(extra_modules):
        providers = metadata.packages_distributions()
        names.update(name.lower() for module in modules for name in providers.get(module, ()))
    return {"python": platform.python_version()} | {n: metadata.version(n) for n in sorted(names)}


def is_exempt(name: str) -> bool:
    """Whether a module is Python's or this package's, whose versions every lock records."""
    top = name.partition(".")[0]
    return top in sys.stdlib_module_names or top == "planner"


def is_installed(module_file: str) -> bool:
    """As a release, which has a version to record. An editable install is not."""
    return "site-packages" in module_file or "dist-packages" in module_file
