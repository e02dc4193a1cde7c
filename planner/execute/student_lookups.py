"""Modules that a library looks up by name for a student's code, as unpickling does.

No import statement of the student's is involved, so Python would take whatever lies in the folder
of the running script, or whatever a notebook has loaded. Here it gets the archived module or none.
"""

import functools
import importlib
import importlib.abc
import sys
import sysconfig
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from planner.core.environment import is_exempt, is_installed
from planner.execute.outputs import UnusableModelError
from planner.execute.student_modules import StudentModules
from planner.execute.unarchived import refusal, refuse_unarchived

_running = threading.local()


class Lookups(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, modules: StudentModules) -> None:
        self.modules = modules
        # Folders that a library adds later hold code that it generates.
        folders = {Path(entry).resolve() for entry in sys.path}
        self._loose = folders - {Path(sysconfig.get_path("stdlib")).resolve()}

    @contextmanager
    def in_force(self) -> Iterator[None]:
        _watch_unpickling()
        hidden = self._take_out()
        sys.meta_path.insert(0, self)
        _running.lookups = self
        try:
            yield
        finally:
            _running.lookups = None
            sys.meta_path.remove(self)
            self._take_out()
            sys.modules.update(hidden)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if self._archived_name(name):
            return ModuleSpec(name, self)
        spec = None if is_exempt(name) else PathFinder.find_spec(name, path)
        if spec and self._lies_loose(spec):
            # Of this kind, so that a library's optional import gives way as it would elsewhere.
            raise ModuleNotFoundError(refusal(name), name=name)
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(self._archived_name(module.__name__))

    def check_pickled(self, name: str, attribute: str) -> None:
        if name == "__main__":
            raise UnusableModelError(
                f"A pickle needs {attribute} from the script or notebook that saved it, which the "
                "lock does not archive. Define it in a module, and save the pickle again."
            )
        # This also enters an archived module under its plain name, where the unpickler looks.
        with suppress(ImportError):  # the unpickler reports it, or knows a newer name
            importlib.import_module(name)
        if not self._archived_name(name):
            refuse_unarchived(name)

    def _lies_loose(self, spec: ModuleSpec) -> bool:
        if spec.origin is None or is_installed(spec.origin):
            return False
        depth = spec.name.count(".") + (spec.submodule_search_locations is not None)
        return any(
            up.resolve() in self._loose for up in Path(spec.origin).parents[depth : depth + 1]
        )

    def _archived_name(self, name: str) -> str:
        """No file of the student's hides a library from another library."""
        archived = "" if is_exempt(name) else self.modules.archived_name(name)
        spec = PathFinder.find_spec(name.partition(".")[0]) if archived else None
        if spec is None or spec.origin is None or self._lies_loose(spec):
            return archived
        return archived if Path(spec.origin).resolve().is_relative_to(self.modules.top) else ""

    def _take_out(self) -> dict[str, ModuleType]:
        tops = {top for top in self.modules.plain_tops if top in sys.modules}
        ours = tuple(f"{top}." for top in tops if self._archived_name(top))
        names = [name for name in list(sys.modules) if f"{name}.".startswith(ours)] if ours else []
        return {name: sys.modules.pop(name) for name in names}


@functools.cache
def _watch_unpickling() -> None:
    """A module that is loaded already passes no finder. A hook stays for the process's life."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "pickle.find_class" and (lookups := getattr(_running, "lookups", None)):
            lookups.check_pickled(*arguments)

    sys.addaudithook(hook)
