"""These rules tell what counts as a look at the rows, and when results exist."""

from collections.abc import Mapping

from planner.record.events import (
    Explored,
    LabelsReleased,
    LabelsRequested,
    RunStarted,
    RunStopped,
    Submitted,
)
from planner.record.history import History
from planner.record.lock import Exposure, Lock, LockedEvaluation


def runs_with_results(history: History) -> list[RunStarted]:
    """Every run counts, killed ones too, but for one that stopped before storing a prediction."""
    empty = {
        stop.run
        for stop in history.all(RunStopped)
        # Format 1 counted an interrupted run in any case.
        if not stop.stored_predictions and (stop.outcome == "failed" or stop.format != 1)
    }
    empty |= {run.run for run in history.all(RunStarted) if run.sealed}
    empty -= {asked.run for asked in _asked_for_labels(history)}
    return [run for run in history.all(RunStarted) if run.run not in empty]


def _asked_for_labels(history: History) -> list[LabelsRequested | LabelsReleased]:
    """Under a seal, nothing can be seen before this, and nobody can tell what was seen after."""
    return [e for e in history.events if isinstance(e, LabelsRequested | LabelsReleased)]


def results_exist(history: History, before: float = float("inf")) -> bool:
    """Tells whether results existed before the event numbered `before`."""
    explorations = [event for event in history.all(Explored) if event.on == "all_rows"]
    scored: list[RunStarted | Submitted] = [*runs_with_results(history), *history.all(Submitted)]
    events = [*(e for e in scored if not e.sealed), *_asked_for_labels(history), *explorations]
    return any(event.seq < before for event in events)


def with_earlier_exposure(
    earlier: Lock, evaluations: Mapping[str, LockedEvaluation], now: tuple[Exposure, ...]
) -> tuple[Exposure, ...]:
    """While the folds stay, deleting the other study does not take back what it showed."""

    def folds(of: Mapping[str, LockedEvaluation]) -> set[tuple[str, str]]:
        return {(key, locked.folds.digest) for key, locked in of.items() if locked.folds}

    kept = {key for key, _ in folds(earlier.evaluations) & folds(evaluations)}
    named = {(seen.evaluation, seen.study, seen.how) for seen in now}
    return now + tuple(
        seen
        for seen in earlier.content.exposure
        if seen.evaluation in kept and (seen.evaluation, seen.study, seen.how) not in named
    )
