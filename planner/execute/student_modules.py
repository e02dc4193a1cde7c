"""Imports a student's archived files from memory, under a package name of their own.

No module stays known as `models` or `helpers`, so two studies in one process cannot get each
other's, and no file of the student's can hide a library from anyone else.
"""

import builtins
import importlib
import importlib.abc
import os
import posixpath
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from planner.core.environment import is_exempt
from planner.execute.student_folder import StudentFolder, nesting
from planner.execute.unarchived import refuse_unarchived


class StudentModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """The files as a script in `folder` would see them."""

    def __init__(self, files: Mapping[str, bytes], folder: str, copy: StudentFolder) -> None:
        """`__file__` points into the `copy`."""
        self._on_disk, self.top = copy.path, copy.top
        self._files = files = {p: source for p, source in files.items() if p.endswith(".py")}
        self._package = f"_study_{uuid.uuid4().hex}"
        self._plan_folder = nesting(files)
        self._root = self._name(folder)
        self._paths = {self._name(p.removesuffix(".py").removesuffix("__init__")): p for p in files}
        folders = [self._name(posixpath.dirname(path)).split(".") for path in files]
        self._packages = {".".join(f[: end + 1]) for f in folders for end in range(len(f))}
        self.plain_tops = {part for name in self._paths for part in name.split(".")[1:]}
        """Each name that an import of one of the files could start with."""
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(import_module=self._import_module)
        vars(self._importlib).update(__getattr__=lambda name: getattr(importlib, name))
        sys.meta_path.insert(0, self)

    def load(self, path: str) -> ModuleType:
        return importlib.import_module(
            self._name(path.removesuffix(".py").removesuffix("__init__"))
        )

    def close(self) -> None:
        sys.meta_path.remove(self)
        for name in [name for name in list(sys.modules) if name.startswith(self._package)]:
            del sys.modules[name]

    def plain_names(self, message: str) -> str:
        """`message`, with modules called what the student calls them."""
        return message.replace(f"{self._root}.", "").replace(self._package, "")

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name in self._paths or name in self._packages:
            return ModuleSpec(name, self, is_package=name in self._packages)
        return None

    def exec_module(self, module: ModuleType) -> None:
        if (path := self._paths.get(module.__name__)) is not None:
            module.__file__ = str((self._on_disk / path).resolve())
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
            exec(compile(self._files[path], path, "exec", dont_inherit=True), vars(module))

    def _name(self, path: str) -> str:
        parts = posixpath.normpath(self._plan_folder + path).split("/")
        return ".".join([self._package, *(p.replace(".", "-") for p in parts if p != ".")])

    def _roots(self) -> Iterator[str]:
        """The entry file's folder, after any of the copy's that the code has put on `sys.path`."""
        for folder in (Path(entry).resolve() for entry in sys.path if entry):
            if folder.is_relative_to(self.top):
                yield self._name(Path(os.path.relpath(folder, self._on_disk)).as_posix())
        yield self._root

    def archived_name(self, name: str) -> str:
        """What the module is called here, or "" if it is none of the student's."""
        top = name.partition(".")[0]
        for root in self._roots() if top in self.plain_tops else ():
            if f"{root}.{top}" in self._paths:
                return f"{root}.{name}"
            if f"{root}.{top}" in self._packages and not is_exempt(top):
                # As in Python, a folder with no __init__.py gives way to an installed package.
                installed = PathFinder.find_spec(top)
                if installed is None or installed.origin is None:
                    return f"{root}.{name}"
        return ""

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if level or not (archived := self.archived_name(name)):
            module = builtins.__import__(name, globals, locals, fromlist, level)
            if not level:
                refuse_unarchived(name, *(f"{name}.{part}" for part in fromlist or ()))
            return self._importlib if module is importlib else module
        module = builtins.__import__(archived, globals, locals, fromlist)
        return module if fromlist else sys.modules[archived.rsplit(".", name.count("."))[0]]

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        if archived := self.archived_name(name):
            return importlib.import_module(archived)
        module = importlib.import_module(name, package)
        refuse_unarchived(name)
        return module
