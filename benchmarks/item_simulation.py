"""The null simulation for items: how often a gain is found that is not there, and one that is.

    python benchmarks/item_simulation.py [--replications 2000] [--only NAME ...]

Both systems find the same items hard, and each has luck of its own on every item and group. Under
the null they are exchangeable, so the true gain is exactly 0. The counts are drawn, and the
product's default test and verdict judge them. Power has a fifth as many replications.
"""

import argparse
import time
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from planner.core.folds import TEST, Folds, OuterFold, Split
from planner.core.predictions import FoldPrediction, ModelPredictions, Observations
from planner.experiment.compile import compile_plan
from planner.plan.schema import Plan


@dataclass(frozen=True)
class Study:
    metric: str
    items: int
    better_by: float
    """The better candidate gains this much in log-odds."""
    groups: int = 0
    samples: int = 1


STUDIES = {
    "exact match, 30 items": Study("exact_match", 30, 1.5),
    "exact match, 200 items": Study("exact_match", 200, 0.7),
    "exact match, 200 items, 5 samples": Study("exact_match", 200, 0.4, samples=5),
    "exact match, 200 items in 20 groups": Study("exact_match", 200, 1.0, groups=20),
    "BLEU, 30 items": Study("bleu", 30, 0.7),
    "BLEU, 200 items": Study("bleu", 200, 0.3),
    "BLEU, 200 items in 20 groups, 3 samples": Study("bleu", 200, 0.6, groups=20, samples=3),
    "span F1, 200 items": Study("span_f1", 200, 0.6),
    "word error rate, 200 items in 8 groups": Study("wer", 200, 1.0, groups=8),
}


def exact_match(random, skill, lengths):
    return (random.random(skill.shape) < skill)[..., None]


def bleu(random, skill, lengths):
    given = np.maximum(lengths + random.integers(-2, 3, skill.shape), 1)
    ngrams = np.maximum(given[..., None] - np.arange(4), 0)
    matches = random.binomial(ngrams, skill[..., None] ** np.arange(1, 5))
    both_lengths = np.stack([given, np.broadcast_to(lengths, given.shape)], axis=-1)
    return np.concatenate([both_lengths, matches, ngrams], axis=-1)


def span_f1(random, skill, lengths):
    """Most sentences have no span or one."""
    wanted = np.broadcast_to(lengths // 15, skill.shape)
    right = random.binomial(wanted, skill)
    return np.stack([right, right + random.poisson(0.5 * (1 - skill)), wanted], axis=-1)


def wer(random, skill, lengths):
    words = np.broadcast_to(lengths, skill.shape)
    return np.stack([random.binomial(words, 1 - skill), words], axis=-1)


COUNTS = {count.__name__: count for count in (exact_match, bleu, span_f1, wer)}


def hypothesis_of(study):
    plan = {
        "question": "Is one system better than the other?",
        "data": {"file": "x", "task": "items", "target": "y"},
        "seed": 0,
        "splits": {"group": "id"} if study.groups else {},
        "metric": {"primary": study.metric, "why": "It is simulated."},
        "candidate": {"external": True},
        "baselines": {"strong": {"external": True}},
        "success": {"min_gain": 0},
    }
    return compile_plan(Plan.model_validate(plan)).main


def verdict_of(hypothesis, study, better_by, random):
    rows, groups = np.arange(study.items), None
    lengths = np.ceil(random.lognormal(2.7, 0.6, study.items)).astype(int)
    ease = random.normal(0.8, 1.0, study.items)
    if study.groups:
        sizes = random.lognormal(0, 0.6, study.groups)
        groups = random.choice(study.groups, study.items, p=sizes / sizes.sum())
    predictions = {}
    for model, shift in (("candidate", better_by), ("strong", 0.0)):
        odds = ease + shift + random.normal(0, 0.7, study.items)
        if study.groups:
            odds += random.normal(0, 0.5, study.groups)[groups]
        skill = np.broadcast_to(expit(odds), (study.samples, study.items))
        counts = COUNTS[study.metric](random, skill, lengths).mean(axis=0)
        made = FoldPrediction(rows, counts[:, 0], counts={study.metric: counts})
        predictions[model] = ModelPredictions.unseeded([made])
    observations = Observations(np.zeros(study.items), hypothesis.task.kind, groups)
    folds = Folds((OuterFold(0, Split(np.full(study.items, TEST, np.uint8))),))
    seeded = replace(hypothesis, seed=int(random.integers(2**31)))
    return seeded.judge(observations, folds, predictions)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=2000)
    parser.add_argument("--only", nargs="+", choices=list(STUDIES), default=list(STUDIES))
    options = parser.parse_args()
    print("| Study | Test | Told apart | Falsely supported | Power | At a gain of |")
    print("|---|---|---|---|---|---|")
    for name in options.only:
        study, random = STUDIES[name], np.random.default_rng(list(name.encode()))
        hypothesis = hypothesis_of(study)
        equal = [verdict_of(hypothesis, study, 0, random) for _ in range(options.replications)]
        better = [
            verdict_of(hypothesis, study, study.better_by, random)
            for _ in range(max(options.replications // 5, 1))
        ]
        apart = np.mean([v.comparison.p is not None and v.comparison.p < 0.05 for v in equal])
        false, power = (np.mean([v.verdict == "supported" for v in vs]) for vs in (equal, better))
        gain = np.mean([each.comparison.gain for each in better])
        print(
            f"| {name} | `{hypothesis.test.method}` | {100 * apart:.1f} | {100 * false:.1f} "
            f"| {100 * power:.0f} | {gain:.2g} |",
            flush=True,
        )
    print(f"\n{time.process_time():.0f} CPU-seconds")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
