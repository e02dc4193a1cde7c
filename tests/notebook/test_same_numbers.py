"""A study of a student's pipeline has the fold scores of `cross_val_score` on the same folds."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import compose, ensemble, linear_model, preprocessing
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_selector as selector
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC

from planner.plan import yaml_text
from tests.notebook.tables import NUMBERS, by_scikit_learn, customers, drafted

Logistic = linear_model.LogisticRegression
WEEKEND = {5, 6}


def calendar(frame):
    return pd.DataFrame({"weekend": frame.joined.dt.day_of_week.isin(WEEKEND)})


class MeanByRegion(TransformerMixin, BaseEstimator):
    """It needs the labels as a Series, in the student's own words."""

    def __init__(self, label="left"):
        self.label = label

    def fit(self, X, y):
        self.rates_ = (y == self.label).groupby(X.region, observed=True).mean()
        return self

    def transform(self, X):
        return np.c_[X.region.map(self.rates_).astype(float), X.plan > "basic", X.age]


def numbers():
    return make_pipeline(SimpleImputer(strategy="median"), preprocessing.StandardScaler())


def one_hot():
    return preprocessing.OneHotEncoder(handle_unknown="ignore")


def by_type():
    columns = compose.make_column_transformer(
        (numbers(), selector(dtype_include="number")),
        (one_hot(), selector(dtype_include="category")),
        ("passthrough", selector(dtype_include=bool)),
    )
    return make_pipeline(columns, Logistic(class_weight={"left": 3, "stayed": 1}))


def by_position():
    columns = compose.ColumnTransformer([("n", numbers(), [0, 2]), ("c", one_hot(), slice(5, 7))])
    forest = ensemble.RandomForestClassifier(15, random_state=np.random.RandomState(4))
    return make_pipeline(columns, forest)


def with_functions():
    columns = compose.make_column_transformer(
        (preprocessing.FunctionTransformer(calendar), ["joined"]),
        (preprocessing.FunctionTransformer(np.log1p), ["visits"]),
        (preprocessing.FunctionTransformer(lambda X: X / 10 - 4), ["age"]),
    )
    return make_pipeline(columns, SVC(gamma=0.5))


def with_own_class():
    return make_pipeline(MeanByRegion(), ensemble.ExtraTreesClassifier(10, random_state=0))


def with_pandas_output():
    columns = compose.make_column_transformer(
        (numbers(), NUMBERS),
        ("passthrough", ["region", "plan", "branch"]),
        verbose_feature_names_out=False,
    ).set_output(transform="pandas")
    trees = ensemble.HistGradientBoostingClassifier(max_iter=8, monotonic_cst={"age": -1})
    return make_pipeline(columns, trees)


def stacked():
    members = [("forest", by_position()), ("kernel", with_functions())]
    return ensemble.StackingClassifier(members, cv=2)


def list_of_grids():
    columns = compose.make_column_transformer((numbers(), [*NUMBERS, "share"]))
    model = Pipeline([("columns", columns), ("reduce", PCA(2)), ("model", Logistic())])
    grids = [
        {"reduce": [PCA(3), SelectKBest(k=1), "passthrough"], "model__C": np.logspace(-2, 0, 2)},
        {"model": [KNeighborsClassifier()], "model__n_neighbors": range(5, 30, 20)},
    ]
    return GridSearchCV(model, grids, scoring="roc_auc", cv=2)


def any_distribution():
    space = {"svc__C": stats.expon(scale=5), "svc__class_weight": [None, {"left": 2}]}
    return RandomizedSearchCV(with_functions(), space, n_iter=3, scoring="roc_auc", random_state=5)


def with_smote():
    pytest.importorskip("imblearn")
    import imblearn.pipeline

    sampler = imblearn.over_sampling.SMOTENC(categorical_features="auto", random_state=2)
    picks = preprocessing.FunctionTransformer(lambda X: X[["age", "visits", "region"]])
    columns = compose.make_column_transformer((one_hot(), ["region"]), remainder="passthrough")
    return imblearn.pipeline.make_pipeline(picks, sampler, columns, Logistic(max_iter=500))


def xgboost():
    library = pytest.importorskip("xgboost")
    return library.XGBClassifier(n_estimators=12, enable_categorical=True, max_cat_to_onehot=1)


def lightgbm():
    library = pytest.importorskip("lightgbm")
    few = {"min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1}
    return library.LGBMClassifier(n_estimators=12, verbose=-1, n_jobs=1, **few)


def mixed_columns():
    words = make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot())
    columns = compose.ColumnTransformer(
        [("numbers", numbers(), NUMBERS), ("words", words, ["region", "plan"])]
    )
    return make_pipeline(columns, ensemble.RandomForestClassifier(10, random_state=3))


def random_search():
    model = make_pipeline(compose.make_column_transformer((numbers(), NUMBERS)), PCA(), SVC())
    space = {"pca__n_components": stats.randint(1, 4), "svc__C": stats.loguniform(0.1, 10)}
    return RandomizedSearchCV(model, space, n_iter=3, scoring="roc_auc", cv=2, random_state=8)


def undersampled():
    pytest.importorskip("imblearn")
    import imblearn.pipeline

    columns = compose.make_column_transformer((SimpleImputer(), ["age", "income"]))
    sampler = imblearn.under_sampling.RandomUnderSampler(random_state=0)
    return imblearn.pipeline.make_pipeline(columns, sampler, KNeighborsClassifier(7))


def transformed_target():
    columns = compose.make_column_transformer(
        (preprocessing.SplineTransformer(), ["age"]),
        (preprocessing.OrdinalEncoder(), selector(dtype_include="category")),
    )
    model = make_pipeline(columns, linear_model.RidgeCV(np.logspace(-2, 2, 5)))
    return compose.TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)


def words_table():
    return customers().drop(columns="spend")


def coded_table():
    frame = words_table()
    return frame.assign(churn=(frame.churn == "stayed").astype(int))


def native_table():
    return coded_table().drop(columns=["joined", "postcode"])


def spend_table():
    return customers().drop(columns="churn").rename(columns={"spend": "churn"})


def agree(folder, frame, makers, metric="roc_auc", scoring="roc_auc", sign=1):
    """All the models share one study, so that their workers start once."""
    candidate, strong = (make() for make in makers)
    result = drafted(folder, frame, "churn", candidate, strong, metric={"primary": metric})
    result.study.lock()
    scores = result.study.run(jobs=1).scores_frame()
    for key, estimator in (("candidate", candidate), ("strong", strong)):
        expected = by_scikit_learn(result.study, estimator, frame, "churn", scoring)
        assert len(set(expected)) > 1
        assert list(scores[key]) == pytest.approx([sign * each for each in expected], abs=1e-9)
    return yaml_text.load(result.path.read_bytes(), "plan").value


@pytest.mark.slow
def test_pipelines_that_the_catalogue_reaches_become_steps(tmp_path):
    plan = agree(tmp_path, coded_table(), (mixed_columns, random_search))
    assert plan["candidate"]["steps"][-1] == {
        "random_forest": {"n_estimators": 10, "random_state": 3}
    }
    assert plan["baselines"]["strong"]["tune"]["svm.C"] == {"log_uniform": [0.1, 10]}
    assert not list(tmp_path.rglob("*.py"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "makers"),
    [
        (words_table, (by_type, by_position)),
        (words_table, (with_own_class, with_pandas_output)),
        (words_table, (list_of_grids, any_distribution)),
        (words_table, (stacked, with_smote)),
        (native_table, (xgboost, lightgbm)),
    ],
    ids=lambda value: "-".join(each.__name__ for each in value) if type(value) is tuple else "",
)
def test_classifiers(tmp_path, table, makers):
    agree(tmp_path, table(), makers)


@pytest.mark.slow
def test_labels_are_the_estimators_own_and_no_threshold_is_tuned(tmp_path):
    """The class 0 is the rarer one, and yet 1 is positive, as it is for scikit-learn."""
    agree(tmp_path, coded_table(), (undersampled, with_functions), "f1", "f1")


@pytest.mark.slow
def test_regressors(tmp_path):
    def lasso():
        columns = compose.make_column_transformer((numbers(), NUMBERS))
        model = make_pipeline(columns, preprocessing.PolynomialFeatures(), linear_model.Lasso())
        return GridSearchCV(model, {"lasso__alpha": [0.01, 1]}, scoring="neg_mean_absolute_error")

    agree(
        tmp_path, spend_table(), (transformed_target, lasso), "mae", "neg_mean_absolute_error", -1
    )


@pytest.mark.slow
def test_texts(tmp_path):
    frame, random = words_table(), np.random.RandomState(0)
    words = [f"word{n}" for n in range(60)]
    notes = [" ".join(random.choice(words[:45] if c == "left" else words, 5)) for c in frame.churn]
    frame = pd.DataFrame({"note": ["", *notes[1:]], "churn": frame.churn})

    def search():
        columns = compose.make_column_transformer((TfidfVectorizer(), "note"))
        grid = {"columntransformer__tfidfvectorizer__ngram_range": [(1, 1), (1, 2)]}
        model = make_pipeline(columns, linear_model.SGDClassifier(random_state=0))
        return GridSearchCV(model, grid, scoring=scorer, cv=2)

    def bayes():
        texts = preprocessing.FunctionTransformer(lambda X: X["note"])
        return make_pipeline(
            texts, TfidfVectorizer(preprocessor=str.lower), MultinomialNB(alpha=0.1)
        )

    scorer = make_scorer(f1_score, pos_label="left")
    agree(tmp_path, frame, (search, bayes), "f1", scorer)
