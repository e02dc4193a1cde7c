"""This module drafts a plan from a file of items, and the files of the systems' outputs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from planner.core.errors import InputError, PlanError
from planner.core.findings import note
from planner.core.items import as_json, id_of
from planner.data.outputs import OUTPUT, is_table, read_outputs
from planner.data.reading.files import read_grid
from planner.data.reading.grid import Request
from planner.data.reading.naming import name_columns, unknown_column
from planner.data.reading.presence import check_file
from planner.data.reading.target import advice_for_tags
from planner.experiment.compile import compile_plan
from planner.measures.items.counts import UnfitError, unpacked
from planner.measures.items.spans import SPAN_F1
from planner.measures.items.texts import read_references, script_of, words_of
from planner.plan.data_schema import Read
from planner.plan.model_schema import Model
from planner.plan.schema import Plan
from planner.study.drafting.template import FirstDraft, relative_to_plan, rendered
from planner.targets import target_of

ItemCells = dict[str, Sequence[Any]]

_ONLY_REFERENCES = ("reference", "references", "ref", "answer", "answers", "gold", "relevant")
_REFERENCES = (*_ONLY_REFERENCES, "target", "label")
_GROUPS = ("doc", "doc_id", "docid", "document", "document_id", "speaker", "speaker_id", "context")
_MOST_WORDS_OF_AN_ANSWER = 4
_SAMPLE = 200


def are_items_and_outputs(files: Sequence[Path], read: Read, target: str | None) -> bool:
    """The parts of a given split have the same columns. Outputs are plain lines, or have others."""
    if len(files) < 2 or not is_table(files[0]) or not all(file.is_file() for file in files):
        return False
    try:
        names = set(_columns(files[0], read))
        later = [set(_columns(file, Read())) for file in files[1:] if is_table(file)]
    except PlanError:
        return False
    if len(files) == 2:
        # A test file without its labels may have two columns as well.
        return all(OUTPUT in own and OUTPUT not in names for own in later)
    if target in names and all(target not in own and own - names for own in later):
        return True
    return all((OUTPUT in own or len(own) == 2) and not names <= own for own in later)


def draft_of_one_table(
    file: Path, target: str, plan: Path, read: Read, trained: Callable[[], FirstDraft]
) -> FirstDraft:
    """`trained` drafts a model for the target. A target that no model could learn gets items."""
    try:
        draft = trained()
    except (InputError, PlanError):
        if _reference_form(file, target, read) is None:
            raise
        return _noted(items_draft([file], target, plan, read), target)
    has_lists = target_of(draft.task).takes_lists
    if has_lists and _reference_form(file, target, read) == "span_f1":
        return _noted(items_draft([file], target, plan, read), target)
    if target.lower() in _ONLY_REFERENCES and (draft.has_text or has_lists):
        message = f'This draft trains models to predict "{target}".'
        fix = (
            "To compare systems that are not trained here, such as language models, run init "
            "again with --like items --overwrite."
        )
        advice = note("target.reference", "data.target", message, fix)
        return replace(draft, findings=(*draft.findings, advice))
    return draft


def _reference_form(file: Path, target: str, read: Read) -> str | None:
    """Give the usual metric, where the target holds what a system's outputs are scored against."""
    try:
        cells = _columns(file, read, target).get(target, [])[:_SAMPLE]
    except PlanError:
        return None
    metric = _metric(cells, [])
    if metric in ("span_f1", "ndcg"):
        return metric
    if advice_for_tags([cell for cell in cells if isinstance(cell, str)]):
        return None  # A fault in a column of tags is better mended than hidden.
    has_words = sum(any(map(str.isalpha, str(cell or ""))) for cell in cells) > len(cells) / 2
    is_varied = 2 * len(set(map(as_json, cells))) > len(cells)
    is_named = target.lower() in _ONLY_REFERENCES
    return metric if has_words and is_varied and (metric == "bleu" or is_named) else None


def _noted(draft: FirstDraft, target: str) -> FirstDraft:
    message = f'"{target}" holds no classes or numbers, so this draft compares outputs with it.'
    fix = (
        "If the outputs exist already, run init again with --overwrite, and name the candidate's "
        "file and the baseline's after the items."
    )
    return replace(draft, findings=(note("target.reference", "data.target", message, fix),))


def items_draft(files: Sequence[Path], target: str | None, plan: Path, read: Read) -> FirstDraft:
    """The first file holds the items, and the others the candidate's and the baselines' outputs."""
    columns = _columns(files[0], read, target)
    if target and target not in columns:
        raise PlanError([unknown_column("data.target", target, list(columns))])
    target = target or next((name for name in columns if name.lower() in _REFERENCES), None)
    tables = {file: _columns(file, Read()) for file in files[1:] if is_table(file)}
    id_column = _id_column(columns, target, list(tables.values()))
    data = {"file": relative_to_plan(files[0], plan), "task": "items"}
    data |= {key: name for key, name in (("id", id_column), ("target", target)) if name}
    systems = [_system(file, plan, tables.get(file, {}), id_column, columns) for file in files[1:]]
    outputs = _first_outputs(data, read, files[0], dict(zip(files[1:], systems, strict=True)))
    references = columns[target][:_SAMPLE] if target else []
    values = {
        "data": data,
        "read": read.model_dump(exclude_defaults=True),
        "systems": systems,
        "metric": (metric := _metric(references, outputs)),
        "needs_tokenizer": metric == "bleu" and _script(references) not in ("", "Chinese"),
        "group": next((name for name in columns if _groups(name, columns[name])), None),
    }
    return FirstDraft(rendered("items.yaml.j2", values))


def _columns(file: Path, read: Read, wanted: str | None = None) -> ItemCells:
    check_file(file, str(file))
    names = (wanted,) if wanted else ()
    grid = read_grid(file, Request(read, names, keeps_values=True))
    named = name_columns(grid.columns, names)
    # pandas saves its index as a column without a name.
    kept = (name for name in named.columns if name not in named.unnamed or name in names)
    return {name: named.columns[name].as_values() for name in kept}


def _id_column(columns: ItemCells, target: str | None, tables: Sequence[ItemCells]) -> str | None:
    """It is one that the tables of outputs have too, or else one whose name says so."""
    unique = []
    for name, cells in columns.items():
        ids = set(map(id_of, cells)) - {""}
        if name != target and len(ids) == len(cells) and all(name in own for own in tables):
            unique.append(name)
    named = [name for name in unique if name.lower().endswith("id")]
    if tables and not unique:
        raise InputError(
            "No column of the items has unique ids that the files of outputs have too.\n"
            "Give it the same name in every file, such as id."
        )
    return next(iter(named or (unique if tables else ())), None)


def _system(
    file: Path, plan: Path, table: ItemCells, id_column: str | None, items: ItemCells
) -> dict[str, str]:
    system = {"name": file.name.partition(".")[0], "outputs": relative_to_plan(file, plan)}
    others = [name for name in table if name != id_column]
    if not others or any(name.lower() == OUTPUT for name in others):
        return system
    if len(others) > 1:
        others = [name for name in others if name not in items]
    if len(others) != 1:
        raise InputError(
            f"init cannot tell which column of {file} holds the outputs.\n"
            f'Call it "{OUTPUT}". Or give init the items alone with --like items, and name the '
            "file and the column under each system's outputs and column."
        )
    return system | {"column": others[0]}


def _first_outputs(
    data: dict[str, str], read: Read, table: Path, systems: dict[Path, dict[str, str]]
) -> list[Any]:
    """Every file is joined as the lock will join it, so that a fault shows at once."""
    values = {
        "question": "?",
        "data": data | {"file": table.name, "read": read, "missing_target": "drop"},
        "seed": 0,
        "metric": {"primary": "exact_match", "why": "?"},
        "candidate": {"external": True},
        "baselines": {"strong": {"external": True}},
        "success": {"min_gain": 0},
    }
    task = compile_plan(Plan.model_validate(values)).main.task
    items = task.read(table.parent).items
    assert items
    outputs: list[Any] = []
    for file, system in systems.items():
        model = Model.model_validate(system)
        given = read_outputs(file, str(file), model, "MODEL.outputs", items)
        outputs = outputs or [samples[0] for samples in given.values()][:_SAMPLE]
    return outputs


def _metric(references: Sequence[Any], outputs: Sequence[Any]) -> str:
    """The forms of the references and the outputs tell which metric is usual."""
    wanted = [unpacked(each) for each in references if each is not None]
    given = [unpacked(each) for each in outputs if each is not None]
    if not wanted:
        are_scores = given and all(type(each) in (int, float, bool) for each in given)
        return "mean_score" if are_scores else "own"
    if _are_tags(wanted):
        return "span_f1"
    if all(isinstance(each, list) for each in given) and (given or isinstance(wanted[0], dict)):
        is_graded = all(isinstance(each, dict) for each in wanted)
        has_other_length = any(
            len(a) != len(b) for a, b in zip(given, wanted, strict=False) if isinstance(b, list)
        )
        return "ndcg" if is_graded or has_other_length else "exact_match"
    texts = [each[0] if isinstance(each, list) and each else each for each in wanted]
    lengths = [len(words_of(each)) if isinstance(each, str) else 0 for each in texts]
    return "bleu" if sum(lengths) > _MOST_WORDS_OF_AN_ANSWER * len(lengths) else "exact_match"


def _are_tags(references: Sequence[Any]) -> bool:
    assert SPAN_F1.read_reference
    try:
        tags = {tag for each in references for tag in SPAN_F1.read_reference(each)}
    except UnfitError:
        return False
    return "O" in tags and len(tags) > 1


def _script(references: Sequence[Any]) -> str:
    try:
        return script_of([read_references(each) for each in references if each is not None])
    except UnfitError:
        return ""


def _groups(name: str, cells: Sequence[Any]) -> bool:
    return name.lower() in _GROUPS and 1 < len(set(map(id_of, cells))) < len(cells)
