"""How often at least one of several true nulls is rejected, under each `test.across`.

    python benchmarks/family_simulation.py [--replications 4000]

Every hypothesis compares two equally good scores by DeLong's test, on 300 test rows of its own.
The plan is compiled and judged by the product, so only the fitting is left out.
"""

import argparse

import numpy as np

from planner.core.folds import Folds, OuterFold, Split
from planner.core.predictions import FoldPrediction, ModelPredictions, Observations
from planner.experiment.compile import compile_plan
from planner.plan.schema import Plan
from planner.targets import target_of

ROWS, HYPOTHESES = 300, 4
TESTED = np.arange(ROWS)
FOLDS = Folds((OuterFold(0, Split.of(ROWS, [], TESTED)),))
TRUTH = TESTED % 2


def experiment(across):
    model = {"external": True}
    plan = {
        "question": "Is the candidate better?",
        "data": {"file": "rows.csv", "task": "classification", "target": "y", "positive": "yes"},
        "seed": 0,
        "splits": {"scheme": "holdout"},
        "metric": {"primary": "roc_auc", "why": "Rows are ranked."},
        "candidate": model,
        "baselines": {"trivial": "prior", "strong": model},
        "test": {"method": "delong", "across": across},
        "success": {"min_gain": 0},
        "hypotheses": {f"h{n}": {"question": "And here?"} for n in range(1, HYPOTHESES)},
    }
    return compile_plan(Plan.model_validate(plan))


def predictions(random, advantage):
    shared = TRUTH + random.normal(size=ROWS)
    scores = {
        "candidate": shared + advantage * TRUTH + random.normal(0, 0.5, ROWS),
        "strong": shared + random.normal(0, 0.5, ROWS),
        "trivial": np.zeros(ROWS),
    }
    return {
        key: ModelPredictions.unseeded(
            [FoldPrediction(TESTED, (own > 0.5).astype(int), own, probabilistic=False)]
        )
        for key, own in scores.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=4000)
    count = parser.parse_args().replications
    experiments = {across: experiment(across) for across in ("bonferroni", "in_order", "separate")}
    observations, random = (
        Observations(TRUTH, target_of("classification", ("no", "yes"))),
        np.random.default_rng(0),
    )
    errors = {(across, real): np.zeros(2) for across in experiments for real in (False, True)}
    for _ in range(count):
        names = [*experiments["separate"].hypotheses, "real"]
        made = {name: predictions(random, 1.0 * (name == "real")) for name in names}
        judged = {}
        for across, each in experiments.items():
            if (alpha := each.main.test.alpha) not in judged:
                judged[alpha] = {
                    n: each.main.judge(observations, FOLDS, p) for n, p in made.items()
                }
            for real in (False, True):
                own = judged[alpha] | ({"main": judged[alpha]["real"]} if real else {})
                verdicts = each.conclude({name: own[name] for name in each.hypotheses})
                nulls = [v for v in list(verdicts.values())[real:] if v.verdict != "not_tested"]
                errors[across, real] += (
                    any(verdict.verdict == "supported" for verdict in nulls),
                    any(verdict.comparison.p < alpha for verdict in nulls),
                )
    print("| `test.across` | True nulls | Any false `supported` | Any rejected, two-sided |")
    print("|---|---|---|---|")
    for (across, real), (supported, rejected) in errors.items():
        nulls = f"All but the first of {HYPOTHESES}" if real else f"All {HYPOTHESES}"
        print(f"| `{across}` | {nulls} | {supported / count:.1%} | {rejected / count:.1%} |")
    print(f"\nThe standard error of a rate of 5% is {(0.05 * 0.95 / count) ** 0.5:.2%}.")


if __name__ == "__main__":
    main()
