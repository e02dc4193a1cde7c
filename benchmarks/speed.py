"""A cold `planner run`, report included, beside the same study in other libraries.

    python benchmarks/speed.py PLAN [PLAN ...] [--jobs N] [--rounds N] [--outer-folds K]
                               [--half-samples] [--data FILE] [--shares] [--peer NAME=PYTHON ...]

The first peer is GridSearchCV over Pipeline(memory=...) inside cross_validate, on as many cores.
`--peer` adds nestkit, julearn or sharp-cv, from the Python that has it. A `split_half` plan needs
sharp-cv, which is then its only peer. The product is timed as a whole process, whose workers are
spawned. Peers are timed without their imports and their reading of the data, which favours them.
Plans must be two-class and ungrouped, with the default threshold. `plans/` has two, for boosters
and for neighbours. Under `--half-samples` the product also fits within halves of the rows, while
the peer still runs the plain nested cross-validation.
"""

import argparse
import compileall
import functools
import gc
import importlib
import inspect
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from scratch_journal import scratch_journal

TOLERANCE = 1e-6
PLANNER = [sys.executable, "-m", "planner"]
ESTIMATOR_METHODS = (
    *("fit", "fit_transform", "transform", "predict", "predict_proba", "decision_function"),
    *("staged_predict", "staged_predict_proba", "kneighbors"),
)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("plans", nargs="+", type=Path)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="report the median of this many")
    parser.add_argument("--outer-folds", type=int, help="a quick trial: one repeat of K folds")
    parser.add_argument("--half-samples", action="store_true", help="use that test")
    parser.add_argument("--data", type=Path, help="read this file in the place of each plan's")
    parser.add_argument("--shares", action="store_true", help="also the time inside estimators")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=PYTHON")
    parser.add_argument("--time-inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.time_inside:
        print(json.dumps(share(options.plans[0])))
        return 0
    # As pip does when it installs. An editable install might otherwise compile in every run.
    compileall.compile_dir(Path(__file__).parents[1] / "planner", quiet=1)
    print("| Plan | Peer | Product, s | Peer, s | Times as fast (range) | Of the peer's time |")
    print("|---|---|---|---|---|---|")
    differences = [compare(plan, options) for plan in options.plans]
    print("\n| Plan | Largest difference in a fold's score |\n|---|---|")
    for plan, difference in zip(options.plans, differences, strict=True):
        print(f"| {plan.stem} | {'not compared' if difference is None else f'{difference:.1g}'} |")
    if options.shares:
        print("\n| Plan | One job, s | In estimators: of the fitting | Of all |\n|---|---|---|---|")
        for plan in options.plans:
            with fresh(plan, options) as copy:
                spent = output_of([sys.executable, __file__, copy, "--time-inside"])
            shares = (f"{spent['estimators'] / spent[of]:.0%}" for of in ("fitting", "process"))
            print(f"| {plan.stem} | {spent['process']:.1f} | {' | '.join(shares)} |")
    if max(difference or 0 for difference in differences) > TOLERANCE:
        print(f"The fold scores differ by more than {TOLERANCE}.", file=sys.stderr)
        return 1
    return 0


def compare(source, options):
    """Returns the largest difference between our fold scores and a peer's."""
    pythons = {"scikit-learn": sys.executable} | dict(each.split("=", 1) for each in options.peer)
    ours, theirs, differences = [], defaultdict(list), []
    for _ in range(options.rounds):
        with fresh(source, options) as plan:
            started = time.perf_counter()
            result = output_of([*PLANNER, "run", plan, "--jobs", options.jobs, "--json"])
            ours.append(time.perf_counter() - started)
            study = described(plan, options.jobs)
        for name in (name for name in pythons if can_run(name, study)):
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder) / "study.json").write_text(json.dumps(study), "utf-8")
                found = output_of([pythons[name], Path(__file__).with_name("peers.py"), name, path])
            theirs[name].append(found["seconds"])
            for key, scores in found["scores"].items():
                pairs = zip(scores, result["models"][key]["folds"], strict=True)
                differences += [abs(a - b) for a, b in pairs]
    for name, seconds in theirs.items():
        ratios = [other / own for other, own in zip(seconds, ours, strict=True)]
        print(
            f"| {source.stem} | {name} | {median(ours):.1f} | {median(seconds):.1f} "
            f"| {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}) "
            f"| {1 / median(ratios):.2f} |",
            flush=True,
        )
    return max(differences, default=None)


def can_run(peer, study):
    if study["halves"] or peer == "sharp-cv":
        return study["halves"] and peer == "sharp-cv"
    return peer == "scikit-learn" or not study["is_text"]


@contextmanager
def fresh(source, options=None):
    with tempfile.TemporaryDirectory() as folder, scratch_journal():
        yield locked_copy(source, Path(folder), options)


def output_of(command):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return json.loads(done.stdout)


def locked_copy(source, folder, options):
    from planner.plan import yaml_text

    values = yaml_text.load(source.read_bytes(), source.name).value
    values.pop("people", None)
    if "file" in values["data"]:
        data = (options and options.data) or source.parent / values["data"]["file"]
        values["data"]["file"] = shutil.copyfile(data, folder / "data.csv").name
    if options and options.outer_folds:
        values["splits"] = {"scheme": "kfold", "folds": options.outer_folds}
    if options and options.half_samples:
        values["test"] = {"method": "half_samples"}
    plan = folder / source.name
    plan.write_text(yaml_text.dump(values), encoding="utf-8")
    lock = [*PLANNER, "lock", str(plan), "--json"]
    if subprocess.run(lock, capture_output=True).returncode:
        # The peer keeps repeated rows too.
        values.setdefault("accept", {})["leakage.duplicates"] = "Only the time is measured."
        plan.write_text(yaml_text.dump(values), encoding="utf-8")
        output_of(lock)
    return plan


def described(path, jobs):
    """The study as plain values, since a peer may live in an environment of its own."""
    from planner.catalogue.steps import Problem, make_estimator
    from planner.catalogue.table import STEPS
    from planner.experiment.compile import compile_plan
    from planner.plan.draft import load_draft

    plan = load_draft(path, path.name).plan
    dataset = compile_plan(plan).main.task.read(path.parent)
    models = {"candidate": plan.candidate, "strong": plan.baselines.strong}

    def step(own):
        estimator = make_estimator(own.name, own.parameters, Problem(plan.data.task, plan.seed))
        seeded = {"random_state": plan.seed} if "random_state" in estimator.get_params() else {}
        kind, booster = type(estimator), STEPS[own.name].booster
        seeded |= booster.ours if booster else {}
        return own.label, f"{kind.__module__}.{kind.__name__}", seeded | own.parameters

    return {
        "columns": {name: dataset.table[name].tolist() for name in dataset.features},
        "target": dataset.target.tolist(),
        "is_text": plan.candidate.steps[0].name == "tfidf",
        "halves": plan.splits.scheme == "split_half",
        "folds": plan.splits.folds,
        "repeats": plan.splits.repeats,
        "inner_folds": plan.selection.inner_folds,
        "seed": plan.seed,
        "scoring": plan.metric.primary,
        "jobs": jobs,
        "trivial": plan.baselines.trivial,
        "models": {key: [step(own) for own in model.steps] for key, model in models.items()},
        "grids": {
            key: {name.replace(".", "__"): values for name, values in model.tune.items()}
            for key, model in models.items()
        },
    }


def share(path):
    """Seconds inside estimators and solvers, in the fitting stage, and in the whole run."""
    started = time.perf_counter()
    gc.set_threshold(100_000)  # as the command does
    import sklearn.ensemble
    import sklearn.linear_model

    from planner import Study
    from planner.execute.scheduler import Scheduler
    from planner.execute.shortcuts import logistic

    for library in ("lightgbm", "xgboost"):
        if library in path.read_text("utf-8"):
            importlib.import_module(library)
    estimators, fitting = Stopwatch(), Stopwatch()
    for kind in {base for each in subclasses(sklearn.base.BaseEstimator) for base in each.mro()}:
        for name in ESTIMATOR_METHODS:
            is_ours = kind.__module__.startswith("planner")
            if not is_ours and inspect.isfunction(vars(kind).get(name)):
                setattr(kind, name, estimators.timed(vars(kind)[name]))
    logistic.optimize.minimize = estimators.timed(logistic.optimize.minimize)
    Scheduler.run = fitting.timed(Scheduler.run)
    Study(path).run(jobs=1)
    process = time.perf_counter() - started
    return {"estimators": estimators.seconds, "fitting": fitting.seconds, "process": process}


def subclasses(kind):
    return {each for child in kind.__subclasses__() for each in (child, *subclasses(child))}


class Stopwatch:
    """Adds up the time inside the functions that it wraps, counting nested calls once."""

    def __init__(self):
        self.seconds, self._running = 0.0, False

    def timed(self, function):
        @functools.wraps(function)
        def call(*arguments, **keywords):
            if self._running:
                return function(*arguments, **keywords)
            self._running, started = True, time.perf_counter()
            try:
                result = function(*arguments, **keywords)
                return iter(list(result)) if inspect.isgenerator(result) else result
            finally:
                self._running = False
                self.seconds += time.perf_counter() - started

        return call


if __name__ == "__main__":
    sys.exit(main())
