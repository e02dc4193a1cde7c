"""This is the result of `init`, with its terminal text."""

from dataclasses import dataclass
from typing import Any

from planner.core.findings import Finding
from planner.core.words import inline, listing, stop
from planner.plan.draft import MARK
from planner.record.layout import StudyLayout
from planner.report.results.frames import HasFindings
from planner.report.results.lines import paragraphs
from planner.report.results.types import FileResult


@dataclass(frozen=True, kw_only=True, repr=False)
class DraftResult(HasFindings, FileResult):
    excluded: dict[str, str]
    """The draft leaves out these columns, each for its reason."""
    suspects: tuple[str, ...]
    """These features seem to give away the target."""
    findings: tuple[Finding, ...]
    """These were noticed in reading the data."""
    notes: tuple[str, ...] = ()
    """These say what became of a notebook's DataFrame and estimators."""
    _study: Any = None
    _is_finished: bool = False
    """The plan has no mark left to replace."""
    _positive: str | None = None
    _example: str | None = None
    """Where the plan is an example that runs as it is, this is its name."""
    _commands: tuple[str, ...] = ()
    """These take that example to its verdict, where the usual commands do not."""

    @property
    def study(self) -> Any:
        """This is the `Study` of the plan that was written."""
        return self._study


def worded(result: DraftResult) -> DraftResult:
    check = StudyLayout.of(result.path).command("check")
    if result._example:
        return result.worded(_of_example(result), next(iter(result._commands), check))
    left_out = [stop(f'"{name}" {why}') for name, why in result.excluded.items()]
    suspects = listing(f'"{name}"' for name in result.suspects)
    text = paragraphs(
        f"Wrote {result.path}",
        *result.notes,
        f'It takes the rarer class, "{inline(result._positive)}", as the positive one. '
        "If that is not the class of interest, change data.positive."
        if result._positive is not None
        else "",
        "\n  ".join(["No model sees these, which are under data.exclude:", *left_out])
        if left_out
        else "",
        suspects and f"Among the features, the target seems to be given away by {suspects}.",
        *(f"{finding.message}\n{finding.fix}".strip() for finding in result.findings),
    )
    marks = "" if result._is_finished else f"Replace each {MARK} ...> mark, then: "
    return result.worded(text, marks + check)


def _of_example(result: DraftResult) -> str:
    others, folder = result.files[2:], result.path.parent
    tops = dict.fromkeys(folder.joinpath(*file.relative_to(folder).parts[:2]) for file in others)
    own = f"planner init DATA --target COLUMN --like {result._example}"
    return paragraphs(
        f"Wrote {result.path}" + (f", and for it {listing(map(str, tops))}" if tops else ""),
        "It is an example that runs as it is. To make it your study, edit it before you lock."
        + (f"\nOr have it fitted to your data: {own}" if result._example != "pending" else ""),
        "\n  ".join(["These commands take it to its verdict:", *result._commands])
        if result._commands
        else "",
    )
