"""What is said to a bad plan, to bad data and to a command out of turn, word for word."""

import json
import re
import shutil
from pathlib import Path

import pytest

from planner import Study
from tests.released.stored import copy_of, edit
from tests.released.terminal import assert_snapshot, planner, steady
from tests.released.tour import DATA, ELSEWHERE, PLAN, draft, fill_scores, save, table

pytestmark = pytest.mark.usefixtures("released_versions", "in_empty_folder")

USED = "features: [a, b, c, site]"
TWO = {"data": f"{{{DATA}, {USED}}}"}
MANY = {"data": f"{{file: data.csv, task: classification, target: grade, {USED}}}"}
REGRESSION = {
    "data": f"{{file: data.csv, task: regression, target: amount, {USED}}}",
    "metric": "{primary: mae, why: Plain.}",
    "candidate": "{steps: [tabular, ridge]}",
    "baselines": "{trivial: mean, strong: {steps: [tabular, knn]}}",
}
SCHEMES = {
    "kfold": "scheme: kfold",
    "holdout": "scheme: holdout",
    "time": "scheme: time, order_by: day",
    "5x2": "scheme: 5x2",
    "leave_one_out": "scheme: leave_one_out",
}
SPLIT_KEYS = ["folds: 4", "repeats: 2", "test_size: 0.3", "validation_size: 0.2", "gap: 1"]
TESTS = ["corrected_t", "corrected_t_strict", "paired_t", "wilcoxon", "5x2cv_f", "mcnemar"]
TESTS += ["delong", "bootstrap"]


def each(section, texts, base=None, form="{}"):
    """A case for each line of `texts`, which goes into `form` to make that section."""
    lines = texts.strip().splitlines() if isinstance(texts, str) else texts
    return [(base or {}) | {section: form.replace("{}", line.strip())} for line in lines]


def metrics(texts, base=None):
    return each("metric", texts, base, "{why: Plain., primary: {}}")


def splits(texts, base=None):
    return each("splits", texts, base, "{{}}")


def method(name):
    return {"test": f"{{method: {name}}}"}


PLANS = {
    "plan": [
        *({key: None} for key in ("question", "data", "seed", "metric", "candidate", "success")),
        *each("seed", ["-1", "one", "1.5", ".nan", "[1", "!!python/name:os.sep", "1\nseed: 2"]),
        {"question": "<TODO write it>"},
        {"sucess": "{min_gain: 0.1}"},
        {"accept": "{leakage.feature: It is known.}"},
        *each(
            "success",
            """
            {}
            {min_gain: 2}
            {min_gain: -0.1}
            {margin: 0.1}
            {claim: equivalence, min_gain: 0.1}
            {claim: better, min_gain: 0.1}
            {min_gain: 0.1, max_slice_drop: 0.1}
            """,
        ),
        *each(
            "slices",
            """
            {s: {column: sight}}
            {s: {column: a}}
            {s: {column: site, cuts: [1]}}
            {s: {length_of: a, cuts: [1]}}
            {s: {length_of: text}}
            {s: {column: a, length_of: text, cuts: [1]}}
            {s: {column: a, cuts: [1, 0]}}
            {s: {column: a, cuts: [0], labels: [low]}}
            {s: {column: a, cuts: [2, 9]}}
            {s: {column: y}}
            """,
        ),
        {"error_review": "{categories: [other, other]}"},
    ],
    "splits": [
        *splits([f"{scheme}, {key}" for scheme in SCHEMES.values() for key in SPLIT_KEYS]),
        *splits([f"scheme: {name}, order_by: day" for name in SCHEMES if name != "time"]),
        *splits("""
            scheme: kfolds
            scheme: leave_one_out
            scheme: time
            scheme: time, order_by: date
            scheme: time, order_by: site
            scheme: time, order_by: day, folds: 70
            scheme: time, order_by: day, gap: 55
            scheme: time, order_by: day, group: site
            scheme: holdout, test_size: 1.5
            scheme: holdout, test_size: 0.005
            scheme: holdout, test_size: 0.6, validation_size: 0.5
            scheme: holdout, group: site
            scheme: 5x2, group: grade
            folds: 1
            folds: 100
            folds: 20
            folds: 50, repeats: 50
            group: patients
            group: site
            group: {column: patient, pattern: '('}
            group: {column: patient, pattern: 'Q[0-9]'}
            development: 0.98
            """),
        *splits(["folds: 100"], REGRESSION),
        *splits(["folds: 50"], MANY),
    ],
    "tests": [
        *(case for name in TESTS for case in splits(list(SCHEMES.values())[:-1], method(name))),
        *(method(name) for name in ("friedman", "corected_t")),
        *splits(["folds: 6, repeats: 2"], method("paired_t")),
        *splits(["folds: 6, repeats: 2", "folds: 6"], method("wilcoxon")),
        *splits(["folds: 3, repeats: 6", "folds: 3, repeats: 2, group: patient"]),
        *splits(["scheme: holdout, group: patient"], method("mcnemar")),
        *splits(["scheme: holdout"], method("mcnemar") | REGRESSION),
        *splits(["scheme: holdout"], method("delong") | metrics("roc_auc", MANY)[0]),
        *splits(["scheme: holdout"], {"test": "{method: bootstrap, resamples: 100, alpha: 0.001}"}),
        *each("test", ["{alpha: 1.5}", "{correction: sidak}"]),
    ],
    "metrics": [
        *metrics("""
            acuracy
            mae
            fbeta
            precision_at_k
            precision_at_k, k: 90
            partial_auc
            expected_cost
            expected_cost, costs: {false_positive: 0, false_negative: 0}
            expected_cost, costs: {matrix: {ill: {well: 1}}}
            'recall:sick'
            'accuracy:ill'
            f1, beta: 2
            f1, secondary: [rmse, recall, recall]
            f1, secondary: [rmse]
            """),
        *metrics(["f1", "precision_at_k, k: 5", "partial_auc, max_fpr: 0.1", "r2"], MANY),
        *metrics(["expected_cost, costs: {false_positive: 1, false_negative: 2}"], MANY),
        *metrics(["accuracy", "roc_auc", "adjusted_r2", "mape"], REGRESSION),
        *metrics(
            ["precision"],
            each("baselines", ["{trivial: always_negative, strong: {steps: [tabular, knn]}}"])[0],
        ),
        *each("selection", ["1.5", "best", "cost", "{}"], form="{threshold: {}}"),
        *each("selection", ["{inner_folds: 1}", "{inner_folds: 200, threshold: tuned}"]),
        *metrics(["roc_auc", "recall"], {"selection": "{threshold: tuned}"}),
        *(base | {"selection": "{threshold: tuned}"} for base in (MANY, REGRESSION)),
        {"selection": "{threshold: 0.4}", "candidate": "{steps: [tabular, linear_svm]}"},
    ],
    "models": [
        *each(
            "candidate",
            """
            {}
            {steps: []}
            {steps: [tabular, lda], external: true}
            {steps: [tabular, logistic]}
            {steps: [tabular]}
            {steps: [lda, tabular]}
            {steps: [lda]}
            {steps: [tabular, lasso]}
            {steps: [tabular, multinomial_nb]}
            {steps: [tabular, pca, pca, lda]}
            {steps: [tabular, {pca: {as: a.b}}, lda]}
            {steps: [tabular, {knn: {neighbors: 3}}]}
            {steps: [tabular, {knn: {n_neighbors: -3}}]}
            {steps: [tabular, {svm: {class_weight: {sick: 2}}}]}
            {steps: [{tfidf: {input: filename}}, svm]}
            {steps: [{tfidf: {columns: [a]}}, tabular, svm]}
            {steps: [{pca: {columns: [y]}}, tabular, svm]}
            {steps: [tabular, {pca: {columns: [a]}}, pca, {bins: {columns: [b]}}, svm]}
            {steps: [date_parts, tabular, lda]}
            {steps: [tabular, lda], features: [a, z]}
            {steps: [tabular, lda], features: [a, y]}
            {steps: [tabular, lda], features: []}
            {steps: [tabular, knn], tune: {svm.C: [1, 2]}}
            {steps: [tabular, knn], tune: {knn.k: [1, 2]}}
            {steps: [tabular, knn], tune: {knn.n_neighbors: [0, 2]}}
            {steps: [tabular, knn], tune: {knn.n_neighbors: [1, 2]}}
            {steps: [tabular, svm], tune: {svm.C: {uniform: [1, 2]}}}
            {steps: [tabular, svm], tune: {svm.C: {log_uniform: [0, 2]}}, search: {budget: 2}}
            {steps: [tabular, svm], search: {budget: 2}}
            {steps: [tabular, nearest_centroid]}
            {steps: [tabular, lda], files: [models.py]}
            {steps: [tabular, lda], pending: true}
            {steps: [tabular, lda], name: Strong baseline}
            {external: true, tune: {C: [1, 2]}}
            {code: models.py}
            {code: 'absent.py:build'}
            {code: '/models.py:build'}
            {code: 'models.py:built'}
            {code: 'broken.py:build'}
            {code: 'strange.py:build'}
            {code: 'models.py:build', files: [absent.txt]}
            {code: 'models.py:build', files: [data.csv]}
            """,
        ),
        *metrics(["brier"], {"candidate": "{steps: [tabular, linear_svm]}"}),
        *each("candidate", ["{steps: [tabular, lda]}"], REGRESSION),
        *each("data", ["day", "text", "gappy"], form=f"{{{DATA}, features: [a, {{}}]}}"),
        {"data": f"{{{DATA}, features: [gappy]}}", "candidate": "{steps: [lda]}"},
        *each("baselines", ["mean", "commonest"], form="{trivial: {}, strong: {external: true}}"),
        *each("baselines", ["{trivial: always_positive, strong: {external: true}}"], MANY),
        *each("baselines", ["{trivial: prior, strong: {external: true}}"], REGRESSION),
        {"baselines": "{trivial: prior}"},
        *each("ablations", ["[{name: Same}]", "[{drop_step: pca}]", "[{drop_features: [z]}]"]),
        *each("ablations", ["[{drop_features: [a, b, c, site]}]", "[{drop_step: tabular}]"]),
        *each("ablations", ["[{drop_features: [a]}]"], ELSEWHERE),
    ],
    "data-keys": [
        *each(
            "data",
            """
            target: y, positive: ill
            file: absent.csv, target: y, positive: ill
            file: /data.csv, target: y, positive: ill
            file: data.csv, builtin: iris, target: y
            file: data.csv, target: outcome, positive: ill
            file: data.csv, target: y
            file: data.csv, target: y, positive: sick
            file: data.csv, target: grade, positive: low
            file: data.csv, target: amount
            builtin: irises, target: target
            builtin: iris, target: target, pending: {min_rows: 9}
            generate: {make_noise: {}}, target: target
            generate: {make_classification: {n_rows: 9}}, target: target, positive: 1
            pending: {min_rows: 9, prevalence: [0.5, 0.1]}, target: y, positive: ill
            """,
            form="{task: classification, {}}",
        ),
        *each(
            "data",
            """
            features: [a, y]
            features: [a, a]
            features: [a], exclude: [b]
            exclude: [z]
            features: [a, twin_of_y]
            features: [a, patient]
            features: [a], relabel: {sick: ill}
            features: [a], read: {encoding: runes}
            features: [a], duplicates: merge
            """,
            form=f"{{{DATA}, {{}}}}",
        ),
        *each(
            "data",
            ["y", "amount, positive: 1"],
            REGRESSION,
            "{file: data.csv, task: regression, target: {}}",
        ),
        {"data": "{file: data.csv, task: ranking, target: y}"},
    ],
}


def findings(plan, **details):
    """The errors and warnings. Notes are held by the snapshots of the terminal."""
    lines = [f"# {key}: {text}".replace("\n", "\\n") for key, text in details.items()]
    # Not `check`, which also times trial fits.
    answer = planner(f"lock {plan.as_posix()} --json")
    for finding in json.loads(answer.out)["findings"]:
        if finding["severity"] != "note":
            lines.append("{severity} {code} at {field} ({place})".format(**finding))
            lines += [f"  {line}" for line in "{message}\n{fix}".format(**finding).splitlines()]
    plan.with_suffix(".v1.lock.yaml").unlink(missing_ok=True)
    shutil.rmtree("runs", ignore_errors=True)
    return "\n".join([*lines, f"exit {answer.code}" if answer.code else "locked"]) + "\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", PLANS)
def test_bad_plans(name):
    frame = table()
    frame["grade"] = [("low", "middle", "high")[row % 3] for row in frame.index]
    frame["amount"] = (frame.a + frame.c).round(1)
    frame["day"] = [f"2020-{row // 40 + 1:02}-{row // 2 % 20 + 1:02}" for row in frame.index]
    frame["patient"] = [f"P{row % 30:02}" for row in frame.index]
    frame["text"] = [f"a note of some few words about case {row}" for row in frame.index]
    frame["gappy"] = frame.b.where(frame.index % 7 > 0)
    frame["twin_of_y"] = frame.y.str.upper()
    Path("plans").mkdir()
    Path("plans/models.py").write_text("def build():\n    pass\n")
    Path("plans/broken.py").write_text("return = 1\n")
    Path("plans/strange.py").write_text("import no_such_module\n\ndef build():\n    pass\n")
    entries = []
    for case in PLANS[name]:
        # A further column is there only where the case names it, or it would draw its own warning.
        words = {"a", "b", "c", "site", "y", *re.findall(r"\w+", " ".join(map(str, case.values())))}
        save(frame[[column for column in frame if column in words]])
        entries.append(findings(draft(**TWO | case), **case))
    assert_snapshot(f"refusals/{name}.txt", steady("\n".join(entries)))


@pytest.mark.slow
def test_bad_data():
    frame = table().head(60).astype(str)
    whole = frame.to_csv(index=False, lineterminator="\n")

    def cell(column, value, source=frame):
        changed = source.copy()
        changed.loc[7, column] = value
        return changed.to_csv(index=False, lineterminator="\n")

    dated = frame.assign(day=[f"2020-01-{row // 2 + 1:02}" for row in frame.index])
    patients = frame.assign(patient=[f"P{row % 30:02}" for row in frame.index])
    by_day = {"splits": "{scheme: time, order_by: day, folds: 2}"}
    by_patient = {"splits": "{folds: 3, group: patient}"}
    files = {
        "no bytes": "",
        "a header alone": whole.partition("\n")[0],
        "not text": b"\x00\x01\x02\xff" * 20,
        "Latin-1": cell("site", "süd").encode("latin-1"),
        "a long row": whole + "1,2,3,north,ill,6\n",
        "a short row": whole + "1,2\n" + whole.splitlines()[1],
        "an open quotation mark": whole.replace("north", '"north', 1),
        "the header twice": whole + whole,
        "two columns of one name": whole.replace("a,b,c", "a,a,c", 1),
        "a row of totals": whole + "Total,,,,\n",
        "NA among numbers": cell("a", "NA"),
        "an infinity": cell("a", "inf"),
        "a spreadsheet error among numbers": cell("a", "#DIV/0!"),
        "a spreadsheet error as a class": cell("y", "#N/A"),
        "a unit": frame.assign(a=frame.a + " kg"),
        "a comma that reads in two ways": cell("a", "1,234", frame[["y"]].assign(a="1")),
        "no target": cell("y", ""),
        "one class": frame.assign(y="ill"),
        "two spellings of a class": cell("y", "Ill"),
        "two spellings of a category": cell("site", "North"),
        "an empty column": frame.assign(c=""),
        "no feature": frame[["y"]],
        "four rows": frame.head(4),
        "each row twice": frame.loc[[*frame.index, *frame.index]],
        "a rare class": frame.assign(y=["ill" if row % 10 == 0 else "well" for row in frame.index]),
        "no time": (cell("day", "", dated), by_day),
        "no date": (cell("day", "soon", dated), by_day),
        "day or month first": (
            frame.assign(day=[f"0{row % 9 + 1}/0{row // 9 + 1}/2020" for row in frame.index]),
            by_day,
        ),
        "no group": (cell("patient", "", patients), by_patient),
        "two spellings of a group": (cell("patient", "p07", patients), by_patient),
    }
    entries = []
    for name, case in files.items():
        content, sections = case if isinstance(case, tuple) else (case, {})
        plan = draft(**sections)
        if not isinstance(content, str | bytes):
            content = content.to_csv(index=False, lineterminator="\n")
        Path("plans/data.csv").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        entries.append(findings(plan, file=name, **sections))
    assert_snapshot("refusals/data-files.txt", steady("\n".join(entries)))


def out_of_turn():
    """Yields command lines, and remarks that start with #."""
    needing_a_lock = ["run", "show", "bind", "folds", "report", "verify", "reproduce", "errors"]
    yield "# There is no plan."
    yield from (f"{command} {PLAN}" for command in ("check", "lock", "status", "run"))
    yield "init --target y"
    yield "init absent.csv --target y"
    yield "# There is a draft, and no lock."
    save(table())
    plan = draft(people="{supervisor: Supervisor}")
    yield from (f"{command} {PLAN}" for command in (*needing_a_lock, "log", "explore"))
    yield f"amend {PLAN} --reason Why."
    yield f"approve {PLAN} --by Supervisor"
    yield f"declare {PLAN} What. --reason Why."
    yield f"bundle {PLAN} --out study.zip"
    yield f"init --out {PLAN}"
    yield "init plans/data.csv --target z"
    yield "# It is locked, and not approved."
    Study(plan).lock()
    yield from (f"{command} {PLAN}" for command in ("lock", "run", "bind", "report", "errors"))
    yield from (f"{command} {PLAN}" for command in ("reproduce", "approve"))
    yield f"amend {PLAN} --reason Why."
    yield f"approve {PLAN} --key absent"
    yield f"approve {PLAN} --signature plans/data.csv"
    yield f"submit {PLAN} plans/data.csv"
    yield f"run {PLAN} --jobs 0"
    yield f"show {PLAN} --format rtf"
    yield "# It is approved, and the draft has changed."
    Study(plan).approve(by="Supervisor")
    edit(plan, {"seed": 2})
    yield from (f"{command} {PLAN}" for command in ("lock", "run"))
    yield f"amend {PLAN} --reason ''"
    yield f"amend {PLAN} --reason Why. --category whim"
    yield "# The data has changed, and then it is gone."
    edit(plan, {"seed": 1})
    save(table().iloc[1:])
    yield f"run {PLAN}"
    save(table().iloc[::-1])
    yield f"run {PLAN}"
    Path("plans/data.csv").unlink()
    yield f"run {PLAN}"
    yield "# The data is pending."
    plan = copy_of("pending-open/study", Path()).as_posix()
    yield from (f"{command} {plan}" for command in ("run", "bind", "folds"))
    yield f"bind {plan} --only labels"
    edit(Path(plan), {"data.file": "data.csv", "seed": 2})
    yield f"bind {plan}"
    yield "# Outside scores do not fit."
    save(table(), "outside")
    study = Study(plan := draft("outside/plans/study.yaml", **ELSEWHERE).as_posix())
    study.lock()
    fill_scores(sheet := study.folds(out="export").path.with_name("scores.csv"))
    lines = sheet.read_text().splitlines()
    yield f"submit {plan} export/scores.csv --model strong"
    for wrong in (lines[:-2], [*lines, lines[1]], [*lines[:-1], lines[-1] + "e9"]):
        sheet.write_text("\n".join(wrong))
        yield f"submit {plan} export/scores.csv"
    yield "# A model fails."
    save(table(), "failing")
    candidate = "{steps: [tabular, {pca: {n_components: 50}}, lda]}"
    Study(plan := draft("failing/plans/study.yaml", candidate=candidate).as_posix()).lock()
    yield f"run {plan} --jobs 1"
    yield "# It has run."
    plan = copy_of("own-code/study", Path()).as_posix()
    yield f"report {plan} --run 7"
    yield f"report {plan} --format md --out own-code/plans/data.csv"
    yield f"verify {plan} --head sha256:{'0' * 64}"
    yield f"verify {plan} --trust {copy_of('groups/study', Path()).parents[1]}/supervisor.pub"
    yield f"verify {shutil.copy(plan, 'no-bundle.zip')}"
    Path("own-code/plans/settings.txt").write_text("3.0")
    yield f"run {plan}"
    for name in ("run-1/predictions.csv", "../../plans/study.v1.lock.yaml", "ledger.jsonl"):
        yield f"# {Path(name).name} was edited."
        content = (path := Path("own-code/runs/study", name)).read_bytes()
        path.write_bytes(content.replace(b"2", b"3", 1))
        yield f"verify {plan}"
        path.write_bytes(content)


@pytest.mark.slow
def test_commands_out_of_turn():
    entries = [f"{line}\n" if line[0] == "#" else str(planner(line)) for line in out_of_turn()]
    assert_snapshot("refusals/commands.txt", steady("\n".join(entries)))
