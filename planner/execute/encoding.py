"""Before any fit, each distinct input of each frozen step is encoded once, for all jobs."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray

from planner.catalogue.adapters import MOST_DENSE_CELLS
from planner.catalogue.frozen import BATCH, Pixels, inputs_of
from planner.catalogue.images import gain_for
from planner.catalogue.recipe import Operation, frozen_steps
from planner.catalogue.steps import make_estimator
from planner.core.data_files import RowFile
from planner.core.digests import digest
from planner.core.environment import all_versions
from planner.core.errors import FitError
from planner.core.folds import Rows
from planner.core.message import say
from planner.execute import keys
from planner.execute.backends import ProcessPool, WorkerDiedError, reply_of
from planner.execute.cache import VectorCache
from planner.execute.encoder_worker import Encoded, Encoder, encode
from planner.execute.jobs import FitJob, ModelSpec, Vectors

_PROBES = 5
_TOLERANCE = 1e-3
"""This is a share of a vector's length. Rounding moves one by about 1e-7 with its batch."""
_MOST_VALUES = 8 * MOST_DENSE_CELLS


@dataclass(eq=False)
class _Demand:
    """A demand is all that the jobs want of one encoder."""

    encoder: Encoder
    key: str
    inputs: dict[str, str | RowFile] = field(default_factory=dict)
    """The inputs go by the cell that stands for each."""
    table: NDArray[Any] | None = None

    @cached_property
    def cells(self) -> list[str]:
        """Texts of like length share a batch, which saves padding. No job's order has a say."""
        return sorted(self.inputs, key=lambda cell: (-len(cell), cell))

    @cached_property
    def cut(self) -> NDArray[np.int32]:
        """An input that has no vector yet has -1 here."""
        return np.full(len(self.cells), -1, np.int32)

    @cached_property
    def hashes(self) -> list[str]:
        return [digest(cell.encode(errors="surrogatepass"))[-32:] for cell in self.cells]

    @cached_property
    def vectors(self) -> Vectors:
        assert self.table is not None
        places = {cell: place for place, cell in enumerate(self.cells)}
        return Vectors(places, self.table, digest(self.table.data), self.encoder.gain)

    def keep(self, places: Sequence[int], vectors: NDArray[Any], cut: NDArray[np.int32]) -> None:
        if self.table is None:
            if len(self.cells) * vectors.shape[1] > _MOST_VALUES:
                raise FitError(
                    f"{self.encoder.name} gives {vectors.shape[1]:,} numbers for each of "
                    f"{len(self.cells):,} inputs, over the limit of {_MOST_VALUES:,} in all.\n"
                    "Use a smaller size, or fewer rows."
                )
            self.table = np.empty((len(self.cells), vectors.shape[1]), vectors.dtype)
        self.table[places], self.cut[places] = vectors, cut


def with_vectors(
    jobs: Sequence[FitJob],
    cache: VectorCache | None,
    workers: int | None,
    progress: Callable[[int, int], None] | None,
    rows: Rows | None = None,
) -> list[FitJob]:
    """Add the vectors of `rows`, or else of the rows that each job's folds use."""
    demands: dict[str, _Demand] = {}
    uses = [_uses(job, job.folds.used_rows if rows is None else rows, demands) for job in jobs]
    for demand in demands.values() if cache else ():
        assert cache
        _read_cached(demand, cache)
    total, done = sum(int((demand.cut < 0).sum()) for demand in demands.values()), 0
    for demand in demands.values():
        for count in _encode_missing(demand, cache, workers or joblib.cpu_count()):
            done += count
            if progress:
                progress(done, total)
    return [_supplied(job, own) if own else job for job, own in zip(jobs, uses, strict=True)]


_Uses = dict[tuple[str, str], tuple[_Demand, list[str]]]
"""Each step and column has its demand and the rows' cells."""


def _uses(job: FitJob, rows: Rows, demands: dict[str, _Demand]) -> _Uses:
    uses: _Uses = {}
    for spec in job.models:
        for step, column in frozen_steps(*spec.recipes):
            if (repr(step), column) not in uses:
                encoder = _encoder(job, step, column)
                key = _key(encoder, step)
                demand = demands.setdefault(key, _Demand(encoder, key))
                cells, files = inputs_of(job.table[column].iloc[rows]), job.files.get(column)
                demand.inputs |= {cell: files[cell] if files else cell for cell in cells}
                uses[repr(step), column] = demand, cells
    return uses


def _encoder(job: FitJob, operation: Operation, column: str) -> Encoder:
    step = make_estimator(operation.name, operation.parameters, job.problem)
    takes_files, gain = column in job.files, None
    if getattr(step, "code", None):
        return Encoder(step, takes_files, code=job.code)
    if takes_files and job.rules.brightens_deep_images:
        gain = _gain(tuple(job.files[column].values()))
    if isinstance(step, Pixels):
        return Encoder(step, takes_files, gain=gain)
    pin, whole = job.pin(step.model, step.revision), job.rules.refuses_incomplete_encoders
    return Encoder(step, takes_files, pin, job.folder, gain=gain, needs_all_weights=whole)


@lru_cache(maxsize=2)
def _gain(files: tuple[RowFile, ...]) -> float | None:
    """It comes from all of a column's images, so that every command gives an image one vector."""
    return gain_for(file.read() for file in files)


def _key(encoder: Encoder, step: Operation) -> str:
    """The key covers all that shapes a vector, besides its input."""
    libraries, parameters = ["PIL"] if encoder.takes_files else [], dict(step.parameters)
    libraries += keys.imported(encoder.code)
    if encoder.pin:
        libraries += ["sentence_transformers"]
        parameters |= {"model": sorted(encoder.pin.files.items()), "revision": None}
    if encoder.gain:
        parameters["gain"] = encoder.gain
    code = sorted((path, digest(content)) for path, content in encoder.code.items())
    shaping = sorted(parameters.items()), encoder.takes_files, code, all_versions(*libraries)
    return digest(ascii((step.name, *shaping)).encode())


def _read_cached(demand: _Demand, cache: VectorCache) -> None:
    places = {name: place for place, name in enumerate(demand.hashes)}
    for names, vectors, cut in cache.batches(demand.key):
        if wanted := [n for n, name in enumerate(names) if name in places]:
            demand.keep([places[names[n]] for n in wanted], vectors[wanted], cut[wanted])


def _encode_missing(demand: _Demand, cache: VectorCache | None, threads: int) -> Iterator[int]:
    """Encode what has no vector yet, and yield how many each batch adds."""
    missing = np.flatnonzero(demand.cut < 0).tolist()
    if not missing:
        return
    yield 0
    with ExitStack() as cleanup:
        call = _caller(demand, threads, cleanup)
        alone = {} if isinstance(demand.encoder.step, Pixels) else _probe(demand, missing, call)
        for start in range(0, len(missing), BATCH):
            places = missing[start : start + BATCH]
            vectors, cut = call(places)
            if not _agree(places, vectors, alone):
                if cache:
                    cache.drop(demand.key)
                raise _not_frozen(demand)
            demand.keep(places, vectors, cut)
            if cache:
                cache.put(demand.key, [demand.hashes[place] for place in places], vectors, cut)
            yield len(places)


def _caller(demand: _Demand, threads: int, cleanup: ExitStack) -> Callable[[list[int]], Encoded]:
    """One worker holds the model, and uses every core for it. Its memory is freed for the fits."""
    encoder, pool = demand.encoder, None
    if not isinstance(encoder.step, Pixels):
        pool = ProcessPool(1, cleanup, threads=threads if encoder.pin else 1)
        (pool.folder / "encoder").write_bytes(pickle.dumps(encoder))

    def call(places: list[int]) -> Encoded:
        inputs = [demand.inputs[demand.cells[place]] for place in places]
        if pool is None:
            return encode(encoder, inputs)
        try:
            vectors, cut = reply_of(pool.call(encode, pool.folder / "encoder", inputs))
        except WorkerDiedError:
            raise FitError(
                f"The process of the encoder {encoder.name} died.\n"
                "It may have run out of memory. Run again to go on, or choose a smaller model."
            ) from None
        if len(bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
            which = inputs[bad[0]]
            which = which.name if isinstance(which, RowFile) else f"the text {which[:60]!r}"
            raise FitError(f"The encoder {encoder.name} returned NaN or infinity for {which}.")
        if demand.table is not None and vectors.shape[1] != demand.table.shape[1]:
            raise _not_frozen(demand)
        return vectors, cut

    return call


def _probe(
    demand: _Demand, missing: list[int], call: Callable[[list[int]], Encoded]
) -> dict[int, NDArray[Any]]:
    """Encode a few inputs singly. They go from longest to shortest, so padding would show."""
    places = [missing[n] for n in np.unique(np.linspace(0, len(missing) - 1, _PROBES, dtype=int))]
    together = call(places)[0]
    alone = {place: call([place])[0][0] for place in places}
    if not _agree(places, together, alone):
        raise _not_frozen(demand)
    return alone


def _agree(places: list[int], vectors: NDArray[Any], alone: dict[int, NDArray[Any]]) -> bool:
    return all(
        vector.shape == alone[place].shape
        and np.linalg.norm(vector - alone[place]) <= _TOLERANCE * np.linalg.norm(vector)
        for place, vector in zip(places, vectors, strict=True)
        if place in alone
    )


def _not_frozen(demand: _Demand) -> FitError:
    return FitError(
        f"The encoder {demand.encoder.name} gives an input another vector in another batch. It "
        "could carry what it sees of the test rows into training.\n"
        "Each vector must follow from its own input alone: fit and scale nothing inside, mask "
        "padding, and turn dropout off. Put what learns from the rows in a later step."
    )


def _supplied(job: FitJob, uses: _Uses) -> FitJob:
    def noted(spec: ModelSpec) -> ModelSpec:
        own = {(repr(step), column): column for step, column in frozen_steps(*spec.recipes)}
        notes = (note for key, column in own.items() for note in _notes(column, *uses[key]))
        return replace(spec, notes=(*spec.notes, *dict.fromkeys(notes)))

    vectors = {key: demand.vectors for key, (demand, _) in uses.items()}
    return replace(job, vectors=vectors, models=list(map(noted, job.models)))


def _notes(column: str, demand: _Demand, cells: list[str]) -> Iterator[str]:
    cut = demand.cut[[demand.vectors.places[cell] for cell in cells]]
    if count := np.count_nonzero(cut):
        yield say(
            "caveat.texts_cut",
            texts=len(cells),
            column=column,
            cut=int(count),
            tokens=int(cut.max()),
            encoder=demand.encoder.name,
        )
