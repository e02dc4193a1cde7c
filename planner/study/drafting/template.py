"""This module fills in the commented draft that `init` writes."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from planner.core.errors import InputError
from planner.core.files import bundled
from planner.core.findings import Finding
from planner.core.seal import SEAL_FILE
from planner.plan.data_schema import Read
from planner.targets import target_of

_UNSET = Read()
_PLAIN = re.compile(r"(?:[^\W\d]|\.\./)[\w./-]*(?: [\w./-]+)*")
_NO_TEXT = ("true", "false", "null")


@dataclass(frozen=True)
class FirstDraft:
    text: str
    excluded: dict[str, str] = field(default_factory=dict)
    suspects: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    classes: int = 0
    has_text: bool = False
    has_images: bool = False
    positive: str | None = None
    task: str = ""


def first_draft(
    data: Sequence[Path],
    target: str | None,
    plan_path: Path,
    read: Read = _UNSET,
    categorical: Sequence[str] = (),
    *,
    forecast: bool | None = None,
    event: str | None = None,
    needs_event: bool = False,
    task: str | None = None,
) -> FirstDraft:
    """The draft is the blank template where there is no data.

    `forecast` says whether a series is drafted as one. By default the data decides.
    So it does for `event`, the column that makes the target a time to an event, and for `task`.
    """
    values: dict[str, Any] = {
        "choices": None,
        "kind": target_of("classification", ("negative", "positive")),
        "files": {},
        "seal": None,
        "images": [],
        "parted": False,
        "read": read.model_dump(exclude_defaults=True),
    }
    if data:
        if not (target or data[0].is_dir()):
            raise InputError("init has to know what to predict.\nName it with --target COLUMN.")
        values = _fitted(data, target, plan_path, read, forecast, event, needs_event, task) | {
            "categorical": list(categorical)
        }
    text = rendered("draft.yaml.j2", values)
    if (choices := values["choices"]) is None:
        return FirstDraft(text)
    from planner.checks.missing_codes import coded_values
    from planner.study.drafting.series import as_forecast

    asked = [found.question] if (found := values["opened"].found) else []
    if series := values["series"]:
        asked.append(series.question(is_drafted=series.is_forecast))
        text = as_forecast(text, series, flow) if series.is_forecast else text
    table = values["opened"].table
    unread = (*choices.unsettled, *choices.excluded)
    faults = [table.faults[name] for name in unread if name in table.faults]
    advice = [table.advice[name] for name in choices.dataset.features if name in table.advice]
    stated = choices.data.model_copy(update={"missing": values["opened"].missing})
    codes = coded_values(choices.dataset, stated, choices.dataset.features)
    return FirstDraft(
        text,
        choices.excluded,
        choices.suspects,
        (*codes, *dict.fromkeys(faults), *advice, *table.notes, *asked),
        len(choices.class_counts),
        bool(choices.features_of("text")),
        bool(values["images"]),
        choices.data.positive if choices.dataset.kind.has_classes else None,
        choices.data.task,
    )


def rendered(template: str, values: dict[str, Any]) -> str:
    templates = Environment(
        loader=FileSystemLoader(bundled("templates")),
        undefined=StrictUndefined,
        finalize=flow,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["verbatim"] = _Verbatim
    return templates.get_template(template).render(values)


def _fitted(
    files: Sequence[Path],
    target: str | None,
    plan_path: Path,
    read: Read,
    forecast: bool | None,
    event: str | None,
    needs_event: bool,
    task: str | None,
) -> dict[str, Any]:
    from planner.checks.seeds import SEEDS
    from planner.data.reading.folders import FILE, SPLIT
    from planner.data.sealed import seal_beside
    from planner.study.drafting.choices import choose, draft_models
    from planner.study.drafting.parts import by_part, read_parts
    from planner.study.drafting.series import find_series
    from planner.study.drafting.splitting import REPEATS, SEED
    from planner.study.drafting.survival import with_event
    from planner.study.drafting.table import (
        has_identical_files,
        image_columns,
        open_folder,
        open_table,
        without,
    )

    # Only the training file shapes the draft.
    parts = by_part(files) if len(files) > 1 else None
    sealed = seal_beside(data := parts.files["train"] if parts else files[0])
    is_folder = data.is_dir() and not parts
    opened = (
        open_folder(data, target) if is_folder else open_table(data, (target or "").strip(), read)
    )
    whole = read_parts(parts, opened) if parts else None
    if whole:
        # A marker such as NA may occur in the test file alone.
        table = replace(opened.table, notes=whole.findings)
        opened = replace(opened, table=table, missing=whole.missing)
    images = [FILE] if is_folder else image_columns(opened)
    parted = is_folder and SPLIT in opened.table.frame
    paths = {name: opened.table.frame[name].to_numpy() for name in images}
    opened = without(opened, [*images, SPLIT] if parted else images)
    if task in ("classification", "regression") and event is None:
        opened = replace(opened, task=task)
    elif not (sealed or is_folder or opened.further):
        opened = with_event(opened, event, required=needs_event)
    choices = choose(opened, whole.absent if whole else (), paths)
    if whole and choices.dataset.kind.has_classes:
        choices = replace(choices, data=whole.relabelled(choices.data, choices.dataset.classes))
    if is_folder and not parted and has_identical_files(data, paths[FILE]):
        choices = replace(choices, data=choices.data.model_copy(update={"duplicates": "same_fold"}))
    # A split that comes with the data is never overruled.
    series = None if forecast is False or parts or sealed or images else find_series(choices)
    if series and (forecast or series.is_forecast):
        series, choices = replace(series, is_forecast=True), series.settled(choices)
    if not (choices.dataset.features or images or series):
        reasons = ""
        for name, why in choices.excluded.items():
            # No plan is written, so advice on its keys could not be followed.
            if opened.table.kinds.get(name) == "date":
                why = "holds dates; add a column that is made from them, such as the weekday"
            elif fault := opened.table.faults.get(name):
                why = f"cannot be read. {fault.message}"
                if fault.code == "data.unit_in_cells":
                    why += " Leave only the number in each cell."
                elif fault.read_key:
                    why += f" Pass --read {fault.read_key}=VALUE."
            reasons += f'\n  "{name}" {why}'
        raise InputError(f"No column of {data.name} is left to be a feature.{reasons}")
    return {
        "choices": choices,
        "series": series,
        "kind": choices.dataset.kind,
        "models": draft_models(choices.dataset, has_images=bool(images)),
        "seeds": SEEDS,
        "opened": opened,
        "images": images,
        "is_folder": is_folder,
        "parted": parted,
        "file": relative_to_plan(data, plan_path),
        "files": parts.written(lambda file: relative_to_plan(file, plan_path)) if parts else {},
        "read": opened.read.model_dump(exclude_defaults=True),
        "guessed_quoting": opened.read.quoting != read.quoting,
        "seal": sealed and relative_to_plan(data.with_name(SEAL_FILE), plan_path),
        "sealed_group": sealed and sealed.group,
        "seed": SEED,
        "repeats": REPEATS,
    }


def relative_to_plan(data: Path, plan_path: Path) -> str:
    try:
        path = os.path.relpath(data.parent.resolve() / data.name, plan_path.parent.resolve())
    except ValueError:
        message = f"{data} and {plan_path} are on different drives, so no relative path joins them."
        raise InputError(f"{message}\nWrite the plan beside the data with --out.") from None
    return ("./" if path.startswith("~") else "") + Path(path).as_posix()


class _Verbatim(str):
    """These words are our own, and need no quotation marks."""


def flow(value: Any) -> _Verbatim:
    """The result is one line of YAML.

    All that the template prints passes here, so names stay text.
    """
    if isinstance(value, _Verbatim):
        return value
    if isinstance(value, dict):
        return _Verbatim("{" + ", ".join(f"{flow(k)}: {flow(v)}" for k, v in value.items()) + "}")
    if isinstance(value, list | tuple):
        return _Verbatim(f"[{', '.join(map(flow, value))}]")
    if not isinstance(value, str) or (_PLAIN.fullmatch(value) and value.lower() not in _NO_TEXT):
        return _Verbatim(value)
    return _Verbatim('"' + "".join(map(_escaped, value)) + '"')


def _escaped(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    return character if character.isprintable() else f"\\U{ord(character):08x}"
