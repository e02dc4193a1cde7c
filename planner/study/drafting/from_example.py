"""This module makes a plan from an example, for `init --like`.

Without data, the example is copied as it is, with the files that make it run. With data, the
student's own draft gets the keys that make the example.
"""

import re
import runpy
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from planner.core.errors import InputError, PlanError
from planner.core.files import bundled, write_atomically
from planner.core.findings import Finding, closest
from planner.plan import yaml_text
from planner.plan.data_schema import Read
from planner.plan.draft import MARK
from planner.record.layout import quoted
from planner.study.drafting import editing
from planner.study.drafting.examples import EXAMPLES, NO_EVENT, Example, Need
from planner.study.drafting.template import FirstDraft, first_draft, flow

_SCHEMA_LINE = "# yaml-language-server: $schema=plan.schema.json\n"
_COMMAND = re.compile(r"^#   (.+)\n", re.MULTILINE)

_FOR_REGRESSION = {
    "logistic_regression.C": "ridge.alpha",
    "logistic_regression": "ridge",
    "balanced_accuracy": "r2",
}
# The draft's comments on other schemes, which the example has settled.
_OTHER_SPLITS = re.compile(r"^# .*:\n# splits: .*\n", re.MULTILINE)


@dataclass(frozen=True)
class CopiedExample:
    text: str
    files: tuple[Path, ...]
    commands: tuple[str, ...]
    """The example's opening comment lists these commands."""


def known_example(given: str) -> str:
    """The name may also be given as a listing of `plans/` shows it."""
    name = re.sub(r"[\s_]", "-", Path(given.strip().lower()).name.removesuffix(".yaml"))
    if name not in EXAMPLES:
        meant = closest(name, EXAMPLES)
        hint = f" Did you mean {meant}?" if meant else ""
        raise InputError(
            f'There is no example called "{given}".{hint}\nChoose from: {", ".join(EXAMPLES)}.'
        )
    return name


def example_text(name: str) -> str:
    return (bundled("plans") / f"{name}.yaml").read_text("utf-8")


def copy_example(name: str, plan: Path) -> CopiedExample:
    """This writes the files beside `plan`, and returns the text for the plan itself."""
    example = EXAMPLES[name]
    files = {plan.parent / file: content for file, content in _contents(example).items()}
    for file, content in files.items():
        if file.exists() and not (file.is_file() and file.read_bytes() == content):
            raise InputError(
                f"The example needs {file}, which exists and is never overwritten.\n"
                f"Choose another folder, as with: --out example/plans/{name}.yaml"
            )
    for file, content in files.items():
        if not file.exists():
            write_atomically(file, content)

    def moved(path: re.Match[str]) -> str:
        return quoted(plan if path[1] == f"{name}.yaml" else plan.parent / path[1])

    text = example_text(name).replace(
        f"#   python plans/data/generate.py {example.generated}\n", ""
    )
    text = _COMMAND.sub(lambda line: re.sub(r"plans/(\S+)", moved, line[0]), text)
    return CopiedExample(_SCHEMA_LINE + text, tuple(files), tuple(_COMMAND.findall(text)))


def _contents(example: Example) -> dict[Path, bytes]:
    source = bundled("plans")
    contents = {Path(file): (source / file).read_bytes() for file in example.files}
    if example.generated:
        with TemporaryDirectory() as scratch:
            write = runpy.run_path(str(source / "data" / "generate.py"))["write"]
            write(example.generated, Path(scratch, "data"))
            made = sorted(file for file in Path(scratch).rglob("*") if file.is_file())
            contents |= {file.relative_to(scratch): file.read_bytes() for file in made}
    return contents


def adapted(
    name: str,
    data: Sequence[Path],
    target: str | None,
    plan: Path,
    read: Read,
    categorical: Sequence[str],
    event: str | None = None,
) -> FirstDraft:
    if name == "pending":
        raise InputError(
            "The example pending is for data that does not exist yet.\n"
            "Leave out the data file and --target, or leave out --like."
        )
    example, source = EXAMPLES[name], example_text(name)
    # An example that brings models of its own, or asks for classes or numbers, is of another kind.
    has_models = any(
        key.startswith(("candidate", "baselines", "hypo", "metric")) for key in example.keeps
    )
    if has_models or example.need in ("classes", "two classes", "numbers", "a series"):
        if event not in (None, NO_EVENT):
            raise InputError(
                f"The example {name} does not suit a time to an event.\nLeave out --like."
            )
        event = NO_EVENT
    if editing.has(source, "datasets"):
        drafts = {}
        for file in data:
            try:
                drafts[file] = first_draft(
                    [file], target, plan, read, categorical, forecast=False, event=event
                )
            except PlanError as problem:
                raise PlanError([_of_one_set(file, each) for each in problem.findings]) from None
        draft = _over_datasets(drafts, source)
    else:
        draft = first_draft(
            data,
            target,
            plan,
            read,
            categorical,
            forecast=example.need == "a series",
            event=event,
            needs_event=name == "survival",
        )
    if example.need and not _holds(draft, example.need):
        raise InputError(_lacking(name, example.need, data[0]))
    if draft.has_images and example.need == "text or images":
        # The draft of images starts from a pretrained model already.
        return draft
    return replace(draft, text=_merged(draft, example, source))


def _merged(draft: FirstDraft, example: Example, source: str) -> str:
    text, keeps = draft.text, example.keeps
    if "splits" in keeps and editing.value(text, "splits.scheme") == "given":
        # The data brings its own split, and no example overrules that.
        keeps = tuple(key for key in keeps if key not in ("splits", "test"))
    if not draft.classes:
        for word, counterpart in _FOR_REGRESSION.items():
            source = source.replace(word, counterpart)
        source = re.sub(r"^ *invalid: wrong.*\n", "", source, flags=re.MULTILINE)
    if draft.has_text or draft.has_images:
        source = _with_opening_steps(source, text)
    asks = example.asks | {"metric.why": "why this metric fits the question"}
    for key, what in asks.items():
        if key.startswith(keeps):
            source = (
                editing.with_entry(source, key, "")
                if what is None
                else editing.with_value(source, key, f"{MARK} {what}>")
            )
    if "splits" in keeps:
        if group := _group(text):
            if example.no_group_if:
                group = flow(f"{MARK} write {group}, or delete this line if {example.no_group_if}>")
            source = editing.with_value(source, "splits.group", group)
        if editing.value(source, "splits.scheme") != "kfold":
            text = editing.with_entry(text, "test", "test: {alpha: 0.05}\n")
        if editing.value(source, "splits.scheme") == "all_test":
            text = editing.with_entry(text, "selection", "")
        text = _OTHER_SPLITS.sub("", text)
    for key in keeps:
        text = editing.copied(source, key, text)
    one_split = editing.value(text, "splits.scheme") in ("holdout", "given")
    if one_split and editing.has(text, "candidate.steps") and not editing.has(text, "datasets"):
        from planner.checks.seeds import SEEDS

        if "_forest" in editing.value(text, "candidate.steps"):
            text = editing.with_value(text, "candidate.seeds", flow(SEEDS))
    return text


def _with_opening_steps(source: str, text: str) -> str:
    """The example's models get every kind of column, as the draft's own baseline does."""
    steps = editing.value(text, "baselines.strong.steps")
    *opening, _ = yaml_text.load(steps.encode(), "the draft").value
    source = source.replace("steps: [tabular, ", f"steps: [{', '.join(map(flow, opening))}, ")
    if "tabular" in opening:
        source = source.replace("\n    - embed:", "\n    - tabular\n    - embed:")
    return source


def _of_one_set(file: Path, finding: Finding) -> Finding:
    apart = "Or leave this file out, and add it to the draft under datasets, with its own keys."
    message, fix = f"In {file.name}: {finding.message}", f"{finding.fix}\n{apart}".lstrip()
    return replace(finding, message=message, fix=fix)


def _over_datasets(drafts: dict[Path, FirstDraft], source: str) -> FirstDraft:
    """Each file is a data set, with its own section `data` under `datasets`."""
    first = next(iter(drafts.values()))
    if len({bool(draft.classes) for draft in drafts.values()}) > 1:
        numbers = ", ".join(file.name for file, draft in drafts.items() if not draft.classes)
        raise InputError(
            f"The target is a quantity in {numbers}, and a class in the other files.\n"
            "One metric has to fit every data set, so give the files of one kind."
        )
    names: dict[Path, str] = {}
    for file in drafts:
        stem = re.sub(r"\W+", "-", file.name.partition(".")[0]).strip("-") or "set"
        names[file] = f"{stem}-{len(names) + 1}" if stem in names.values() else stem
    lines = editing.entry(source, "datasets").partition("\n")[0] + "\n"
    for file, draft in drafts.items():
        keys = editing.entry(draft.text, "data").partition("\n")[2]
        lines += textwrap.indent(f"{flow(names[file])}:\n{keys}", "  ")
    shared = {key: editing.value(first.text, f"data.{key}") for key in ("task", "target")}
    data = "data:\n" + "".join(f"  {key}: {given}\n" for key, given in shared.items())
    text = editing.with_entry(first.text, "data", data + lines)
    text = editing.copied(source, "splits", _OTHER_SPLITS.sub("", text))
    groups = {_group(draft.text) for draft in drafts.values()}
    if len(groups) == 1 and (group := groups.pop()):
        text = editing.with_value(text, "splits.group", group)
    return replace(
        first,
        text=text,
        positive=None,
        excluded={name: why for draft in drafts.values() for name, why in draft.excluded.items()},
        suspects=tuple(dict.fromkeys(name for each in drafts.values() for name in each.suspects)),
        findings=tuple(finding for draft in drafts.values() for finding in draft.findings),
    )


def _group(text: str) -> str:
    return editing.value(text, "splits.group") if editing.has(text, "splits.group") else ""


def _holds(draft: FirstDraft, need: Need) -> bool:
    return {
        "classes": draft.task == "classification",
        "two classes": draft.task == "classification" and draft.classes == 2,
        "tags": draft.task == "multilabel",
        "numbers": draft.classes == 0,
        "text": draft.has_text,
        "images": draft.has_images,
        "text or images": draft.has_text or draft.has_images,
        "a series": editing.has(draft.text, "splits.horizon"),
        "a seal": editing.has(draft.text, "data.seal"),
    }[need]


def _lacking(name: str, need: Need, data: Path) -> str:
    if need == "a seal":
        return (
            f"{data} is not sealed: no seal.json that fits it lies beside it.\n"
            "Whoever keeps the labels runs planner seal, and sends you the folder `student`. "
            "Give init the data.csv in that folder."
        )
    if need == "a series":
        return (
            f"init finds no series to forecast in {data}.\nIt looks in one file for a target of "
            "numbers, a column of evenly spaced dates or numbered times, and 30 or more times in "
            "each series, none of them twice. Or leave out --like, and add splits.horizon yourself."
        )
    what = f"a target of {need}" if need in ("classes", "two classes", "numbers", "tags") else need
    return (
        f"The example {name} is for data with {what}, which init does not find in {data}.\n"
        "Leave out --like for a draft that fits your data, or leave out the data and --target "
        "to get the example itself."
    )
