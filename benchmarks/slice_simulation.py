"""How often the slice clause blocks a sound candidate, and catches a harmful one.

    python benchmarks/slice_simulation.py [--replications 1000]

Accuracy on four slices, with `max_slice_drop: 0.01`. The models disagree on 12% of the rows.
"""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

from planner.core.folds import Folds, OuterFold, Split
from planner.core.predictions import FoldPrediction, ModelPredictions, Observations, Slicing
from planner.experiment.compile import compile_plan
from planner.plan.schema import Plan
from planner.targets import target_of

DISAGREEMENT, SIZES = 0.12, (30, 200, 1000)
BLOCKED = ("unresolved", "failed")
SCENARIOS = (
    ("2 points better everywhere: not met", (0.02,) * 4, "estimate", BLOCKED),
    ("2 points better everywhere: not met", (0.02,) * 4, "lower_bound", BLOCKED),
    ("2 points better everywhere: not met", (0.02,) * 4, "harm_shown", BLOCKED),
    ("Exactly 1 point worse everywhere: failed", (-0.01,) * 4, "harm_shown", ("failed",)),
    ("10 points worse on one slice: failed", (-0.1, 0.02, 0.02, 0.02), "harm_shown", ("failed",)),
)


def rate(gains, way, outcomes, size, replications):
    model = {"steps": ["logistic_regression"]}
    plan = Plan.model_validate(
        {
            "question": "Does any slice drop?",
            "data": {"file": "x", "task": "classification", "target": "y", "positive": "yes"},
            "seed": 0,
            "splits": {"scheme": "holdout"},
            "metric": {"primary": "accuracy", "why": "The classes are even."},
            "candidate": model,
            "baselines": {"trivial": "most_frequent", "strong": model},
            "success": {"min_gain": 0, "max_slice_drop": 0.01, "slices_judged_by": way},
        }
    )
    random, rows = np.random.default_rng(size), np.arange(4 * size)
    truth, bands = rows % 2, rows // size
    observations = Observations(
        truth,
        target_of("classification", ("no", "yes")),
        None,
        (Slicing("band", tuple("abcd"), bands),),
    )
    folds = Folds((OuterFold(0, Split.of(len(rows), [], rows)),))
    count = 0
    for seed in range(replications):
        draw = random.random(len(rows))
        lost = draw < (DISAGREEMENT - np.array(gains)[bands]) / 2
        won = ~lost & (draw < DISAGREEMENT)
        answers = {"candidate": truth ^ lost, "strong": truth ^ won, "trivial": 0 * truth}
        predictions = {
            key: ModelPredictions.unseeded([FoldPrediction(rows, said)])
            for key, said in answers.items()
        }
        verdict = compile_plan(plan.model_copy(update={"seed": seed})).main.judge(
            observations, folds, predictions
        )
        count += verdict.clauses[-1].outcome in outcomes
    return 100 * count / replications


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=1000)
    replications = parser.parse_args().replications
    print(f"| Percent, by rows a slice | Judged by | {' | '.join(map(str, SIZES))} |")
    print("|---" * (len(SIZES) + 2) + "|")
    with threadpool_limits(1):
        for name, *scenario in SCENARIOS:
            rates = " | ".join(f"{rate(*scenario, size, replications):.1f}" for size in SIZES)
            print(f"| {name} | `{scenario[1]}` | {rates} |", flush=True)
