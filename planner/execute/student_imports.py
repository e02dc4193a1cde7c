"""This module decides what one entry file of a student's can import, in a worker process.

While its code runs, the archived copy is the working folder, and its own folder comes on
`sys.path` before everything but the standard library. Its modules are taken out afterwards, so two
models may each have their own `helpers`.
"""

import builtins
import functools
import os
import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from planner.core.environment import is_exempt, is_installed
from planner.execute.outputs import UnusableModelError
from planner.execute.student_folder import PACKAGE, StudentFolder

_IMPORT = builtins.__import__
_STARTED = time.time()


class StudentImports:
    def __init__(self, files: Mapping[str, bytes], entry: str, copy: StudentFolder) -> None:
        self._copy, self._file = copy, (copy.path / entry).resolve()
        root = self._file.parent
        standard = [folder for folder in sys.path if _is_standard(folder)]
        others = [folder for folder in sys.path if folder not in standard]
        self._path = [*standard, str(root), *filter(is_installed, others)]
        self._loose = LooseModules([f for f in others if not is_installed(f)], copy.top / ".none")
        # A package for each folder down to the entry file's, which relative imports need.
        self._modules: dict[str, ModuleType] = {}
        for depth, folder in enumerate(reversed(self._file.relative_to(copy.top).parents)):
            self._package = PACKAGE + "._" * depth
            spec = package_at(self._package, copy.top / folder)
            self._modules[self._package] = module_from_spec(spec)
        self._own = {file.stem for file in root.glob("*.py")}
        self._own |= {file.parent.name for file in root.glob("*/__init__.py")}
        sources = b" ".join(text for path, text in files.items() if path.endswith(".py"))
        self._words = set(re.findall(r"\w+", sources.decode(errors="replace")))
        self._pickled = pickled_modules()
        self._entry: ModuleType | None = None
        self._unarchived: set[str] = set()

    @contextmanager
    def in_force(self) -> Iterator[None]:
        hidden = {name: sys.modules.pop(name) for name in self._modules if name in sys.modules}
        self._taken = {name for name in self._own if is_exempt(name) or name in sys.modules}
        before, path, importer = set(sys.modules), sys.path, builtins.__import__
        self._looked_at = set(before)
        sys.modules.update(self._modules)
        sys.path = self._path
        sys.meta_path.append(self._loose)
        PathFinder.invalidate_caches()  # a relative entry may have meant another copy's folder
        builtins.__import__ = self._own_first if self._taken else importer
        try:
            with chdir(self._copy.path):
                yield
        finally:
            self._take_out(sys.modules.keys() - before)
            sys.modules.update(hidden)
            sys.meta_path.remove(self._loose)
            self._path, sys.path, builtins.__import__ = sys.path, path, importer
        if self._unarchived:
            raise UnusableModelError(_unarchived(min(self._unarchived)))

    def entry(self) -> ModuleType:
        """Call it while `in_force`."""
        if self._entry is None:
            stem = self._file.stem.replace(".", "-")
            spec = spec_from_file_location(f"{self._package}.{stem}", self._file)
            if not (spec and spec.loader):
                raise UnusableModelError(f"{self._file.name} is no Python module.")
            sys.modules[spec.name] = module = module_from_spec(spec)
            if stem not in self._taken:
                sys.modules[stem] = module
            spec.loader.exec_module(module)
            self._entry = module
        return self._entry

    def _own_first(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """A file with a library's name, such as `random.py`, stands in for the student alone."""
        clashes = not level and name.partition(".")[0] in self._taken
        if clashes and self._copy.holds((globals or {}).get("__file__") or os.sep):
            globals, level = {"__package__": self._package}, 1
        return _IMPORT(name, globals, locals, fromlist, level)

    def refuse_unarchived(self) -> None:
        """Call it while `in_force`, where a result is used before that ends."""
        if len(sys.modules) != len(self._looked_at):
            loaded = set(sys.modules.copy())
            for name in loaded - self._looked_at:
                self._is_students(name)
            self._looked_at = loaded
        if self._unarchived:
            raise UnusableModelError(_unarchived(min(self._unarchived)))

    def _take_out(self, loaded: set[str]) -> None:
        own = [name for name in loaded if self._is_students(name)]
        self._modules = {name: sys.modules.pop(name) for name in own}

    def _is_students(self, name: str) -> bool:
        """A module of the student's that the lock does not archive is noted."""
        # Not by attribute, which would make a lazy module load.
        spec = getattr(sys.modules.get(name), "__dict__", {}).get("__spec__")
        file = spec.origin if spec and spec.has_location else None
        places = [file] if file else getattr(spec, "submodule_search_locations", None) or ()
        if any(map(self._copy.holds, places)):
            return True
        if not file or is_exempt(name) or is_installed(file) or self._generated(name, file):
            return False
        self._unarchived.add(name)
        return True

    def _generated(self, name: str, file: str) -> bool:
        """Some libraries write modules as they run, and import them."""
        top = name.partition(".")[0]
        asked_for = top in self._words or top in self._pickled
        # Two seconds, since some file systems keep times no finer.
        return not asked_for and Path(file).stat().st_mtime >= _STARTED - 2


def _is_standard(entry: str) -> bool:
    folder, library = Path(entry), Path(os.__file__).parent
    compiled = folder.name in ("DLLs", "lib-dynload") or folder.match("python3*.zip")
    return compiled or folder == library


def _unarchived(name: str) -> str:
    """Code that is neither archived nor an installed release could change with no trace."""
    return (
        f"The module {name} is neither archived by the lock nor an installed release, so a change "
        "to it would go unnoticed. Keep it beside the model's code and list it under `files`, or "
        "install it without --editable."
    )


class LooseModules:
    """This last finder says why a module in the caller's own folders is not found here."""

    def __init__(self, folders: Sequence[str], nowhere: Path) -> None:
        self._folders, self._nowhere = [Path(folder).resolve() for folder in folders], nowhere

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        stems = [folder.joinpath(*name.split(".")) for folder in self._folders]
        if any(Path(f"{stem}.py").is_file() or (stem / "__init__.py").is_file() for stem in stems):
            # Of this kind, so that a library's optional import gives way as it would elsewhere.
            raise ModuleNotFoundError(_unarchived(name), name=name)
        # An empty package lets the import go on, to the module that can be named.
        return package_at(name, self._nowhere) if any(map(Path.is_dir, stems)) else None


def package_at(name: str, folder: Path) -> ModuleSpec:
    spec = ModuleSpec(name, None)
    spec.submodule_search_locations = [str(folder)]
    return spec


@functools.cache
def pickled_modules() -> set[str]:
    """Collect the top-level modules that pickles ask for here, from the first call on."""
    names: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "pickle.find_class":
            module, attribute = arguments
            if module == "__main__":
                raise UnusableModelError(
                    f"A pickle needs {attribute} from the script or notebook that saved it, which "
                    "the lock does not archive. Define it in a module, and save the pickle again."
                )
            names.add(module.partition(".")[0])

    sys.addaudithook(note)
    return names
