"""How long the verdict takes, beside scikit-learn scoring the same predictions once.

    python benchmarks/verdict_speed.py [--rows N]

Three models, five folds or a holdout, and ten slices with 2,000 resamples each.
"""

import argparse
import time
import tracemalloc

import numpy as np
from sklearn import metrics
from threadpoolctl import threadpool_limits

from planner.core.folds import Folds, OuterFold, Split
from planner.core.predictions import FoldPrediction, ModelPredictions, Observations, Slicing
from planner.experiment.compile import compile_plan
from planner.plan.schema import Plan
from planner.targets import target_of

PEERS = {
    "f1": lambda truth, scores: metrics.f1_score(truth, scores >= 0.5),
    "average_precision": metrics.average_precision_score,
    "log_loss": metrics.log_loss,
}


def study(rows, metric, parts):
    random, everything = np.random.default_rng(0), np.arange(rows)
    truth = (random.random(rows) < 0.13).astype(np.intp)
    tests = np.array_split(everything, parts)
    folds = Folds(tuple(OuterFold(0, Split.of(rows, everything, test)) for test in tests))
    predictions = {}
    for key, skill in {"candidate": 1.1, "strong": 1.0, "trivial": 0.0}.items():
        scores = 1 / (1 + np.exp(-skill * (2 * truth - 1) - random.normal(size=rows)))
        flags = (scores >= 0.5).astype(np.intp)
        predictions[key] = ModelPredictions.unseeded(
            FoldPrediction(test, flags[test], scores[test]) for test in tests
        )
    slicings = tuple(Slicing(name, tuple("abcde"), random.integers(5, size=rows)) for name in "xy")
    model = {"steps": ["logistic_regression"]}
    plan = {
        "question": "How long does it take?",
        "data": {"file": "x", "task": "classification", "target": "y", "positive": "yes"},
        "seed": 0,
        "splits": {"scheme": "kfold" if parts > 1 else "holdout"},
        "metric": {"primary": metric, "why": "It is timed."},
        "candidate": model,
        "baselines": {"trivial": "uniform", "strong": model},
        "success": {"min_gain": 0.01, "max_slice_drop": 0.01},
    }
    return (
        Plan.model_validate(plan),
        Observations(truth, target_of("classification", ("no", "yes")), None, slicings),
        folds,
        predictions,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    most_rows = parser.parse_args().rows
    print("| Predictions a model | Metric | Folds | CPU-seconds | Times the peer | Peak MB |")
    print("|---" * 6 + "|")
    for rows in (5_000, most_rows):
        for metric, peer in PEERS.items():
            for parts in (5, 1):
                _, observations, _, predictions = inputs = study(rows, metric, parts)
                start = time.process_time()
                for fold in (fold for model in predictions.values() for fold in model.first_seed):
                    peer(observations.truth[fold.rows], fold.scores)
                scoring = time.process_time() - start
                tracemalloc.start()
                start = time.process_time()
                compile_plan(inputs[0]).main.judge(*inputs[1:])
                seconds = time.process_time() - start
                peak = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
                figures = f"{seconds:.1f} | {seconds / scoring:.0f} | {peak:.0f}"
                print(f"| {rows:,} | {metric} | {parts} | {figures} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
