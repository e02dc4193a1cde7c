"""The scheduler alone knows what is due, running, done and stored. Backends only carry batches."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from planner.core.deviations import Deviation
from planner.core.errors import FitError
from planner.core.failures import failure
from planner.core.folds import Split
from planner.execute import keys
from planner.execute.backends import Backend, WorkerDiedError
from planner.execute.batching import Batcher, SharedFit, Trial, shared_fits
from planner.execute.cache import FitCache
from planner.execute.job_data import JobData
from planner.execute.jobs import FitJob, JobPredictions
from planner.execute.nested_cv import NestedCV
from planner.execute.selection import SettingWatch
from planner.execute.work import BatchReply, FitBatch, FitOutput, FitResult

_MOST_BYTES_UNSTORED = 256_000_000


class _PreparedJob:
    def __init__(self, job: FitJob) -> None:
        self.folds, self.data = job.folds.outer, JobData.of(job)
        self.models = [NestedCV(spec, job, self.data.target) for spec in job.models]
        self.scored_folds = sum(fold.half is None for fold in self.folds)
        self.watches = {model: SettingWatch(model.spec, self.scored_folds) for model in self.models}
        self._key_of = key_of = keys.recipe_keys(self.data)
        self.trials = {
            model: [Trial(model, n, key_of(recipe)) for n, recipe in enumerate(model.spec.recipes)]
            for model in self.models
            if model.spec.recipes
        }
        self.searched = [t for m, trials in self.trials.items() if m.spec.searches for t in trials]
        self.searched_by_key: dict[str, list[Trial]] = {}
        for trial in self.searched:
            self.searched_by_key.setdefault(trial.key, []).append(trial)
        self.inner_splits = sum(len(fold.inner) for fold in self.folds)
        self.search_only = job.search_only
        self.inner_fits_due = [len(self.searched) * len(fold.inner) for fold in self.folds]
        proposals = sum(m.spec.proposals.count for m in self.trials if m.spec.proposals)
        self.fits = (len(self.searched) + proposals) * self.inner_splits
        if not self.search_only:
            self.fits += len(self.trials) * len(self.folds)

    def trial(self, model: NestedCV, fold: int, setting: int) -> Trial:
        if setting < len(self.trials[model]):
            return self.trials[model][setting]
        recipe = model.spec.recipe_for(model.setting(fold, setting))
        return Trial(model, setting, self._key_of(recipe), recipe)

    def places(self) -> Iterator["_Place"]:
        for number, fold in enumerate(self.folds):
            if not self.search_only:
                yield _Place(self, number, None)
            if self.searched:
                yield from (_Place(self, number, inner) for inner in range(len(fold.inner)))

    def batcher(self, workers: int) -> Batcher:
        width = max(len(self.data.problem.kind.score_columns()), 2)
        return Batcher(workers, bytes_per_fit=len(self.data.used_rows) * width * 2)


@dataclass(frozen=True)
class _Place:
    job: _PreparedJob
    fold: int
    inner: int | None
    """The outer split has None."""

    @property
    def split(self) -> Split:
        fold = self.job.folds[self.fold]
        return fold.split if self.inner is None else fold.inner[self.inner]

    @property
    def in_words(self) -> str:
        if self.fold < self.job.scored_folds:
            return f"on fold {self.fold + 1}"
        return "within a half of the rows"

    def shared_fits(self, trials: Iterable[Trial]) -> list[SharedFit]:
        """The grouping is the same for all the inner splits of a fold."""
        splits = [self.split] if self.inner is None else self.job.folds[self.fold].inner
        return shared_fits(trials, max(len(split.train) for split in splits))


@dataclass(eq=False)
class _SharedSplit:
    """These are the fits on the same rows and labels, wherever they occur, by recipe key."""

    key: str
    places: list[_Place] = field(default_factory=list)
    begun: set[str] = field(default_factory=set)
    waiting: dict[str, list[tuple[_Place, Trial]]] = field(default_factory=dict)
    kept: dict[str, tuple[FitResult, bool]] = field(default_factory=dict)
    """An outer split's needs are known late, so it keeps results, and whether each was cached."""


class Scheduler:
    def __init__(
        self,
        jobs: Sequence[FitJob],
        cache: FitCache | None,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._jobs, self._cache, self._progress = list(map(_PreparedJob, jobs)), cache, progress
        self.data = [job.data for job in self._jobs]
        self.total, self._done = sum(job.fits for job in self._jobs), 0
        self.work = sum(job.fits * len(job.data.used_rows) for job in self._jobs)
        self._splits: dict[_Place, _SharedSplit] = {}
        self._inner_done: Counter[tuple[_PreparedJob, int]] = Counter()
        # Each model is tried at the very start, so that a broken one fails at once.
        self._unproven: dict[NestedCV, deque[tuple[_Place, list[SharedFit]]]] = defaultdict(deque)
        alike: dict[str, _SharedSplit] = {}
        for job in self._jobs:
            for place in job.places():
                key = keys.split_key(job.data, place.split)
                self._splits[place] = alike.setdefault(key, _SharedSplit(key))
                self._splits[place].places.append(place)
            for model, trials in job.trials.items():
                first = _Place(job, 0, 0 if model.spec.searches else None)
                self._unproven[model].extend((first, [each]) for each in first.shared_fits(trials))
        self._urgent = deque(attempts.popleft() for attempts in self._unproven.values())
        # So is each setting, before any prediction is stored. The first job begins that way itself.
        self._backlog = chain(
            (batch for job in self._jobs[1:] for batch in self._first_attempts(job)),
            (batch for job in self._jobs for batch in self._in_order(job)),
        )
        self._untried = [watch for job in self._jobs for watch in job.watches.values()]
        self._unstored: list[tuple[str, FitOutput]] = []
        self._bytes_unstored = 0
        self._workers = 1

    @property
    def libraries(self) -> tuple[str, ...]:
        used = (keys.libraries(j.data, *m.spec.recipes) for j in self._jobs for m in j.models)
        return tuple(sorted({name for names in used for name in names}))

    def run(
        self, backend: Backend, workers: int, until: Callable[[int], bool] = lambda left: False
    ) -> None:
        """Batches are sized for `workers`. `until` gets the fits left, and may end it early."""
        self._workers = workers
        running: dict[Any, tuple[_Place, list[Trial]]] = {}
        self._report()
        try:
            while self._done < self.total and (running or not until(self.total - self._done)):
                while len(running) < backend.capacity and (due := self._next()):
                    place, to_fit = due
                    recipes = tuple(tuple(trial.recipe for trial in each) for each in to_fit)
                    batch = FitBatch(place.split, recipes, searching=place.inner is not None)
                    ticket = backend.submit(place.job.data, batch)
                    running[ticket] = place, [trial for each in to_fit for trial in each]
                for ticket, reply in backend.finished(list(running)) if running else ():
                    self._accept(*running.pop(ticket), reply)
        except WorkerDiedError:
            raise _worker_died(running.values()) from None

    def results(self, differences: tuple[Deviation, ...] = ()) -> list[JobPredictions]:
        return [
            JobPredictions(
                {each.spec.key: each.predictions() for each in job.models if each.kept_folds},
                {each.spec.key: each.log() for each in job.models},
                differences + tuple(each.fault for each in job.models if each.fault),
            )
            for job in self._jobs
        ]

    def _first_attempts(self, job: _PreparedJob) -> Iterator[tuple[_Place, list[SharedFit]]]:
        if any(watch.untried for watch in job.watches.values()):
            first, batcher = _Place(job, 0, 0), job.batcher(self._workers)
            for batch in batcher.batches(first.shared_fits(job.searched), job.inner_splits):
                yield first, batch

    def _in_order(self, job: _PreparedJob) -> Iterator[tuple[_Place, list[SharedFit]]]:
        batcher = job.batcher(self._workers)
        pools = any(model.spec.threshold_search for model in job.trials)
        for number, fold in enumerate(job.folds):
            if not job.searched:
                yield from self._outer(job, number)
                continue
            of_fold = _Place(job, number, 0).shared_fits(job.searched)
            for block in batcher.blocks(of_fold, len(fold.inner)) if pools else [of_fold]:
                for inner in range(len(fold.inner)):
                    # Small batches at the end let the workers finish together.
                    is_last = fold is job.folds[-1] and inner == len(fold.inner) - 1
                    for batch in batcher.batches(block, 1 if is_last else job.inner_splits):
                        yield _Place(job, number, inner), batch

    def _proposed(self, job: _PreparedJob, fold: int) -> list[tuple[_Place, list[SharedFit]]]:
        """A fold proposes one setting at a time, so the order of the results cannot matter."""
        due: list[tuple[_Place, list[SharedFit]]] = []
        for model in job.trials:
            if (setting := model.propose(fold)) is not None:
                trial = job.trial(model, fold, setting)
                # Under a key of its own, it is not handed to the searches that list that setting.
                trial = replace(trial, key=f"{trial.key}-proposed")
                inner = range(len(job.folds[fold].inner))
                due += [(_Place(job, fold, number), [[trial]]) for number in inner]
        job.inner_fits_due[fold] += len(due)
        return due

    def _outer(self, job: _PreparedJob, fold: int) -> list[tuple[_Place, list[SharedFit]]]:
        place = _Place(job, fold, None)
        # A model with nothing to choose was tried on the first fold at the very start.
        due = [model for model in job.trials if fold or model.spec.searches]
        winners = [job.trial(model, fold, model.choose(fold)) for model in due]
        if job.search_only:
            return []
        splits = 1 if fold == len(job.folds) - 1 else len(job.folds)
        batches = job.batcher(self._workers).batches(place.shared_fits(winners), splits)
        return [(place, batch) for batch in batches]

    def _next(self) -> tuple[_Place, list[SharedFit]] | None:
        """Return None while nothing is due. What needs no fit is settled on the way."""
        while due := self._urgent.popleft() if self._urgent else next(self._backlog, None):
            place, wanted = due
            new = [[trial for trial in each if self._request(place, trial)] for each in wanted]
            if any(new):
                return place, [each for each in new if each]
        return None

    def _request(self, place: _Place, trial: Trial) -> bool:
        """Say whether it must be fitted. Every search that needs the same fit will get it too."""
        shared, key = self._splits[place], trial.key
        asking = [(place, trial)] if place.inner is None or trial.proposed else []
        # An inner split keeps no results, so a setting that is proposed again is fitted again.
        is_over = place.inner is not None and trial.proposed and key not in shared.waiting
        if key in shared.begun and not is_over:
            if key in shared.waiting:
                shared.waiting[key] += asking
            elif asking:
                self._settle(asking, *shared.kept[key])
                self._report()
            return False
        shared.begun.add(key)
        shared.waiting[key] = asking + [
            (other, twin)
            for other in shared.places
            if other.inner is not None
            for twin in other.job.searched_by_key.get(key, ())
        ]
        if self._cache and (output := self._cache.get(shared.key + key)):
            self._deliver(shared, key, output, cached=True)
            self._report()
            return False
        return True

    def _accept(self, place: _Place, trials: list[Trial], reply: BatchReply) -> None:
        shared = self._splits[place]
        for trial, result in zip(trials, reply.results, strict=True):
            self._deliver(shared, trial.key, result, cached=False)
            if self._cache and reply.cacheable and isinstance(result, FitOutput):
                self._unstored.append((shared.key + trial.key, result))
                self._bytes_unstored += place.job.batcher(self._workers).bytes_per_fit
        self._report()

    def _deliver(self, shared: _SharedSplit, key: str, result: FitResult, *, cached: bool) -> None:
        if any(place.inner is None for place in shared.places):
            shared.kept[key] = result, cached
        self._settle(shared.waiting.pop(key), result, cached)

    def _settle(self, waiting: list[tuple[_Place, Trial]], result: FitResult, cached: bool) -> None:
        for place, trial in waiting:
            job, fold, model = place.job, place.fold, trial.model
            self._done += 1
            model.count(result, cached=cached)
            model.add(fold, place.inner, trial.setting, place.split.test, result)
            if isinstance(result, FitOutput):
                self._unproven.pop(model, None)
            elif model in self._unproven:
                self._urgent.extendleft(reversed(self._unproven[model]))
                self._unproven[model].clear()
            if place.inner is not None and fold < job.scored_folds and not trial.proposed:
                self._watch(place, trial, result)
            if place.inner is not None:
                self._inner_done[job, fold] += 1
                if self._inner_done[job, fold] == job.inner_fits_due[fold]:
                    self._urgent.extend(self._proposed(job, fold) or self._outer(job, fold))

    def _watch(self, place: _Place, trial: Trial, result: FitResult) -> None:
        """A setting that fails at once is tried on the other folds next."""
        job, watch = place.job, place.job.watches[trial.model]
        if watch.add(place.fold, trial.setting, result):
            others = (fold for fold in range(job.scored_folds) if fold != place.fold)
            self._urgent.extend((_Place(job, fold, 0), [[trial]]) for fold in others)
        # Where none of its settings works, the model's own error says more.
        if trial.model not in self._unproven:
            watch.refuse_lost_setting()

    def _report(self) -> None:
        # Results exist once a prediction is stored, so whatever never works must fail first.
        self._untried = [watch for watch in self._untried if watch.untried]
        waits = self._untried and self._bytes_unstored < _MOST_BYTES_UNSTORED
        while self._cache and self._unstored and not (self._unproven or waits):
            self._cache.put(*self._unstored.pop())
        if self._progress:
            self._progress(self._done, self.total)


def _worker_died(running: Iterable[tuple[_Place, list[Trial]]]) -> FitError:
    under_way = dict.fromkeys(
        f"{' and '.join(dict.fromkeys(t.model.spec.name for t in trials))} {place.in_words}"
        for place, trials in running
    )
    said = (
        f"A worker process died while fitting: {'; '.join(under_way)}.\n"
        "It may have run out of memory, or a model crashed it. Try fewer workers, as with --jobs 1."
    )
    return FitError(failure(said))
