"""This is the result of `bundle`, with its terminal text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from planner.core.words import inline, listing
from planner.record.layout import quoted
from planner.report.results.types import FileResult

_MOST_NAMED = 1000


@dataclass(frozen=True, kw_only=True, repr=False)
class BundleResult(FileResult):
    _head: str | None
    _with_data: bool
    _outputs_left_out: bool
    _used_cells: bool
    """It is true if a data file gave way to the cells that the study used."""
    _lost: tuple[int, ...]
    """The data of these runs is gone."""
    _withdrawn: tuple[int, ...]
    """Their data was left out, because the plan has since taken rows or names out of it."""
    _for_earlier_runs: tuple[str, ...]
    """These columns go in only because an earlier run used them."""
    _copies: tuple[str, ...]
    """The code reads these files, which were left out because they hold data."""
    _listed: tuple[str, ...]
    """The code also reads these, which may hold data that we cannot recognise."""
    _guessable: tuple[str, ...]
    """These columns could be found by trying values against an earlier release's lock."""


def worded(result: BundleResult) -> FileResult:
    lines = [f"Wrote {result.path}.", *_what_it_holds(result), f"Head: {result._head}"]
    step = f"The examiner runs: planner verify {quoted(result.path.name)}"
    return result.worded("\n".join(lines), step)


def _what_it_holds(result: BundleResult) -> Iterator[str]:
    if not result._with_data and result._outputs_left_out:
        yield "The items and the outputs are left out; each item's counts are still in it."
    elif not result._with_data:
        yield "The data is left out; each row's target is still in it."
    if result._used_cells:
        yield "It holds only the cells that the study used. --whole-data gives the whole file."
    if result._for_earlier_runs:
        columns = _named(result._for_earlier_runs)
        yield f"These columns go in because an earlier run used them: {columns}."
    if result._withdrawn:
        yield (
            f"The data of run {_named(result._withdrawn)} is left out, because it has rows or "
            "names that you took out later. Its targets and predictions go in, so its verdict "
            "still verifies. An examiner needs --whole-data to refit it."
        )
    if result._lost:
        yield (
            f"The earlier data of run {_named(result._lost)} is gone: an examiner needs that file "
            "from you, with --data, to reproduce that verdict."
        )
    if result._copies and not result._with_data:
        yield f"Left out as copies of the data: {_named(result._copies)}."
    elif result._copies:
        yield (
            f"Left out for holding cells that the study did not use: {_named(result._copies)}. "
            "Your code reads them, so an examiner needs --whole-data to refit."
        )
    if result._listed:
        yield (
            "These files that the plan lists go in, so see that they hold nothing private: "
            f"{_named(result._listed)}."
        )
    if result._guessable:
        yield (
            "An earlier release's lock has a hash of each column. These vary so little that "
            f"their values could be found from it by trying: {_named(result._guessable)}."
        )


def _named(names: Sequence[object]) -> str:
    return listing((inline(str(name)) for name in names), _MOST_NAMED)
