import random
import sys
from contextlib import closing

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from planner.core.errors import FitError
from planner.execute import backends
from planner.execute.predict import predict
from tests.execute.studies import NUMBERS, assert_identical, make_dataset, make_study, source

CONSTANT = """
from sklearn.dummy import DummyRegressor
{}
def build():
    return DummyRegressor(strategy="constant", constant={})
"""
CLASSIFIER = """
import numpy as np
class Model:
    def fit(self, X, y):
        {fit}
    def predict(self, X):
        return {predict}
    def predict_proba(self, X):
        return {scores}
def build():
    return {built}
"""


@pytest.fixture(scope="module", autouse=True)
def one_worker_for_all():
    """Starting one takes seconds, and sharing it also shows that no study affects the next."""
    with closing(shared := backends.LocalWorkers(1)), pytest.MonkeyPatch.context() as patch:
        patch.setattr(shared, "close", lambda: None)
        patch.setattr("planner.execute.predict.LocalWorkers", lambda *_: shared)
        yield


def classifier(**parts):
    usual = {"fit": "pass", "predict": "np.zeros(len(X))", "scores": "np.full((len(X), 2), 0.5)"}
    return source(CLASSIFIER.format(**usual | {"built": "Model()"} | parts))


def coded(dataset=None, reference="models.py:build", metric=None, **model):
    return make_study(dataset, metric=metric, candidate={"code": reference, **model}).first_fold()


def constant_from(code, reference="models.py:build"):
    return (
        coded(make_dataset(0), reference)
        .run(code=code)
        .predictions["candidate"]
        .first_seed[0]
        .predicted[0]
    )


def test_a_text_pipeline_gives_what_the_same_catalogue_steps_give():
    code = """
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import Pipeline
def build():
    return Pipeline([("tfidf", TfidfVectorizer()), ("sgd", SGDClassifier())])
"""
    dataset = make_dataset(gaps=True)
    model = {"features": ["text"], "tune": {"tfidf.ngram_range": [[1, 1], [1, 2]]}}
    inside = make_study(dataset, candidate={"steps": ["tfidf", "sgd"], **model}).first_fold().run()
    own = coded(dataset, **model).run(code=source(code))
    assert own.logs["candidate"].choices == inside.logs["candidate"].choices
    np.testing.assert_allclose(
        *(each.predictions["candidate"].first_seed[0].scores for each in (own, inside))
    )


def test_build_gets_the_seed_and_a_frame_of_its_features():
    code = classifier(fit="assert list(X) == ['colour', 'a'] and X.a.dtype == float")["models.py"]
    code = code.replace(b"def build():", b"def build(seed):\n    assert seed == 1")
    assert coded(features=["colour", "a"]).run(code={"models.py": code}).logs["candidate"].fits == 1


def test_global_random_state_is_seeded_for_each_fit_and_put_back():
    code = classifier(scores="np.random.rand(len(X)) * __import__('random').random()")
    study = coded()
    first = study.run(code=code)
    np.random.seed(5)
    random.seed(5)
    second = study.run(code=code)
    assert np.random.rand() == np.random.RandomState(5).rand()
    assert random.random() == random.Random(5).random()
    assert_identical(first, second)


def test_an_estimator_that_changes_its_input_or_is_reused_harms_no_other_fit():
    code = """
from sklearn.linear_model import LogisticRegression
class Careless(LogisticRegression):
    def fit(self, X, y):
        assert not hasattr(self, "coef_")
        super().fit(X, y)
        X.iloc[:, :], y[:] = 0.0, 0
        return self
ONLY = Careless()
def build():
    return ONLY
"""
    study = coded(features=NUMBERS, tune={"C": [1, 1.0]})
    table, split = study.features[list(NUMBERS)], study.folds.outer[0].split
    fitted = LogisticRegression().fit(table.iloc[split.train], study.dataset.target[split.train])
    expected = fitted.predict_proba(table.iloc[split.test])[:, 1]
    (ours,) = study.run(code=source(code)).predictions["candidate"].first_seed
    np.testing.assert_allclose(ours.scores, expected)


@pytest.mark.slow
def test_prints_go_to_standard_error_and_warnings_are_counted(capfd, recwarn, monkeypatch):
    monkeypatch.setattr("planner.execute.predict.LocalWorkers", backends.LocalWorkers)
    noisy = "print('hello'); __import__('os').write(1, b'raw'); np.log(np.zeros(1))"
    outcome = coded().run(code=classifier(fit=noisy))
    printed = capfd.readouterr()
    assert printed.out == ""
    assert "hello" in printed.err and "raw" in printed.err
    assert outcome.logs["candidate"].warnings == {"RuntimeWarning": 1}
    assert not recwarn


def test_two_studies_never_get_each_other_s_modules():
    modules, finders = set(sys.modules), list(sys.meta_path)
    main = source(CONSTANT.format("import helpers", "helpers.VALUE"))
    assert [constant_from(main | source(f"VALUE = {n}", "helpers.py")) for n in (3, 4)] == [3, 4]
    assert not [name for name in set(sys.modules) - modules if "helpers" in name]
    assert sys.meta_path == finders


@pytest.mark.parametrize(
    ("entry", "statement", "value", "helper"),
    [
        ("models.py", "from lib.deep import VALUE", "VALUE", "lib/deep.py"),
        ("models.py", "import lib.deep", "lib.deep.VALUE", "lib/deep.py"),
        ("models.py", "import lib", "lib.VALUE", "lib/__init__.py"),
        ("models.py", "import random", "random.VALUE", "random.py"),
        ("models.py", "import importlib", "importlib.import_module('own').VALUE", "own.py"),
        ("../my code.v2/models.py", "from own import VALUE", "VALUE", "../my code.v2/own.py"),
        ("./src/models.py", "from . import own", "own.VALUE", "src/own.py"),
        ("../src/models.py", "from ..own import VALUE", "VALUE", "../own.py"),
    ],
)
def test_local_modules_come_from_the_archive(entry, statement, value, helper):
    code = source(CONSTANT.format(statement, value), entry.removeprefix("./"))
    assert constant_from(code | source("VALUE = 7", helper), f"{entry}:build") == 7
    assert not hasattr(random, "VALUE")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ({}, "models.py is not among the study's archived files"),
        (source("import not_installed"), r"No module named 'not_installed' \(models.py, line 1\)"),
        (source("def broken(:"), "SyntaxError"),
        (source("build = 3"), 'no function "build"'),
        (source("import sys\nsys.exit(3)"), r"called sys.exit\(3\)"),
        (classifier(built="None"), "returned NoneType"),
        (classifier(built="Model"), "returned type"),
        (classifier(fit="1 / 0"), r"ZeroDivisionError: division by zero \(models.py, line 5\)"),
        (classifier(predict="np.zeros(2)"), r"predict gave shape \(2,\) for 30 rows"),
        (classifier(predict="['yes'] * len(X)"), "predict must give numbers"),
        (classifier(predict="np.full(len(X), 0.5)"), "gave 0.5, but the classes are 0 to 1"),
        (classifier(predict="np.full(len(X), -1)"), "gave -1, but the classes are 0 to 1"),
        (classifier(scores="np.full((len(X), 2), np.nan)"), "missing or infinite"),
        (classifier(scores="np.zeros((len(X), 3))"), r"predict_proba gave shape \(30, 3\)"),
        (classifier(scores="np.full((len(X), 2), 2)"), "outside 0 to 1"),
    ],
)
def test_broken_code_is_named_with_model_and_fold(code, message):
    with pytest.raises(FitError, match=rf"(?s)Candidate \(candidate\) failed on fold 1.*{message}"):
        coded().run(code=code)


def test_two_models_each_have_their_own_helpers():
    later = "def value():\n    import helpers\n    return helpers.VALUE"
    code = {}
    for folder, value in (("one", 3), ("two", 4)):
        code |= source(CONSTANT.format(later, "value()"), f"{folder}/models.py")
        code |= source(f"VALUE = {value}", f"{folder}/helpers.py")
    models = {
        "candidate": {"code": "one/models.py:build"},
        "strong": {"code": "two/models.py:build"},
    }
    (outcome,) = predict([make_study(make_dataset(0), **models).job(code)], workers=1)
    assert [
        {fold.predicted[0] for fold in outcome.predictions[key].first_seed} for key in models
    ] == [
        {3},
        {4},
    ]


def test_a_file_with_a_library_s_name_hides_it_from_no_library():
    code = source(CONSTANT.format("import pdb", "len(pdb.code.__all__)"), "code.py")
    assert constant_from(code, "code.py:build") == 4


@pytest.mark.parametrize("use", ["import far", r"import pickle; pickle.loads(b'c\x66ar\nX\n.')"])
def test_a_folder_outside_the_archive_is_refused_for_every_setting(tmp_path, use):
    (tmp_path / "far.py").write_text("X = 1")
    code = source(CONSTANT.format(f"import sys; sys.path.append({str(tmp_path)!r}); {use}", 1))
    with pytest.raises(FitError, match=r"(?s)far is neither archived.*All 2 of its settings"):
        coded(make_dataset(0), tune={"constant": [1, 2]}).run(code=code)


def test_a_message_holds_no_path_of_this_machine():
    code = source("import own\ndef build(): raise ValueError(own.__file__, build.__module__)")
    with pytest.raises(FitError, match=r"ValueError: \('own.py', 'models'\) \(models.py, line 2\)"):
        coded().run(code=code | source("", "own.py"))


def test_an_unknown_tune_key_gets_a_suggestion():
    code = source("from sklearn.svm import SVC\ndef build():\n    return SVC()")
    with pytest.raises(FitError, match=r'no parameter "gama"\. Did you mean "gamma"'):
        coded(features=NUMBERS, tune={"gama": [1, 2]}).run(code=code)


@pytest.mark.slow
@pytest.mark.parametrize(("metric", "lack"), [("roc_auc", "scores"), ("brier", "probabilities")])
def test_a_metric_that_needs_more_than_labels(metric, lack):
    code = {"models.py": classifier()["models.py"].replace(b"predict_proba", b"unused")}
    assert coded().run(code=code).predictions["candidate"].first_seed[0].scores is None
    with pytest.raises(FitError, match=f"{metric} needs {lack}"):
        coded(metric=metric).run(code=code)
