"""Each site in turn as the test part."""

import json
import shutil

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score

from planner import Study
from planner.report.sections.scores import scores_section
from tests.study.studies import Bench, faults, found, table
from tests.support import SHARED, needs_shared

SITES = ["oslo", "bern", "rome", "lima", "kyiv", "baku"]
FEW = {"splits.few_groups": "There are no more sites."}


def by_site(tmp_path, sites, **sections):
    splits = {"scheme": "leave_one_group_out", "group": "site"}
    bench = Bench.create(tmp_path, splits=splits, **sections)
    bench.save(frame := table(150).assign(site=np.resize(sites, 150)))
    return bench, frame


@pytest.mark.slow
@pytest.mark.parametrize("sliced", [False, True])
def test_each_site_has_its_own_score_and_a_slice_names_it(tmp_path, sliced):
    bench, frame = by_site(tmp_path, SITES[:4], candidate={"steps": ["logistic_regression"]})
    if sliced:
        bench.set("slices.site", {"column": "site"})
    warned = found(bench)
    assert 'only 4 values of "site"' in warned["splits.few_groups"].message
    assert [f.code for f in bench.study.check().findings].count("splits.few_groups") == 1
    assert "splits.thin_folds" not in warned
    bench.set("accept", FEW)
    bench.study.lock()
    result = bench.study.run()
    plain = cross_val_score(
        LogisticRegression(), frame[[*"abc"]], frame.y, groups=frame.site, cv=LeaveOneGroupOut()
    )
    assert result.models["candidate"].folds == pytest.approx(plain)
    rows = scores_section(result._result.single).blocks[1].rows
    sites = sorted(SITES[:4])
    names = sites if sliced else ["group 1", "group 2", "group 3", "group 4"]
    assert [row[1] for row in rows] == names
    assert [row[2] for row in rows] == [str(sum(frame.site == site)) for site in sites]
    assert [float(row[-1]) for row in rows] == pytest.approx(plain, abs=1e-3)


def test_wilcoxon_is_judged_on_the_number_of_sites(tmp_path):
    (fault,) = faults(by_site(tmp_path, SITES[:5], test={"method": "wilcoxon"})[0])
    assert (fault.code, "With only 5 groups" in fault.message) == ("test.never_significant", True)
    assert "test.uncorrected" in found(by_site(tmp_path, SITES, test={"method": "wilcoxon"})[0])


def test_a_site_of_one_class_is_named(tmp_path):
    bench, frame = by_site(tmp_path, SITES, metric={"primary": "roc_auc", "why": "Ranks."})
    bench.save(frame.assign(y=frame.y.where(frame.site != "lima", "no")))
    assert 'test part of fold "lima" has no row of class "yes"' in faults(bench)[0].message


@pytest.mark.slow
@needs_shared
def test_four_hospitals_match_scikit_learn_and_reproduce(tmp_path):
    for name in ("plans/heart-sites.yaml", "data/heart.csv"):
        (tmp_path / name).parent.mkdir()
        shutil.copyfile(SHARED / "theses" / name, tmp_path / name)
    expected = json.loads((SHARED / "theses/expected.json").read_bytes())["heart-sites"]
    bench = Bench(tmp_path, "heart-sites")
    bench.set("accept", FEW)
    study = bench.study
    study.lock()
    result = study.run()
    for key, model in expected["models"].items():
        assert result.models[key].folds == pytest.approx(model["folds"], abs=1e-6)
    assert result.comparison.interval == pytest.approx(expected["comparison"]["interval"])
    assert result.status == "confirmatory"
    assert Study(study.bundle(tmp_path / "s.zip").path).reproduce().outcome == "identical"
