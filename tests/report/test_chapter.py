"""`report --part chapter`."""

import re
import subprocess
from dataclasses import replace
from functools import cache
from typing import get_args
from unittest.mock import patch

import pytest

from planner import Study, resampling
from planner.catalogue.table import STEPS
from planner.core.descriptions import ColumnKind, EncoderPin
from planner.core.digests import short
from planner.core.errors import InputError
from planner.core.files import bundled
from planner.core.message import formal, say
from planner.core.wording import WORDING
from planner.experiment.compile import LEARNERS
from planner.learners.learner import Learner
from planner.measures.table import METRICS
from planner.plan import schema
from planner.plan.model_schema import Model
from planner.record.older_sentences import recognised
from planner.record.runs import ErrorTally
from planner.report import references
from planner.report.chapter import analysis, data, evaluation, models, standing, step_terms, terms
from planner.report.chapter.outline import chapter_document
from planner.report.document import Figure, Paragraph, Table
from planner.report.formats.assets import Assets
from planner.report.formats.linking import cited, spelled_out
from planner.report.formats.markdown import to_markdown
from planner.report.links import Link, pieces
from planner.report.own_intervals import own_interval
from planner.report.render import FORMATS, write_chapter
from planner.stats.methods import METHODS
from planner.stats.own_scores import IntervalMethod, over_folds
from planner.targets import TRIVIAL
from tests.released.stored import EXPECTED, copy_of
from tests.report import cases
from tests.report.cases import EXPORTS
from tests.report.readers import READERS, compiled, need_extra, pdf_text, squeezed
from tests.study.encoders import image_study
from tests.study.studies import OWN_CODE, table
from tests.support import tool

pytestmark = pytest.mark.slow


TUNED = {"steps": ["tabular", "logistic_regression"], "tune": {"logistic_regression.C": [1, 9]}}


def text_of(run):
    return to_markdown(spelled_out(chapter_document(run)), Assets("figures"))


@cache
def three_questions():
    hypotheses = {
        "south": {
            "question": "Does it hold in the south?",
            "splits": {"scheme": "given", "column": "site", "train": "north", "test": "south"},
            "metric": {"primary": "roc_auc", "why": "Cases are ranked."},
        },
        "tuned": {"question": "Does tuning help?", "candidate": TUNED, "ablations": []},
    }
    ablations = [{"name": "No a", "drop_features": ["a"]}]
    return cases.first_run(cases.bench(rows=120, hypotheses=hypotheses, ablations=ablations))


@cache
def many_data_sets():
    sets = {f"set{n}": {"file": f"set{n}.csv"} for n in range(6)}
    made = cases.bench(
        data={"task": "classification", "target": "y", "positive": "yes"}, datasets=sets
    )
    for n in range(6):
        table(60, seed=n + 1).to_csv(made.data.with_name(f"set{n}.csv"), index=False)
    return cases.first_run(made)


@cache
def own_code():
    return cases.first_run(cases.bench(**OWN_CODE))


@cache
def sites():
    made = cases.bench(
        splits={"scheme": "leave_one_group_out", "group": "site"},
        accept={"splits.few_groups": "The claim is about these four sites."},
    )
    made.save(table(160).assign(site=["north", "south", "east", "west"] * 40))
    return cases.first_run(made)


@cache
def forecast():
    made = cases.bench(
        data={"file": "data.csv", "task": "regression", "target": "a", "exclude": ["y"]},
        splits={"scheme": "time", "order_by": "day", "folds": 3, "window": 40, "test_length": 15},
        metric={"primary": "mae", "why": "Size counts.", "secondary": ["mase"], "season": 7},
        candidate={"steps": ["tabular", "ridge"]},
        baselines={"trivial": "mean", "strong": {"steps": ["tabular", "decision_tree"]}},
        slices={"site": {"column": "site"}},
    )
    made.save(table(100).assign(day=range(100)))
    return cases.first_run(made)


RUNS = [
    *(cases.two_classes, cases.regression, cases.three_classes, cases.deviated),
    *(three_questions, many_data_sets, own_code, sites, forecast),
]


def choices(model, field):
    """The words that a field of the plan allows."""

    def flat(hint):
        return [hint] if isinstance(hint, str) else [w for h in get_args(hint) for w in flat(h)]

    return set(flat(model.model_fields[field].annotation))


def test_everything_that_a_plan_can_name_has_its_wording():
    confirming = {name for name, scheme in resampling.SCHEMES.items() if scheme.tests}
    worded = [
        (confirming, evaluation.DESIGNS),
        (STEPS, step_terms.STEP_TERMS),
        (METRICS, terms.METRIC_TERMS),
        (METHODS, terms.TEST_TERMS),
        (get_args(IntervalMethod), terms.INTERVAL_TERMS),
        (get_args(ColumnKind), data.KIND_TERMS),
        (TRIVIAL, {name for name, baseline in TRIVIAL.items() if baseline.did}),
        (choices(schema.Test, "correction"), analysis.CORRECTION_TERMS),
        ([f"success.slices.{way}" for way in choices(schema.Success, "slices_judged_by")], WORDING),
        (set(schema.Plan.model_fields) - {"format"}, standing.FIELD_TERMS),
    ]
    assert all(names for names, _ in worded)
    assert [name for names, known in worded for name in names if name not in known] == []
    unworded = models.described.dispatch(Learner)
    assert [kind for kind in LEARNERS.values() if models.described.dispatch(kind) is unworded] == []


def test_every_kind_of_warning_has_its_wording():
    sources = (bundled("templates").parent / "planner").rglob("*.py")
    found = (re.findall(r'\bwarning\(\s*"(\w+)\.', p.read_text(encoding="utf-8")) for p in sources)
    kinds = {kind for each in found for kind in each}
    assert len(kinds) > 8 and kinds <= standing.WARNING_TERMS.keys()


def test_every_citation_is_a_reference_and_every_reference_is_used():
    folder = bundled("templates").parent / "planner" / "report"
    sources = [p for p in folder.rglob("*.py") if p.name != "references.py"]
    code = " ".join(path.read_text(encoding="utf-8") for path in sources)
    assert set(re.findall(r"""["']([a-z]+\d{4})["']""", code)) == references.REFERENCES.keys()


@pytest.mark.parametrize("made", RUNS)
def test_it_holds_no_path_key_or_code(made):
    assert_plain(made())


@pytest.mark.parametrize("name", [name for name in EXPECTED if "result" in EXPECTED[name]])
def test_so_does_the_chapter_of_each_stored_study(name, tmp_path):
    assert_plain(Study(copy_of(name, tmp_path)).result()._run)


def assert_plain(run):
    prose = re.sub(r"!\[.*|“[^”]*”|doi:\S+", "X", text_of(run).partition("\n")[2])
    assert re.findall(r"\w*[a-z]{2}[._/][a-z]\w*|\w+\\_\w+|sha256", prose) == []
    assert not re.search(r"test part|\btabular\b|\bslices?\b|\bNone\b|[{}]", prose)
    assert short(run.lock.id) in prose and "confirmatory" in prose


@pytest.mark.parametrize("made", RUNS)
def test_the_text_refers_to_every_table_and_figure_before_it(made):
    mentioned, shown = set(), []
    for block in chapter_document(made()).blocks():
        if isinstance(block, Paragraph):
            links = (piece for piece in pieces(block.text) if isinstance(piece, Link))
            mentioned |= {link.keys[0] for link in links if link.kind == "see"}
        elif isinstance(block, Table | Figure):
            assert block.key in mentioned
            shown.append(block.key)
    assert sorted(shown) == sorted(mentioned)


def test_it_gives_the_numbers_of_the_verdict_and_cites_what_was_used():
    run = cases.two_classes()
    text, found = text_of(run), run.first.verdict.comparison
    low, high = found.interval
    assert f"strong baseline was {found.gain:.3f} (95% CI {low:.3f} to {high:.3f}; p" in text
    assert f"was {run.first.verdict.models['candidate'].mean:.3f} (95% CI" in text
    assert "a logistic regression model (Cox, 1958)" in text
    keys = cited(chapter_document(run))
    assert "nadeau2003" in keys and "delong1988" not in keys
    assert "review of the candidate's errors has not been carried out" in text


def test_one_paragraph_holds_the_status_and_every_deviation():
    run = cases.deviated()
    (paragraph,) = (line for line in text_of(run).splitlines() if short(run.lock.id) in line)
    for expected in (
        "version 2 of a written plan",
        "Three deviations were recorded.",
        "After results existed, the primary metric was changed from accuracy to MCC (major)",
        "the required gain was changed from 0.01 to 0.9 (major)",
        "a run went ahead without the required approval",
        "“Accuracy hid the rare class.”",
        "gave the verdict “supported”",
        "is not confirmatory",
    ):
        assert expected in paragraph
    assert "in advance" not in paragraph
    assert "this result is not confirmatory" in text_of(run)


def test_every_hypothesis_is_covered_and_each_method_names_its_questions():
    run = three_questions()
    text = text_of(run)
    assert "overall significance level of 0.05 among the three planned questions" in text
    for place, each in enumerate(run.hypotheses.values(), 1):
        results = text.partition(f"### Question {place}")[2]
        gain = f"{each.verdict.comparison.gain:.3f}".replace("-", "−")
        assert re.search(r"strong baseline was (\S+) \(98.33% CI", results)[1].startswith(gain[:-1])
    methods = text.partition("## Results")[0]
    assert re.search(r"\*\*Question 2\.\*\* .*whose “site” was “north”", methods)
    assert re.search(r"\*\*Questions 1 and 3\.\*\* .*3-fold cross-validation", methods)
    assert methods.count("a decision tree") == methods.count("whose “site”") == 1
    assert re.search(r"candidate model for question 3, .* C was chosen from 1 and 9", methods)
    assert "ablation for questions 1 and 2, “No a”," in methods


def test_a_log_loss_that_a_clip_decides_is_flagged():
    tree = {"steps": ["tabular", "decision_tree"]}
    run = cases.first_run(
        cases.bench(metric={"primary": "log_loss", "why": "Risks."}, candidate=tree)
    )
    errors = sum(
        (fold.predicted != run.first.single.observations.truth[fold.rows]).sum()
        for fold in run.first.single.predictions["candidate"].first_seed
    )
    limitations = text_of(run).partition("### Limitations")[2]
    assert f"“Candidate” gave the true class a probability of 0 in {errors} pred" in limitations


def test_a_signature_is_not_passed_off_as_the_supervisors():
    run = cases.two_classes()
    signed = replace(run.approval, state="signed")
    with patch.object(type(run), "approval", signed):
        assert "a key whose owner has not been checked" in text_of(run)
    with patch.object(type(run), "approval", replace(run.approval, objected=True)):
        assert "Changes were requested, and no signed approval has followed." in text_of(run)


def test_many_data_sets_are_listed_with_their_scores():
    run = many_data_sets()
    text = text_of(run).replace("**", "")
    assert "six classification data sets" in text and "(Demšar, 2006)" in text
    for index, name in enumerate(run.first.datasets):
        assert re.search(
            rf"\| {name} .*{run.first.verdict.models['candidate'].folds[index]:.3f}", text
        )


def test_what_was_added_after_results_is_marked_in_methods_and_results():
    made = cases.bench()
    cases.first_run(made)
    made.set("metric.secondary", ["mcc"])
    made.set("slices", {"site": {"column": "site"}})
    made.study.amend("An examiner asked.")
    text = text_of(cases.run(made.study))
    assert (
        "(MCC) was added as a post hoc analysis" in text and "The secondary metric was" not in text
    )
    assert "defined by “site” (post hoc)" in text and "The MCC (post hoc) was" in text


def test_each_site_is_named_with_its_score():
    run = sites()
    for name, score in zip(
        run.first.locked.folds.names, run.first.verdict.models["candidate"].folds, strict=True
    ):
        assert re.search(rf"\| {name} \| 40 .*{score:.3f}", text_of(run))
    assert re.search(r"\| Site +\| +n +\|", text_of(run))


def test_a_forecast_states_its_windows_and_its_scale():
    text = text_of(forecast())
    for expected in ("the latest 40 time points", "spanned 15 time points", "seven time points"):
        assert expected in text
    assert "MASE by subgroup" in text and "undefined" not in text


def test_images_are_described_by_what_was_done_to_them(tmp_path):
    run = cases.first_run(image_study(tmp_path))
    assert_plain(run)
    text = text_of(run)
    assert "one image for each observation" in text and "to 2 × 2 colour pixels" in text


@pytest.mark.parametrize(
    ("model", "commit", "expected"),
    [
        ("makers/mini_lm", "a1" * 20, "encoder “makers/mini_lm” (revision a1a1a1a1a1a1)"),
        ("../weights", None, "local encoder of unchecked origin"),
    ],
)
def test_an_encoder_is_named_without_a_path(model, commit, expected):
    run, pin = cases.two_classes(), EncoderPin(model, None, commit, {"weights": "sha256:0"})
    content = run.lock.content.model_copy(update={"encoders": (pin,)})
    result = cases.altered(replace(run, lock=replace(run.lock, content=content))).first
    steps = [{"embed": {"model": model}}, "logistic_regression"]
    learner = replace(result.hypothesis.candidate, model=Model.model_validate({"steps": steps}))
    said = models._preparation(learner, result)
    assert expected in said and ".." not in said


def test_seeds_are_stated_and_widen_a_models_own_interval():
    forest = {"steps": ["tabular", {"random_forest": {"n_estimators": 3}}], "seeds": [1, 2, 3]}
    run = cases.first_run(cases.bench(candidate=forest))
    assert_plain(run)
    model, text = run.first.verdict.models["candidate"], text_of(run)
    assert "training with three random seeds" in text
    assert f"ranged from {min(model.seeds):.3f} to {max(model.seeds):.3f}" in text
    measure = run.first.hypothesis.measure(run.first.single.observations.classes)
    plain = over_folds(measure, model.folds, 1 / (len(model.folds) - 1))
    assert own_interval(run.first, "candidate").bounds[0] < plain.bounds[0]


def test_the_methods_claim_no_interval_for_a_score_that_has_none():
    own = {"primary": "own", "code": "ours.py:hits", "name": "Hit rate", "higher_is_better": True}
    made = cases.bench(
        metric=own | {"why": "It is ours.", "secondary": ["accuracy", "mcc"]},
        splits={"scheme": "holdout", "test_size": 0.5},
        test={"resamples": 200},
    )
    code = "def hits(truth, prediction):\n    return (truth == prediction).mean()\n"
    made.data.with_name("ours.py").write_text(code)
    run = cases.first_run(made)
    assert own_interval(run.first, "candidate") is None
    text = text_of(run)
    assert "each model's own accuracy and MCC is based on" in text
    assert "No such interval was estimated for the Hit rate." in text
    assert text.count("confidence interval (CI)") == 1

    def one_less(run, model, metric):
        return None if (model, metric) == ("strong", "mcc") else own_interval(run, model, metric)

    with patch("planner.report.chapter.evaluation.own_interval", one_less):
        assert "for the Hit rate or for the strong baseline's MCC." in text_of(run)


def test_a_name_is_not_reworded():
    said = formal(say("caveat.flags_nothing", model="All rows", silent=1, folds=5))
    assert said.startswith("“All rows” flags no observation in 1 of 5 test sets.")
    stored = recognised('"All rows" and "test part" on the test part')
    assert formal(stored) == "“All rows” and “test part” on the test set"


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_numbers_and_cites_and_keeps_markup_as_text(format, tmp_path):
    need_extra(format)
    with patch("planner.report.chapter.diagnostics.Diagnostics.blocks", return_value=[]):
        main = write_chapter(cases.worded(cases.MARKUP), format, tmp_path / f"c.{format}", EXPORTS)[
            0
        ]
    text = pdf_text(with_bibliography(main)) if format == "tex" else READERS[format](main)
    text = squeezed(text).replace("˜", "~").replace("ˆ", "^")
    assert re.search(r"strongbaseline\(Table(1\.)?1\)", text)
    for expected in ("(Cox, 1958)", "regression analysis of binary sequences", "$x^2$ \\input{g}"):
        assert squeezed(expected) in text
    assert ":cite" not in text and "cite:" not in text


def with_bibliography(path):
    compiled(path)
    done = subprocess.run([tool("bibtex"), path.stem], cwd=path.parent, capture_output=True)
    assert done.returncode == 0 and b"Warning" not in done.stdout, done.stdout
    compiled(path)
    pdf = compiled(path)
    assert "undefined" not in path.with_suffix(".log").read_text(errors="replace")
    return pdf


def test_the_latex_and_every_reference_compile_inside_a_plain_thesis(tmp_path):
    write_chapter(three_questions(), "tex", tmp_path / "results.tex", EXPORTS)
    every = (entry.bibtex(f"all-{key}") for key, entry in references.REFERENCES.items())
    (tmp_path / "all.bib").write_text("\n".join(every), encoding="utf-8")
    (thesis := tmp_path / "thesis.tex").write_text(
        r"\documentclass{book}\usepackage[T1]{fontenc}\usepackage{lmodern}"
        r"\usepackage{array,booktabs,graphicx,longtable}\begin{document}\chapter{Introduction}"
        r"\input{results}\chapter{Discussion}\nocite{*}\bibliographystyle{plain}"
        r"\bibliography{results-evalplan/references,all}\end{document}"
    )
    text = pdf_text(with_bibliography(thesis))
    for expected in ("Table 2.1", "Discussion", "Inference for the generalization error", "SMOTE"):
        assert expected in text


def test_the_command_writes_beside_the_report_and_spares_other_files(tmp_path):
    made = cases.bench()
    with pytest.raises(InputError, match="Lock it with"):
        made.study.report(part="chapter")
    cases.first_run(made)
    (own := tmp_path / "thesis.md").write_text("My own words.")
    for options, message in [
        ({"out": own}, "is kept"),
        ({"out": made.record / "run-1" / "report.html"}, "is the run's full report"),
        ({"rows": True}, "no raw rows"),
        ({"part": "chaptr"}, "chapter"),
    ]:
        with pytest.raises(InputError, match=message):
            made.study.report(**{"part": "chapter"} | options)
    with patch.object(Assets, "draw"):
        path = made.study.report(part="chapter", format="md").path
    assert path == made.record / "run-1" / "chapter.md" and own.read_text() == "My own words."
    assert made.study.verify().status == "confirmatory"


def test_errors_over_repeats_are_not_passed_off_as_those_of_one():
    made = cases.bench(splits={"scheme": "kfold", "folds": 3, "repeats": 4}, error_review={})
    run = cases.first_run(made)
    folds = run.first.single.predictions["candidate"].first_seed
    ever = {
        row
        for f in folds
        for row in f.rows[f.predicted != run.first.single.observations.truth[f.rows]]
    }
    assert "A review of a sample of the candidate's errors was planned." in text_of(run)
    reviewed = cases.altered(
        run, error_tally=ErrorTally(errors=len(ever), sampled=1, counts={"hard": 1})
    )
    assert f"erred on {len(ever)} observations in at least one repeat," in text_of(reviewed)
    report = made.study.report(format="md").path.read_text("utf-8")
    assert f"erred on {len(ever)} rows in at least one repeat." in report


def test_gaps_are_counted_on_the_rows_that_the_text_names():
    made = cases.bench(splits={"scheme": "kfold", "folds": 3, "development": 0.2})
    made.set("data.only", {"site": ["north"]})
    frame = table(200).assign(site=["north"] * 100 + ["south"] * 100)
    made.save(frame.assign(a=frame.a.mask(frame.index < 7)))
    text = text_of(cases.first_run(made))
    assert "used 80 observations, taken from those for which" in text
    assert "Among all 100 observations, analysed or not, values were missing in “a” (7.0%)" in text
