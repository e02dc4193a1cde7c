"""`explore` runs the draft on rows that the confirmatory run will never use."""

import time
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from planner.checks.cost import past_the_limit
from planner.core.descriptions import MAIN
from planner.core.digests import digest
from planner.core.errors import InputError, PlanError
from planner.core.folds import Folds, OuterFold, Split
from planner.core.items import Outputs
from planner.core.message import say
from planner.data.dataset import Dataset
from planner.data.redaction import Redactor
from planner.execute.caller import Caller
from planner.experiment import power
from planner.experiment.compile import compile_plan
from planner.experiment.hypothesis import Hypothesis
from planner.plan import yaml_text
from planner.plan.draft import Draft, can_wait
from planner.plan.schema import Plan
from planner.plan.variants import hypothesis_of
from planner.record import contents
from planner.record.events import Explored
from planner.record.lock import ResolvedPlan
from planner.record.machine import describe_machine
from planner.record.outputs import decode_outputs
from planner.record.seen import SeenRows, add_seen
from planner.record.store import Record, WritableRecord
from planner.report.results.public_run import (
    PublicRunResult,
    public_result,
)
from planner.report.results.types import RehearsalResult, RehearsedItems
from planner.study.arguments import Chosen
from planner.study.locking.preparing import Splitter, prepare
from planner.study.looks.row_matching import RowMatcher
from planner.study.running.evaluate import FitSettings, evaluate
from planner.study.running.evaluation import Evaluation
from planner.study.running.item_calls import ItemCalls, count_calls
from planner.study.running.stored_answers import cached_log
from planner.study.state import state_of
from planner.study.stored_reports import store_report
from planner.study.workspace import Workspace
from planner.trust.looks import results_exist
from planner.trust.results import EvaluationResult, HypothesisResult, RunResult, Tables

_ITEMS_TO_REHEARSE = 10


def explore(
    space: Workspace, settings: FitSettings, *, all_rows: bool, hypothesis: str = MAIN
) -> PublicRunResult:
    evaluations = _exploration(space, hypothesis, all_rows=all_rows)
    seen = {
        key: RowMatcher(i.dataset).describe(i.folds.used_rows) for key, i in evaluations.items()
    }
    every = list(evaluations.values())
    draft = every[0].plan
    with space.writing(locked=False) as record:
        if not all_rows:
            _spare_locked_rows(space, record, seen.values())
        event = _announce(record, every, "all_rows" if all_rows else "development_rows", seen)
        began = time.perf_counter()
        redactor = Redactor(each.dataset for each in every)
        answers = cached_log(space.layout) if draft.experiment.makes_calls else None
        evaluated = evaluate(every, settings, settings.cache_in(space.layout), redactor, answers)
        fits, judged = evaluated.fits, evaluated.judge()
        verdicts = draft.experiment.conclude({key: verdict for key, (_, verdict) in judged.items()})
        rows = "all rows" if all_rows else "development rows"
        exploration = RunResult(
            state=state_of(record),
            lock=draft,
            number=0,
            environment=describe_machine(draft.content.environment, space.layout.folder),
            seconds=time.perf_counter() - began,
        )
        exploration.hypotheses[hypothesis] = HypothesisResult(
            run=exploration,
            key=hypothesis,
            verdict=verdicts[hypothesis],
            status="exploratory",
            status_reasons=(f"This is exploration {event.number} of a draft, on {rows}.",),
            evaluations={
                key: EvaluationResult(
                    run=exploration,
                    key=key,
                    verdict=verdicts[key],
                    logs=fits[key].logs,
                    tables=Tables(each.observations, each.folds, judged[key][0]),
                )
                for key, each in evaluations.items()
            },
        )
        page = space.layout.path(f"explore-{event.number}/report.html")
        report = store_report(record, page, exploration)
        return _with_pilot(public_result(exploration, report), exploration.first, all_rows)


def _with_pilot(
    public: PublicRunResult, result: HypothesisResult, all_rows: bool
) -> PublicRunResult:
    """The explored rows show how much the gain varies, which `check` can only assume."""
    single = result.single
    if single is None or power.obstacle(result.hypothesis):
        return public
    spread = power.pilot_spread(
        result.hypothesis, single.observations, single.folds, single.predictions
    )
    if spread is None:
        least = {
            "count": power.PILOT_ROWS,
            "cases": power.PILOT_CASES,
            "groups": power.PILOT_GROUPS,
        }
        return replace(public, _pilot=say("power.no_pilot", **least))
    spread = float(f"{spread:.3g}")
    said = say("power.pilot_on_all" if all_rows else "power.pilot", spread=spread)
    return replace(public, spread=spread, _pilot=said)


def _exploration(space: Workspace, name: str, *, all_rows: bool) -> dict[str, Evaluation]:
    """Returns the evaluations of one hypothesis, without the rows that any other evaluates."""
    plan, evaluated = space.draft().nearest_plan, []
    if plan:
        Chosen(name).check_hypothesis(compile_plan(plan))
    if plan and plan.hypotheses and not all_rows:
        evaluated = [
            RowMatcher(each.dataset).describe(each.folds.tested_rows)
            for key, each in _draft_evaluations(space, _planned_folds, name).items()
            if hypothesis_of(key) != name
        ]

    def split(key: str, hypothesis: Hypothesis, dataset: Dataset) -> Folds:
        if hypothesis_of(key) != name:
            return hypothesis.folds(dataset)
        matcher = RowMatcher(dataset)
        spared = [row for seen in evaluated for row in np.flatnonzero(matcher.matches(seen))]
        return hypothesis.exploration_folds(dataset, all_rows=all_rows, spared=np.unique(spared))

    evaluations = _draft_evaluations(space, split, name)
    return {key: each for key, each in evaluations.items() if hypothesis_of(key) == name}


def _planned_folds(_: str, hypothesis: Hypothesis, dataset: Dataset) -> Folds:
    return hypothesis.folds(dataset)


def rehearse(space: Workspace, settings: FitSettings) -> RehearsalResult:
    every = list(_draft_evaluations(space, _planned_folds, fitted=None).values())
    shuffled = [_shuffled(each) for each in every if not each.dataset.items]
    logs, of_items = [], None
    with space.writing(locked=False) as record:
        if shuffled:
            _announce(record, shuffled, "shuffled_targets", {})
            evaluated = evaluate(shuffled, settings)
            evaluated.judge()  # Judging can fail too, and a rehearsal is there to show that.
            logs = [log for fitted in evaluated.fits.values() for log in fitted.logs.values()]
        if len(shuffled) < len(every):
            of_items = _rehearse_items(space, record, every, settings)
        failed = [f.message for log in logs for choice in log.every_choice for f in choice.failures]
        return RehearsalResult(
            calls=of_items.calls if of_items else 0,
            _state=state_of(record),
            _fits=sum(log.fits for log in logs),
            _failures=tuple(failed),
            _items=of_items,
        )


def _rehearse_items(
    space: Workspace, record: WritableRecord, every: list[Evaluation], settings: FitSettings
) -> RehearsedItems:
    """An output shows how a system does, whatever is shuffled, so no test item is used."""
    tested = [RowMatcher(each.dataset).describe(each.folds.tested_rows) for each in every]
    planned = {each.key: each for each in every if each.dataset.items}
    trials = []
    for each in planned.values():
        matcher, rows = RowMatcher(each.dataset), each.hypothesis.task.divide(each.dataset)
        spared = np.logical_or.reduce([matcher.matches(seen) for seen in tested])
        free = rows.development[~spared[rows.development]][:_ITEMS_TO_REHEARSE]
        if len(free):
            split = Split.of(len(spared), [], free)
            trials.append(replace(each, folds=Folds((OuterFold(0, split),))))
            continue
        with closing(Caller()) as caller:
            ItemCalls(each, caller).load()
    due = [ItemCalls(each, Caller()) for each in planned.values()]
    calls, judged = count_calls(due)
    if not trials:
        return RehearsedItems(0, calls, judged)
    seen = {each.key: RowMatcher(each.dataset).describe(each.folds.used_rows) for each in trials}
    _spare_locked_rows(space, record, seen.values())
    _announce(record, trials, "development_rows", seen)
    evaluated = evaluate(trials, settings, answers=cached_log(space.layout))
    evaluated.judge()
    seconds, notes = 0.0, list[str]()
    for each in trials:
        scale = len(planned[each.key].folds.tested_rows) / len(each.folds.tested_rows)
        for log in evaluated.fits[each.key].logs.values():
            seconds += scale * log.seconds
            notes += log.notes
    # Hypotheses may share both their items and their calls.
    if with_repeats := sum(each.total for each in due):
        seconds *= (calls + judged) / with_repeats
    items = len({item for each in trials for item in _tested_items(each)})
    example = _example(trials[0], decode_outputs(evaluated.fits[trials[0].key].outputs))
    return RehearsedItems(items, calls, judged, seconds, example, tuple(notes))


def _tested_items(evaluation: Evaluation) -> list[tuple[str | None, str]]:
    """An item is known by its file and its id."""
    file, items = evaluation.hypothesis.task.data.file, evaluation.dataset.items
    assert items
    return [(file, items.ids[row]) for row in evaluation.folds.tested_rows]


def _example(evaluation: Evaluation, outputs: Mapping[str, Outputs]) -> tuple[tuple[str, Any], ...]:
    """An output in another form than the reference scores as wrong, which is best seen now."""
    row, items = int(evaluation.folds.tested_rows[0]), evaluation.dataset.items
    assert items
    example = [("Reference", items.references[row])] if items.reference_column else []
    example += [(each.name, outputs[each.key][row][0]) for each in evaluation.hypothesis.learners]
    return tuple(example)


def _shuffled(evaluation: Evaluation) -> Evaluation:
    hypothesis = evaluation.hypothesis
    target = np.random.default_rng(hypothesis.seed).permutation(evaluation.dataset.target)
    dataset = replace(evaluation.dataset, target=target, labelled=None)
    folds, observations = hypothesis.folds(dataset), hypothesis.task.observations(dataset)
    return replace(evaluation, dataset=dataset, folds=folds, observations=observations)


def _draft_evaluations(
    space: Workspace, split: Splitter, fitted: str | None
) -> dict[str, Evaluation]:
    """`fitted` names the hypothesis that is to be fitted. None stands for all."""
    space.refuse_bundle()
    draft = _without_marks(space.draft())
    plans = draft.nearest_plan.plain_plans() if draft.nearest_plan else []
    wanted = (plan for scope, plan in plans if fitted in (None, scope.hypothesis))
    if any(model.external for plan in wanted for model in plan.stated_models().values()):
        raise InputError(
            "A model trained elsewhere cannot be fitted here.\n"
            f"Develop it on the rows that no fold uses: {space.layout.command('folds')}"
        )
    if draft.nearest_plan and draft.nearest_plan.data.pending and not draft.nearest_plan.data.paths:
        raise InputError("The data is pending, so there is nothing to explore yet.\nSet data.file.")
    rules = Record(space.layout).rules
    prepared = prepare(draft, space.layout.folder, (), split=split, advise="never", rules=rules)
    for key, hypothesis in prepared.experiment.evaluations.items():
        outer = len(prepared.rows[key].folds.fitted)
        if too_many := past_the_limit(hypothesis, outer):
            raise PlanError(draft.located([too_many]))
    content, _ = prepared.resolved(rules)
    plan = ResolvedPlan(digest(_stored_draft(content.plan)), content)
    code, folder = prepared.code.files, space.layout.folder
    return {
        key: Evaluation(plan, key, rows.dataset, rows.folds, rows.observations, code, folder)
        for key, rows in prepared.rows.items()
    }


def _without_marks(draft: Draft) -> Draft:
    """Exploring comes before the author knows the question or the gain that matters."""
    others = tuple(problem for problem in draft.problems if not can_wait(problem))
    if draft.nearest_plan is None:
        raise PlanError(draft.problems)
    return replace(draft, problems=others)


def _spare_locked_rows(space: Workspace, record: Record, seen: Collection[SeenRows]) -> None:
    if not record.locks or results_exist(record.history):
        return
    spoiled = 0
    for key, data in space.diff(record.lock).data.items():
        if data.dataset:
            tested = contents.read_folds(record, record.lock, key).tested_rows
            matches = np.logical_or.reduce([*map(RowMatcher(data.dataset).matches, seen)])
            spoiled = max(spoiled, int(matches[tested[tested < len(matches)]].sum()))
    if spoiled:
        raise InputError(
            f"The draft's development rows hold {spoiled:,} rows that the lock evaluates on, so "
            "this look would cost the study its confirmatory status.\n"
            "Put seed and splits back as they were locked, or accept that with --all-rows."
        )


def _stored_draft(plan: Plan) -> bytes:
    return yaml_text.dump(plan.written_out()).encode()


def _announce(
    record: WritableRecord, evaluations: list[Evaluation], on: str, seen: dict[str, SeenRows]
) -> Explored:
    """The event precedes the first fit, so that an exploration that is killed still counts."""
    number = len(record.all(Explored)) + 1
    draft = _stored_draft(evaluations[0].plan.plan)
    files = {f"explore-{number}/plan.yaml": draft}
    names = {key: add_seen(files, rows) for key, rows in seen.items()}
    values = {"number": number, "on": on, "draft": digest(draft), "seen": names}
    event = Explored.model_validate(
        values | {"rows": sum(len(i.folds.used_rows) for i in evaluations)}
    )
    record.append(event, files)
    return event
