"""Time and size of reports, as the predictions and the hypotheses grow.

    python benchmarks/report_size.py PLAN [--rows N] [--rounds N]
    python benchmarks/report_size.py --hypotheses 20 [--formats tex docx] [--rounds N]

The first renders PLAN's HTML report, as run and with 1,000,000 predictions for each model.
PLAN is run in a temporary copy of its study. Each render is timed in a new process, so it includes
importing matplotlib. The peer, in a new process too, imports matplotlib and saves as many empty
figures as SVG: the least that any such report could cost.

The second times the whole command that writes the chapter of many hypotheses, in turns with that
of one. All are judged by ROC AUC, so that each has curves to draw.
"""

import argparse
import pickle
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from commands import planner
from scratch_journal import scratch_journal

from planner import Study
from planner.core.predictions import ModelPredictions
from planner.report.view import report_document

MOST_SECONDS, MOST_BYTES, MOST_BYTES_LARGE = 5, 2_000_000, 3_000_000
MOST_TIMES_ONE_CHAPTER = 6

QUESTION = """\
question: Does a tree rank the cases better than logistic regression?
data: {file: data.csv, task: classification, target: y, positive: 1}
seed: 1
splits: {scheme: kfold, folds: 5}
metric: {primary: roc_auc, why: Cases are ranked.}
candidate: {name: Tree, steps: [tabular, decision_tree]}
baselines:
  trivial: most_frequent
  strong: {name: Logistic regression, steps: [tabular, logistic_regression]}
success: {min_gain: 0.01}
"""
FURTHER_QUESTION = """\
  depth{n}:
    question: Does a tree of depth {n} rank them better?
    candidate:
      name: Tree of depth {n}
      steps: [tabular, {{decision_tree: {{max_depth: {n}}}}}]
"""

RENDER = """
import pickle, sys, time
run = pickle.load(open(sys.argv[1], "rb"))
began = time.perf_counter()
from planner.report.render import render_html
size = len(render_html(run).encode())
print(time.perf_counter() - began, size)
"""
PEER = """
import io, sys, time, numpy
began = time.perf_counter()
from matplotlib.figure import Figure
for _ in range(int(sys.argv[1])):
    figure = Figure()
    figure.add_subplot()
    figure.savefig(io.BytesIO(), format="svg")
print(time.perf_counter() - began, 0)
"""


@scratch_journal()
def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("plan", type=Path, nargs="?")
    parser.add_argument("--hypotheses", type=int, help="time the chapter of this many")
    parser.add_argument("--formats", nargs="+", default=["tex"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="report the median of this many")
    options = parser.parse_args()
    if not (options.plan or options.hypotheses):
        parser.error("give PLAN or --hypotheses")
    met = [time_report(options)] if options.plan else []
    met += [time_chapters(options)] if options.hypotheses else []
    return 0 if all(met) else 1


def time_chapters(options):
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        plans = [run_questions(Path(scratch, f"of-{n}"), n) for n in (1, options.hypotheses)]
        print(f"| Format | One hypothesis, s | {options.hypotheses} hypotheses, s | Ratio |")
        print("|---|---|---|---|")
        for format in options.formats:
            command = ("--part", "chapter", "--format", format)
            rounds = [
                [planner("report", p, *command) for p in plans] for _ in range(options.rounds)
            ]
            one, many = map(statistics.median, zip(*rounds, strict=True))
            ratios.append(many / one)
            print(f"| {format} | {one:.2f} | {many:.2f} | {many / one:.1f} |", flush=True)
    met = max(ratios) <= MOST_TIMES_ONE_CHAPTER
    print(f"\nAt most {MOST_TIMES_ONE_CHAPTER} times the chapter of one: {'yes' if met else 'NO'}")
    return met


def run_questions(folder, count):
    (plan := folder / "plans" / "plan.yaml").parent.mkdir(parents=True)
    table = np.random.default_rng(count).normal(size=(1000, 7))
    table[:, -1] = table[:, 0] + table[:, 1] + table[:, -1] > 0
    np.savetxt(plan.with_name("data.csv"), table, "%g", ",", header="a,b,c,d,e,f,y", comments="")
    further = "".join(FURTHER_QUESTION.format(n=n) for n in range(1, count))
    plan.write_text(QUESTION + (further and f"hypotheses:\n{further}"), encoding="utf-8")
    Study(plan).lock()
    Study(plan).run(jobs=1)
    return plan


def time_report(options):
    with tempfile.TemporaryDirectory() as scratch:
        run = run_a_copy(options.plan.resolve(), Path(scratch, "study"))
        peer, _ = timed(PEER, len(report_document(run).panels()), options.rounds)
        print("| Predictions for each model | Render, s | Peer, s | Ratio | Size, kB |")
        print("|---|---|---|---|---|")
        results = []
        for each in (run, enlarged(run, options.rows)):
            stored = Path(scratch, "run.pickle")
            stored.write_bytes(pickle.dumps(each))
            seconds, size = timed(RENDER, stored, options.rounds)
            folds = each.first.single.predictions["candidate"].first_seed
            count = sum(len(fold.rows) for fold in folds)
            timing = f"{seconds:.2f} | {peer:.2f} | {seconds / peer:.1f}"
            print(f"| {count:,} | {timing} | {size / 1000:.0f} |")
            results.append((seconds, size))
    (seconds, size), (_, large_size) = results
    met = seconds < MOST_SECONDS and size < MOST_BYTES and large_size < MOST_BYTES_LARGE
    print(f"\nUnder 5 s and 2 MB as run, and under 3 MB enlarged: {'yes' if met else 'NO'}")
    return met


def run_a_copy(plan, copy):
    top = plan.parent.parent if plan.parent.name == "plans" else plan.parent
    shutil.copytree(top, copy, ignore=shutil.ignore_patterns(".*", "runs", "*.lock.yaml"))
    study = Study(copy / plan.relative_to(top))
    study.lock()
    study.approve(by="The supervisor")
    return study.run()._run


def enlarged(run, rows):
    """Resamples each fold's predictions, with noise so that no two are alike. Keeps the verdict."""
    key, evaluation = run.first.key, run.first.single
    rng, ours = np.random.default_rng(0), evaluation.predictions["candidate"].first_seed
    ids = np.array_split(np.arange(rows), len(ours))
    picks = [rng.integers(len(f.rows), size=len(new)) for f, new in zip(ours, ids, strict=True)]

    def noisy(values):
        return values * (1 - 0.01 * rng.random(values.shape))

    def grown(fold, new, pick):
        predicted = (
            fold.predicted[pick] if evaluation.observations.classes else noisy(fold.predicted[pick])
        )
        scores = None if fold.scores is None else noisy(fold.scores[pick])
        return replace(fold, rows=new, predicted=predicted, scores=scores)

    sources = np.concatenate([fold.rows[pick] for fold, pick in zip(ours, picks, strict=True)])
    observations = replace(
        evaluation.observations,
        truth=evaluation.observations.truth[sources],
        groups=None,
        slicings=(),
    )
    made = evaluation.predictions
    predictions = {
        k: ModelPredictions.unseeded(map(grown, made.first_seed, ids, picks))
        for k, made in made.items()
    }
    large = run.refitted({key: evaluation.verdict}, {key: predictions})
    large.first.single.tables = replace(large.first.single.load(), observations=observations)
    return large


def timed(program, argument, rounds):
    command = [sys.executable, "-c", program, str(argument)]
    found = [subprocess.check_output(command, text=True).split() for _ in range(rounds)]
    return statistics.median(float(seconds) for seconds, _ in found), int(found[0][1])


if __name__ == "__main__":
    sys.exit(main())
