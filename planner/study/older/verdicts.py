"""A stored run is judged again under today's rules, and each change is traced to its cause."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NoReturn

from planner.core.descriptions import MAIN
from planner.core.errors import FitError
from planner.core.numbers import Scale, decimals_for, fixed, level, p_statement
from planner.core.rules import TODAY, Rules
from planner.core.verdict import Verdict
from planner.core.words import listing, sentences, words
from planner.data.dataset import Dataset
from planner.execute.student_metric import StudentMetric
from planner.experiment.hypothesis import Hypothesis
from planner.measures.own import MetricFunction, OwnScores
from planner.record import contents, tables
from planner.record.lock import Lock
from planner.record.store import Record

CAUSES = {
    "counts_each_split_once": (
        "Folds that repeat an earlier split were counted as evidence.",
        "count each split once",
    ),
    "resamples_whole_groups": (
        "The bootstrap repeated a group's rows in place, which misleads a metric that reads "
        "neighbouring rows.",
        "keep each group whole",
    ),
    "guards_small_samples": (
        "An interval over test rows was too narrow where few rows, groups or disagreements decide.",
        "widen it",
    ),
    "ranks_within_groups": (
        "The top k rows were taken across all groups, also when any settings were chosen.",
        "rank within each group",
    ),
    "judges_the_mean_gain": (
        "The gain was a mean, but its interval was that of the Hodges-Lehmann estimate.",
        "give the interval of the mean",
    ),
    "needs_a_judged_slice": (
        "The slice clause counted as met where nothing had tested it.",
        "leave it unresolved",
    ),
    "keeps_intervals_in_range": (
        "An interval reached beyond the gains that the metric allows.",
        "keep it within them",
    ),
}
"""Each switch in `Rules` has the fault that it mends, and what today's rules do about it."""

_CLAUSES = {
    "trivial": "The clause on the trivial baseline",
    "strong": "The clause on the strong baseline",
    "slices": "The slice clause",
    "gap": "The gap clause",
}


class _CannotJudgeError(Exception):
    """Its message says what it would take to give today's verdict."""


def changed_verdicts(
    record: Record,
    lock: Lock,
    run: int,
    datasets: Mapping[str, Dataset | None],
    *,
    run_code: bool = False,
) -> Iterator[str]:
    """Each hypothesis gets a note if today's rules change its verdict, scores or interval.

    `datasets` are the lock's own, where they are at hand. Only `run_code` calls an own metric.
    """
    if lock.rules == TODAY:
        return
    stored = _StoredRun(record, lock, run, datasets)
    today, lacks = stored.judged(TODAY, run_code=run_code)
    changed = [n for n in lock.experiment.hypotheses if stored.differs(n, today, lacks)]
    if not changed:
        return
    switches = [switch for switch in CAUSES if not getattr(lock.rules, switch)]
    singly = {switch: stored.judged(_with_switch(lock.rules, switch)) for switch in switches}
    for name in changed:
        causes = [CAUSES[s] for s in switches if stored.differs(name, *singly[s])]
        faults = [fault for fault, _ in causes]
        remedy = listing(remedy for _, remedy in causes) or "judge it otherwise"
        outcome = f". {lacks[name]}" if name in lacks else stored.outcome(name, today[name])
        about = "" if name == MAIN else f"This is about {name}."
        yield sentences(*faults, f"Today's rules {remedy}{outcome}", about)


def _with_switch(rules: Rules, switch: str) -> Rules:
    """The same rules get one more switch turned on, to see whether that one makes a difference."""
    variant: type[Rules] = type("Rules", (Rules,), {switch: True})
    return variant(rules.number)


class _StoredRun:
    def __init__(
        self, record: Record, lock: Lock, run: int, datasets: Mapping[str, Dataset | None]
    ) -> None:
        self._record, self._lock, self._run, self._datasets = record, lock, run, datasets
        self._verdicts = {k: each.verdict for k, each in contents.read_results(record, run).items()}

    def judged(
        self, rules: Rules, *, run_code: bool = False
    ) -> tuple[dict[str, Verdict], dict[str, str]]:
        """The result holds every verdict, and what each hypothesis lacks that cannot be judged
        here.
        """
        experiment, evaluated, lacks = self._lock.experiment.under(rules), {}, {}
        for key, hypothesis in experiment.evaluations.items():
            try:
                evaluated[key] = self._evaluate(key, hypothesis, run_code=run_code)
            except _CannotJudgeError as lack:
                evaluated[key] = self._verdicts[key]
                lacks[experiment.scopes[key].hypothesis] = str(lack)
        return experiment.conclude(evaluated), lacks

    def _evaluate(self, key: str, hypothesis: Hypothesis, *, run_code: bool) -> Verdict:
        record, lock, run = self._record, self._lock, self._run
        observations, folds = (
            contents.read_observations(record, lock, key),
            contents.read_folds(record, lock, key),
        )
        predictions = contents.read_predictions(record, run, key, observations)
        halves = None
        if folds.halves:
            halves = tables.decode_predictions(
                contents.read_half_table(record, run, key), observations
            )
        if not hypothesis.criterion.judges_slices:
            observations = replace(observations, slicings=())  # They decide nothing.
        names = (hypothesis.metric.primary, *hypothesis.metric.secondary)
        takes_top_k = any(hypothesis.measure(None, name).definition.marked for name in names)
        has_duplicates = hypothesis.task.data.duplicates != "keep"
        if takes_top_k and hypothesis.ranks_within_groups and has_duplicates:
            # The stored groups are joined wherever they share a duplicate.
            if (dataset := self._datasets.get(key)) is None:
                raise _CannotJudgeError("Their verdict needs the data, which is not here.")
            observations = replace(observations, queries=dataset.groups)
        code, metric = hypothesis.metric.code, None

        def refuse(*_: object) -> NoReturn:
            command = f"planner reproduce --run {run} --run-code"
            raise _CannotJudgeError(f"Their verdict needs {code}, so {command} gives it.")

        function: MetricFunction = refuse
        if code and run_code:
            function = metric = StudentMetric(
                code, contents.read_code(record, lock), hypothesis.seed
            )
        redrawn = hypothesis.rules.resamples_whole_groups and observations.groups is not None
        known = contents.read_own_scores(record, run, key)
        own = OwnScores(known, function, knows_resamples=not redrawn)
        data = lock.evaluations[key].data
        assert data
        try:
            return hypothesis.judge(observations, folds, predictions, data.features, own, halves)
        except FitError as failure:
            raise _CannotJudgeError(" ".join(str(failure).split())) from None
        finally:
            if metric:
                metric.close()

    def differs(self, name: str, verdicts: Mapping[str, Verdict], lacks: Mapping[str, str]) -> bool:
        """A change counts where a reader would see it, at the decimals that are printed."""
        was, now, scale = self._verdicts[name], verdicts[name], self._scale(name)
        return (
            name in lacks or was.verdict != now.verdict or _facts(was, scale) != _facts(now, scale)
        )

    def outcome(self, name: str, now: Verdict) -> str:
        was, scale = self._verdicts[name], self._scale(name)
        found = f"the verdict {words(now.verdict)}"
        if self._lock.experiment[name].criterion.claim == "superiority":
            found = f"{p_statement(now.comparison.p, scale.alpha)} and {found}"
        stored = "as before" if was.verdict == now.verdict else f"in place of {words(was.verdict)}"
        before = _facts(was, scale)
        changes = (
            f"{subject} is then {value}, and was {before[subject]}."
            for subject, value in _facts(now, scale).items()
            if value != before[subject]
        )
        return sentences(f", which gives {found}, {stored}.", *changes)

    def _scale(self, name: str) -> Scale:
        return self._lock.experiment[name].scale(self._verdicts[name])


def _facts(verdict: Verdict, scale: Scale) -> dict[str, str]:
    """The statements of a verdict are given as they are printed, each under its subject."""
    comparison = verdict.comparison
    gain, interval = scale.effect(comparison.gain, comparison.interval)
    facts = {"The gain": f"{gain} ({level(comparison.level)} interval {interval})"}
    facts["The candidate's score"] = scale.score(verdict.models["candidate"].mean)
    for secondary in verdict.secondary_metrics:
        score = secondary.models["candidate"].mean
        facts[f"The candidate's {secondary.metric}"] = fixed(score, decimals_for([score]))
    return facts | {_CLAUSES[clause.name]: clause.outcome for clause in verdict.clauses}
