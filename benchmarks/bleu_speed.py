"""A comparison by BLEU, beside sacreBLEU's own paired bootstrap, and with ten times the items.

    python benchmarks/bleu_speed.py [--rows 2000] [--resamples 2000] [--rounds 3]

Both sides start from the text files. Each is timed twice: the comparison alone, which reads, counts
and tests, after its imports; and its whole command. `planner run` also checks the lock, stores
every output and writes the report. The sentences are synthetic, and about as long as WMT's. Times
are CPU seconds, as medians of rounds that take turns.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scratch_journal import scratch_journal

PLAN = """\
question: Is one system better than the other?
data: {{file: items.jsonl, task: items, id: id, target: reference}}
seed: 1
metric: {{primary: bleu, why: It is timed.}}
candidate: {{outputs: ours.txt}}
baselines: {{strong: {{outputs: theirs.txt}}}}
test: {{resamples: {resamples}}}
success: {{min_gain: 0}}
"""

COMPARISON = """\
import time
from pathlib import Path
import sacrebleu, scipy.sparse, scipy.special
import planner.data.development, planner.data.observations
from planner.core.predictions import FoldPrediction, ModelPredictions
from planner.data.outputs import supplied_outputs
from planner.experiment.compile import compile_plan
from planner.experiment.counting import scorers_of
from planner.plan.draft import load_draft

began = time.process_time()
study = compile_plan(load_draft(Path("plan.yaml"), "plan.yaml").plan).main
data = study.task.read(Path())
folds = study.folds(data)
outputs = {m.key: supplied_outputs(m.model, m.field, data.items, Path()) for m in study.learners}
counts = scorers_of(study, data.items)["bleu"].counts(outputs, folds.tested_rows.tolist())
rows = folds.tested_rows
made = {
    key: ModelPredictions.unseeded([FoldPrediction(rows, own[:, 0], counts={"bleu": own})])
    for key, own in counts.items()
}
verdict = study.judge(study.task.observations(data), folds, made)
print(time.process_time() - began, verdict.models["candidate"].mean)
"""

PEER = """\
import time
import sacrebleu.significance
from sacrebleu.sacrebleu import main

began = time.process_time()
try:
    main()
finally:
    print(time.process_time() - began)
"""


def write_study(folder, rows, resamples):
    random = np.random.default_rng(0)
    words = np.array([f"w{n}" for n in range(20_000)])
    shares = np.cumsum(1 / np.arange(1, len(words) + 1))

    def draw(count):
        return words[np.searchsorted(shares, random.random(count) * shares[-1])]

    sentences = [draw(n) for n in np.ceil(random.lognormal(2.7, 0.55, rows)).astype(int)]
    texts = {"references.txt": [f"{' '.join(each)}." for each in sentences]}
    for name, slips in (("ours.txt", 0.33), ("theirs.txt", 0.35)):
        said = (np.where(random.random(len(s)) < slips, draw(len(s)), s) for s in sentences)
        texts[name] = [f"{' '.join(each)}." for each in said]
    items = enumerate(texts["references.txt"])
    texts["items.jsonl"] = [
        json.dumps({"id": n, "source": s[::-1], "reference": s}) for n, s in items
    ]
    texts["plan.yaml"] = [PLAN.format(resamples=resamples)]
    folder.mkdir()
    for name, lines in texts.items():
        (folder / name).write_text("\n".join(lines) + "\n", "utf-8")


def measured(folder, *arguments):
    """This returns the CPU seconds, the peak memory in MB and the output of a Python process."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, stdout=output, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        text = output.read().decode()
    assert status == 0, f"{arguments} failed:\n{text}"
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return usage.ru_utime + usage.ru_stime, megabytes, text


def one_round(study, resamples):
    """This returns the seconds of both comparisons, and the seconds and MB of both commands."""
    folder = shutil.copytree(study, study.with_name("round"))
    options = ["references.txt", "-i", "ours.txt", "theirs.txt", "-m", "bleu", "-f", "json"]
    options += ["--paired-bs", "--paired-bs-n", str(resamples)]
    with scratch_journal():
        measured(folder, "-m", "planner", "lock", "plan.yaml")
        *run, result = measured(folder, "-m", "planner", "run", "plan.yaml", "--json")
    seconds, score = map(float, measured(folder, "-c", COMPARISON)[2].split())
    *peer, printed = measured(folder, "-c", PEER, *options)
    table, their_seconds = printed.rsplit(maxsplit=1)
    scores = json.loads(result)["models"]["candidate"]["mean"], score
    np.testing.assert_allclose(scores, json.loads(table)[0]["BLEU"]["score"], rtol=1e-9)
    shutil.rmtree(folder)
    return seconds, float(their_seconds), *run, *peer


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--resamples", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Items | Comparison | sacreBLEU's | `planner run` | `sacrebleu --paired-bs` |")
    print("|---|---|---|---|---|")
    medians = []
    for rows in (options.rows, 10 * options.rows):
        with tempfile.TemporaryDirectory() as scratch:
            write_study(study := Path(scratch, "study"), rows, options.resamples)
            rounds = [one_round(study, options.resamples) for _ in range(options.rounds)]
        medians.append(np.median(rounds, axis=0))
        line = "| {:,} | {:.2f} s | {:.2f} s | {:.1f} s, {:,.0f} MB | {:.1f} s, {:,.0f} MB |"
        print(line.format(rows, *medians[-1]), flush=True)
    small, large = medians
    checks = [
        ("Time of the comparison against sacreBLEU's", small[0] / small[1], 1),
        ("The same with ten times the items", large[0] / large[1], 1),
        ("Time of the comparison with ten times the items", large[0] / small[0], 10),
        ("Time of a run with ten times the items", large[2] / small[2], 10),
        ("Memory of a run with ten times the items", large[3] / small[3], 10),
    ]
    print("\n| Check | Measured | Limit | Met |\n|---|---|---|---|")
    for name, value, limit in checks:
        print(f"| {name} | {value:.2f}x | {limit}x | {'yes' if value <= limit else 'NO'} |")
    return int(any(value > limit for _, value, limit in checks))


if __name__ == "__main__":
    sys.exit(main())
