"""A student's code and the local modules that it imports are found without running them."""

import ast
import importlib.machinery
import posixpath
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from planner.core.digests import portable_digest, with_lf
from planner.core.environment import is_exempt, is_installed
from planner.core.errors import PlanError
from planner.core.files import on_disk
from planner.core.findings import Finding, error, suggest, warning
from planner.core.rules import TODAY, Rules
from planner.experiment.experiment import Experiment
from planner.record.listed_files import is_there, listed_files, unlisted_files

_MOVE = "Give the path relative to the plan."


@dataclass
class Code:
    rules: Rules = TODAY
    files: dict[str, bytes] = field(default_factory=dict)
    """They go by path from the plan. Modules have LF line ends, other files their own bytes."""
    libraries: set[str] = field(default_factory=set)
    """These top-level modules are imported and are not local."""
    problems: list[Finding] = field(default_factory=list)
    trees: dict[str, tuple[ast.Module, str]] = field(default_factory=dict)
    """It gives each module the field of the first model that uses it."""

    def finds(self, folder: Path, path: str) -> bool:
        """Python heeds letter case in an import, also where the disk does not."""
        return on_disk(folder, path).is_file() and is_there(folder, path, self.rules)

    def digests(self, rules: Rules) -> dict[str, str]:
        return {path: portable_digest(self.files[path], rules) for path in sorted(self.files)}


def collect_code(experiment: Experiment, folder: Path, *, with_pending: bool) -> Code:
    code = Code(experiment.main.rules)
    data = [
        on_disk(folder, path)
        for h in experiment.evaluations.values()
        for path in h.task.data.paths.values()
    ]
    for learner in experiment.stated():
        if (model := learner.model).pending and not with_pending:
            continue
        fix = f"Check the path, or set {learner.field}.pending: true if it is still to come."
        roots = [
            _add_entry(
                code,
                folder,
                where,
                reference,
                learner.field,
                fix if model.code or model.call else _MOVE,
            )
            for where, reference in learner.entries()
        ]
        _add_listed(code, folder, data, model.files or (), learner.field, roots)
    metrics = {
        experiment.scopes[name].field("metric"): hypothesis.metric
        for name, hypothesis in experiment.hypotheses.items()
    }
    for owner, metric in metrics.items():
        roots = [
            _add_entry(code, folder, f"{owner}.{key}", reference, owner, _MOVE)
            for key, reference in (("code", metric.code), ("total", metric.total))
            if reference
        ]
        _add_listed(code, folder, data, metric.files or (), owner, roots)
    return code


def _add_listed(
    code: Code,
    folder: Path,
    data: list[Path],
    entries: Collection[str],
    owner: str,
    roots: list[str | None],
) -> None:
    """Add the `files` of a model or a metric, whose functions lie in the folders `roots`."""
    if None in roots:
        return
    try:
        listed = listed_files(data, folder, entries, f"{owner}.files", code.rules)
    except PlanError as problem:
        code.problems += problem.findings
        return
    for name in listed:
        content = on_disk(folder, name).read_bytes()
        code.files[name] = with_lf(content) if name.endswith(".py") else content
        for root in roots if name.endswith(".py") else ():
            _follow_imports(code, folder, root or "", name, owner)


def _add_entry(
    code: Code, folder: Path, where: str, reference: str, owner: str, fix: str
) -> str | None:
    """Adds a function's file with all that it imports. Returns its folder, if it exists."""
    path, _, function = reference.rpartition(":")
    path = posixpath.normpath(path)
    if not code.finds(folder, path):
        message = f"{where} names {path}, which does not exist beside the plan."
        code.problems.append(error("code.missing", where, message, fix))
        return None
    tree = _follow_imports(code, folder, root := posixpath.dirname(path), path, owner)
    if tree and function not in (names := _defined_names(tree)) and "*" not in names:
        functions = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
        message = f'{path} defines no function "{function}".'
        code.problems.append(error("name.function", where, message, suggest(function, functions)))
    return root


def unarchived(code: Code, folder: Path) -> Iterator[Finding]:
    """Warn of what the code seems to use, and what could change with no trace."""
    yield from _unknown_imports(code)
    for path, (tree, model) in code.trees.items():
        yield from unlisted_files(folder, path, tree, code.files, f"{model}.files")


def _unknown_imports(code: Code) -> Iterator[Finding]:
    """Only warn, since the import may be optional or installed on a cluster alone."""
    listed = {part.removesuffix(".py") for path in code.trees for part in path.split("/")}
    for name in sorted(name for name in code.libraries - listed if not is_exempt(name)):
        found = importlib.machinery.PathFinder.find_spec(name) if name.isidentifier() else None
        places = [found.origin or "", *(found.submodule_search_locations or ())] if found else []
        if not any(map(is_installed, places)):
            message = f"The code imports {name}, which is neither beside it nor installed."
            fix = "Move it beside the code, so that the lock archives it, or install a release."
            yield warning("code.unknown_import", "candidate", message, fix)


def _follow_imports(
    code: Code, folder: Path, root: str, entry: str, model: str
) -> ast.Module | None:
    """Adds `entry` and all that it reaches from the folder `root`, and returns its tree."""
    trees: dict[str, ast.Module | None] = {}
    waiting = [entry]
    while waiting:
        if (path := waiting.pop()) in trees:
            continue
        code.files[path] = with_lf(on_disk(folder, path).read_bytes())
        trees[path] = None
        try:
            trees[path] = tree = ast.parse(code.files[path], path)
        except (SyntaxError, ValueError) as problem:
            message = f"{path} is not Python: {problem}."
            code.problems.append(error("code.syntax", f"{model}.code", message))
            continue
        code.trees.setdefault(path, (tree, model))
        for level, module in _imports(tree):
            local = [f for f in _files_of(root, path, level, module) if code.finds(folder, f)]
            waiting += local
            if not (local or level):
                code.libraries.add(module.partition(".")[0])
    return trees[entry]


def files_for(
    archived: Mapping[str, bytes], reference: str, listed: Collection[str]
) -> dict[str, bytes]:
    """Give one function's share of the archive: its file, those `listed`, and their imports."""
    entry = posixpath.normpath(reference.rpartition(":")[0])
    waiting = [p for p in archived if any(f"{p}/".startswith(f"{each}/") for each in listed)]
    waiting.append(entry)
    files = {}
    while waiting:
        if (path := waiting.pop()) in files or path not in archived:
            continue
        files[path] = archived[path]
        # Importing it reports the fault.
        with suppress(SyntaxError, ValueError):
            for level, module in _imports(ast.parse(files[path])) if path.endswith(".py") else ():
                waiting += _files_of(posixpath.dirname(entry), path, level, module)
    return files


def imported_modules(files: Mapping[str, bytes]) -> set[str]:
    """Give the dotted names that these files import."""
    names = set()
    for path, text in files.items():
        with suppress(SyntaxError, ValueError):
            for _, module in _imports(ast.parse(text)) if path.endswith(".py") else ():
                names.add(module)
    return names


def called_names(files: Mapping[str, bytes]) -> set[str]:
    """Give the names that these files call. One after a dot keeps it, as in `.median`."""
    names = set()
    for path, text in files.items():
        with suppress(SyntaxError, ValueError):
            for node in ast.walk(ast.parse(text)) if path.endswith(".py") else ():
                if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                    names.add(f".{node.func.attr}")
                elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                    names.add(node.func.id)
    return names


def _imports(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Give each import's count of leading dots, and its dotted name."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield node.level, ".".join(filter(None, [node.module, alias.name]))
        elif isinstance(node, ast.Call) and node.args:
            called, first = getattr(node.func, "attr", getattr(node.func, "id", "")), node.args[0]
            if called in ("import_module", "__import__") and isinstance(first, ast.Constant):
                yield 0, str(first.value)


def _files_of(root: str, importer: str, level: int, module: str) -> Iterator[str]:
    base = posixpath.join(importer, *[".."] * level) if level else root
    parts = module.split(".")
    for depth in range(1, len(parts) + 1):
        stem = posixpath.normpath(posixpath.join(base, *parts[:depth]))
        if all(part.isidentifier() for part in parts[:depth]):
            yield from (f"{stem}.py", f"{stem}/__init__.py")


def _defined_names(tree: ast.Module) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names
