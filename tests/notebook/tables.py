"""A table as a notebook holds it, and a study of two estimators on it."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, cross_val_score

from planner import Study
from planner.record import contents

NUMBERS = ["age", "income", "visits"]
FINISHED = {
    "question": "Is the candidate better?",
    "seed": 1,
    "splits": {"scheme": "kfold", "folds": 3, "repeats": 1},
    "metric": {"why": "It suits the question."},
    "success": {"min_gain": 0.01},
}


def customers(rows=180):
    random = np.random.RandomState(0)
    plans = ["basic", "plus", "gold"]
    frame = pd.DataFrame(
        {
            "age": random.normal(45, 12, rows),
            "region": pd.Categorical(random.choice(["north", "south", "east"], rows)),
            "income": np.where(random.rand(rows) < 0.1, np.nan, random.lognormal(3, 0.5, rows)),
            "plan": pd.Categorical(random.choice(plans, rows), plans, ordered=True),
            "visits": random.poisson(4, rows),
            "branch": pd.Categorical(random.choice([2, 10, 30], rows)),
            "postcode": random.choice(["01067", "04109", "80331"], rows),
            "online": random.rand(rows) < 0.5,
            "joined": pd.Timestamp("2021-01-01") + pd.to_timedelta(random.permutation(rows), "D"),
            "share": random.rand(rows).astype(np.float32),
        }
    )
    risk = (frame.age - 45) / 12 + 1.5 * (frame.region == "north") - 0.7 * frame.plan.cat.codes
    risk += frame.online + (frame.postcode == "01067") + random.normal(0, 1, rows)
    # The rarer class sorts first, so its code in a study differs from scikit-learn's.
    frame["churn"] = np.where(risk > 1.4, "left", "stayed")
    frame["spend"] = 20 + 3 * risk
    return frame.set_axis(random.permutation(rows) + 1000)


def drafted(folder, frame, target, candidate, strong=None, **sections):
    plan = FINISHED | sections
    plan["metric"] = FINISHED["metric"] | sections.get("metric", {})
    out = folder / "plans" / "study.yaml"
    return Study.init(frame, target=target, candidate=candidate, strong=strong, plan=plan, out=out)


def folds_of(study):
    record = study._space.record()
    return contents.read_folds(record, record.lock, "main").outer


def by_scikit_learn(study, estimator, frame, target, scoring):
    """A search gets the study's inner folds too."""
    features, scores = frame.drop(columns=target), []
    for fold in folds_of(study):
        own, train = clone(estimator), fold.split.train
        if isinstance(own, GridSearchCV | RandomizedSearchCV):
            own.cv = [
                (np.searchsorted(train, each.train), np.searchsorted(train, each.test))
                for each in fold.inner
            ]
        cv = [(train, fold.split.test)]
        options = {"cv": cv, "scoring": scoring, "error_score": "raise"}
        scores += list(cross_val_score(own, features, frame[target], **options))
    return scores
