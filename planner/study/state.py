"""A record gives one state, which is renewed when an event is appended."""

from weakref import WeakKeyDictionary

from planner.core.descriptions import MAIN
from planner.record.events import RunFinished
from planner.record.store import OUTPUTS, Record
from planner.report.results.types import StatusResult
from planner.trust.state import HypothesisState, StudyState

_states: WeakKeyDictionary[Record, StudyState] = WeakKeyDictionary()


def state_of(record: Record) -> StudyState:
    state = _states.get(record)
    if state is None or state.head != record.head:
        lost = [end.run for end in record.all(RunFinished) if _is_lost(record, end)]
        state = _states[record] = StudyState(record.layout, record.history, frozenset(lost))
    return state


def _is_lost(record: Record, run: RunFinished) -> bool:
    """A verdict rests on the counts, so it stands, and is checked, without the outputs."""
    return not all(record.holds(name) for name in run.files if not name.endswith(OUTPUTS))


def further_hypotheses(state: StudyState) -> dict[str, HypothesisState]:
    """The public JSON has `main` at its top level, and these under `hypotheses`."""
    return {name: each for name, each in state.hypotheses.items() if name != MAIN}


def status_result(record: Record) -> StatusResult:
    lock, state = record.lock, state_of(record)
    main = state.hypotheses[MAIN]
    return StatusResult(
        study=state.layout.name,
        stage=state.stage,
        lock=lock.id,
        version=lock.version,
        approval=state.approval.state,
        status=main.status,
        verdict=main.verdict,
        accepted=state.accepted,
        scope=main.scope,
        deviations=state.deviations,
        head=state.head,
        hypotheses=further_hypotheses(state),
        path=state.layout.plan,
        _state=state,
    )
