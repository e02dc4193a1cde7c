"""This module finds the versions of the libraries that shape results, without importing them."""

import functools
import platform
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata

from planner.core.releases import canonical

_ALWAYS = ("evalplan", "numpy", "pandas", "scikit-learn", "scipy")
# These compute with whichever engine is installed, and so require none.
_RUN_ON_ENGINES = ("transformers", "keras", "diffusers", "optimum", "skorch", "scikeras")
_ENGINES = ("torch", "torchvision", "tensorflow", "jax", "onnxruntime", "sentencepiece")


def library_versions(extra_modules: Iterable[str] = ()) -> dict[str, str]:
    """The keys are names of distributions. `extra_modules` are import names, such as `imblearn`."""
    names = set(_ALWAYS)
    if modules := list(extra_modules):
        providers = metadata.packages_distributions()
        names.update(name.lower() for module in modules for name in providers.get(module, ()))
    return {"python": platform.python_version()} | {n: metadata.version(n) for n in sorted(names)}


@functools.cache
def all_versions(*modules: str) -> dict[str, str]:
    """This adds all that the libraries need in turn, such as torch under sentence-transformers."""
    versions = library_versions(modules)
    seen = set(map(canonical, versions))
    waiting = [name for name in versions if name not in ("python", *_ALWAYS)]
    while waiting:
        for name in _needs(waiting.pop()) - seen:
            seen.add(name)
            with suppress(metadata.PackageNotFoundError):
                versions[name] = metadata.version(name)
                waiting.append(name)
    return {"python": versions.pop("python")} | dict(sorted(versions.items()))


def only_supporting(*modules: str) -> tuple[str, ...]:
    """These libraries of `all_versions` are needed only indirectly, and compute no model."""
    named = {*library_versions(modules), *_ENGINES, *_RUN_ON_ENGINES}
    return tuple(name for name in all_versions(*modules) if name not in named)


def _needs(distribution: str) -> set[str]:
    from packaging.requirements import Requirement

    names = set()
    for line in metadata.requires(distribution) or ():
        # An old package may state a requirement in a form that is no longer read.
        with suppress(ValueError):
            name = canonical((needed := Requirement(line)).name)
            optional = needed.marker and not needed.marker.evaluate({"extra": ""})
            if not optional or (name in _ENGINES and distribution in _RUN_ON_ENGINES):
                names.add(name)
    return names


def is_exempt(name: str) -> bool:
    """A module of Python or of this package is exempt, since every lock records their versions."""
    top = name.partition(".")[0]
    return top in sys.stdlib_module_names or top == "planner"


def is_installed(module_file: str) -> bool:
    """An installed release has a version to record. An editable install does not count."""
    return "site-packages" in module_file or "dist-packages" in module_file
