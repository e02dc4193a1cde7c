"""A student's code gets a seeded torch, whenever it loads that. We never import it ourselves."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    if "torch" in sys.modules:
        _seed(sys.modules["torch"], seed)
    sys.meta_path.insert(0, finder := _SeedingFinder(seed))
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


class _SeedingFinder:
    """An import inside `fit` must not leave a worker's first fit unseeded."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "torch" else None
        if spec is None or spec.loader is None:
            return None
        loader: Any = spec.loader
        load = loader.exec_module

        def load_and_seed(module: ModuleType) -> None:
            load(module)
            _seed(module, self._seed)

        loader.exec_module = load_and_seed
        return spec


def _seed(torch: ModuleType, seed: int) -> None:
    # A student's own torch.py has neither.
    if hasattr(torch, "manual_seed"):
        torch.manual_seed(seed)
        # Sums split over threads round differently.
        torch.set_num_threads(1)
