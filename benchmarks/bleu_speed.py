"""A comparison by BLEU, beside sacreBLEU's own paired bootstrap, and with ten times the items.

    python benchmarks/bleu_speed.py [--rows 2000] [--resamples 2000] [--rounds 3]

Each is a whole process that starts from the text files, with its imports. `planner run` also
checks the lock, stores every output and writes the report. "Comparison" is a process that only
reads, counts and tests, as the peer does. The sentences are synthetic, and as long as WMT's.
Times are CPU seconds, as medians of rounds that take turns.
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
from pathlib import Path
from planner.core.predictions import FoldPrediction, ModelPredictions
from planner.data.outputs import supplied_outputs
from planner.experiment.compile import compile_plan
from planner.experiment.counting import scorers_of
from planner.plan.draft import load_draft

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
print(study.judge(study.task.observations(data), folds, made).models["candidate"].mean)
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
    folder = shutil.copytree(study, study.with_name("round"))
    peer = ["references.txt", "-i", "ours.txt", "theirs.txt", "-m", "bleu", "-f", "json"]
    with scratch_journal():
        measured(folder, "-m", "planner", "lock", "plan.yaml")
        run = measured(folder, "-m", "planner", "run", "plan.yaml", "--json")
    alone = measured(folder, "-c", COMPARISON)
    theirs = measured(
        folder, "-m", "sacrebleu", *peer, "--paired-bs", "--paired-bs-n", str(resamples)
    )
    scores = json.loads(run[2])["models"]["candidate"]["mean"], float(alone[2])
    np.testing.assert_allclose(scores, json.loads(theirs[2])[0]["BLEU"]["score"], rtol=1e-9)
    shutil.rmtree(folder)
    return [each[:2] for each in (run, alone, theirs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--resamples", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Items | `planner run` | Comparison | sacreBLEU |\n|---|---|---|---|")
    medians = []
    for rows in (options.rows, 10 * options.rows):
        with tempfile.TemporaryDirectory() as scratch:
            write_study(study := Path(scratch, "study"), rows, options.resamples)
            rounds = [one_round(study, options.resamples) for _ in range(options.rounds)]
        medians.append(np.median(rounds, axis=0))
        cells = (f"{seconds:.2f} s, {memory:,.0f} MB" for seconds, memory in medians[-1])
        print(f"| {rows:,} | {' | '.join(cells)} |", flush=True)
    small, large = medians
    checks = [
        ("Time of the comparison against sacreBLEU", small[1, 0] / small[2, 0], 1),
        ("The same with ten times the items", large[1, 0] / large[2, 0], 1),
        ("Time of a run with ten times the items", large[0, 0] / small[0, 0], 10),
        ("Memory of a run with ten times the items", large[0, 1] / small[0, 1], 10),
    ]
    print("\n| Check | Measured | Limit | Met |\n|---|---|---|---|")
    for name, value, limit in checks:
        print(f"| {name} | {value:.2f}x | {limit}x | {'yes' if value <= limit else 'NO'} |")
    return int(any(value > limit for _, value, limit in checks))


if __name__ == "__main__":
    sys.exit(main())
